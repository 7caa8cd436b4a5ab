//! Packages that an earlier build has unpacked into the cache.

use super::{build, deb, locked};
use crate::support::*;
use std::fs;
use std::path::PathBuf;

fn project() -> Folder {
    let files = ["- 0640 etc/one unmistakable", "h 0640 etc/two etc/one", "l 0777 etc/three one", "d 0700 srv"];
    locked("[[add]]\ndeb = ['app']", &[("app", &[deb("app", &files)])])
}

fn pack_of_app(folder: &Folder) -> PathBuf {
    let packs = fs::read_dir(folder.path("cache/unpacked-v1")).unwrap().map(|entry| entry.unwrap().path().join("pack"));
    packs.into_iter().find(|pack| fs::read(pack).unwrap().windows(12).any(|part| part == b"unmistakable")).unwrap()
}

#[test]
fn the_image_is_the_same_with_and_without_them() {
    let folder = project();
    let without = folder.build_with(&["--no-cache"]);
    assert!(!folder.path("cache/unpacked-v1").exists());
    assert_eq!(build(&folder).digest, without.digest);
    fs::remove_dir_all(folder.path("cache/layers-v1")).unwrap();
    assert!(pack_of_app(&folder).exists());
    assert_eq!(build(&folder).digest, without.digest);
    assert_eq!(without.get("/etc/two").summary, "h 0640 1000:1000");
}

#[test]
fn one_that_is_changed_cut_short_or_gone_is_unpacked_again() {
    let folder = project();
    let (digest, pack) = (build(&folder).digest, pack_of_app(&folder));
    let whole = fs::read(&pack).unwrap();
    let at = whole.windows(12).position(|part| part == b"unmistakable").unwrap();
    let changed = [&whole[..at], b"U", &whole[at + 1..]].concat();
    for damaged in [Some(&changed[..]), Some(&whole[..whole.len() / 2]), Some(&[]), None] {
        // Only a file that is no longer new can be remembered as sound.
        std::thread::sleep(std::time::Duration::from_millis(120));
        build(&folder);
        damaged.map_or_else(|| fs::remove_file(&pack), |bytes| fs::write(&pack, bytes)).unwrap();
        fs::remove_dir_all(folder.path("cache/layers-v1")).unwrap();
        assert_eq!(build(&folder).digest, digest);
        assert_eq!(fs::read(&pack).unwrap(), whole);
    }
}

#[test]
fn a_vendored_package_that_changes_after_it_was_verified_is_refused() {
    let folder = project();
    std::thread::sleep(std::time::Duration::from_millis(120));
    build(&folder);
    let blob = fs::read_dir(folder.path("image.vendor/blobs/sha256")).unwrap().next().unwrap().unwrap().path();
    let (mut bytes, time) = (fs::read(&blob).unwrap(), blob.metadata().unwrap().modified().unwrap());
    bytes[100] ^= 1;
    fs::write(&blob, bytes).unwrap();
    fs::File::open(&blob).unwrap().set_modified(time).unwrap();
    folder.refuse(&["the vendored copy", "is damaged"]);
}

#[test]
fn they_are_counted_and_pruned() {
    let folder = project();
    build(&folder);
    assert_eq!(folder.json(&["cache", "info"])["unpacked"]["entries"], 2);
    folder.run(&["cache", "prune", "--all"]);
    assert_eq!(fs::read_dir(folder.path("cache/unpacked-v1")).unwrap().count(), 0);
}
