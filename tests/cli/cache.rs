//! The layer cache, `cache info` and `cache prune`.

use crate::support::*;
use crate::tidy::*;
use scratchkit_tests::{Seeded, wait_until};
use serde_json::{Value, json};
use std::fs::{self, File, FileTimes};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

const TWO_LAYERS: &str = "add = [{ path = 'lib', to = '/lib', layer = 'lib' }, { path = 'app', to = '/app' }]";
const DAY: Duration = Duration::from_secs(86_400);

fn project() -> Folder {
    let folder = Folder::with(&format!("{BARE}{TWO_LAYERS}"));
    folder.write("lib/a", "library").write("app", "version 1");
    folder
}

/// Builds, reads the result back, and returns it with the names of the layers that were compressed.
#[track_caller]
pub fn build(folder: &Folder, flags: &[&str]) -> (Built, Vec<String>) {
    let result = folder.json(&[&["build", "--out", "out"], flags].concat());
    (Built::read(&folder.path("out"), result["digest"].as_str().unwrap()), compressed(&result))
}

pub fn compressed(result: &Value) -> Vec<String> {
    let layers = result["images"][0]["layers"].as_array().unwrap().iter();
    layers.filter(|layer| layer["reused"] == false).map(|layer| layer["name"].as_str().unwrap().to_owned()).collect()
}

fn cached(folder: &Folder, ending: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder.path("cache/layers-v1")).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|it| it == ending)).collect()
}

/// Builds until both layers have their third record, which stands for the files' times and inodes.
fn build_until_trusted(folder: &Folder) {
    wait_until("the inputs' times are trusted", || {
        folder.build();
        cached(folder, "key").len() == 6
    });
}

#[test]
fn only_a_changed_layer_is_compressed_again_and_the_digest_is_that_of_a_cold_build() {
    let folder = project();
    let (cold, made) = build(&folder, &[]);
    assert_eq!(made, ["lib", "app"]);
    let (warm, made) = build(&folder, &[]);
    assert_eq!((warm.digest, made.len()), (cold.digest, 0));
    let (edited, made) = build(folder.write("app", "version 22"), &[]);
    assert_eq!(made, ["app"]);
    let (again, made) = build(&folder, &["--no-cache"]);
    assert_eq!((again.digest, made.len()), (edited.digest, 2));
}

#[test]
fn an_edit_to_the_same_size_and_time_is_noticed() {
    let folder = project();
    build_until_trusted(&folder);
    let file = File::options().write(true).open(folder.path("app")).unwrap();
    let modified = file.metadata().unwrap().modified().unwrap();
    for text in ["version 2", "version 3", "version 1"] {
        file.write_all_at(text.as_bytes(), 0).unwrap();
        file.set_modified(modified).unwrap();
        assert_eq!(folder.build().text("/app"), text);
    }
}

#[test]
fn whatever_decides_a_layer_is_in_its_key() {
    let folder = project();
    build_until_trusted(&folder);
    let entries = ["to = '/b'", "mode = '0700'", "owner = '1:0'", "owner = '0:1'", "mtime = '5'", "caps = ['bpf']"];
    let entries =
        entries.map(|key| format!("path = 'app', {key}{}", if key.starts_with("to") { "" } else { ", to = '/app'" }));
    let others =
        ["text = 'a'", "text = 'b'", "link = 'a'", "link = 'b'", "dir = true"].map(|it| format!("{it}, to = '/app'"));
    for entry in entries.iter().chain(&others) {
        folder.write("image.toml", format!("{BARE}add = [{{ {entry} }}]"));
        assert_eq!(build(&folder, &[]).1, ["app"], "{entry}");
    }
    for flags in
        [&["--compression-level=9"][..], &["--compression=zstd"], &["--compression=zstd", "--compression-level=9"]]
    {
        assert_eq!(build(&folder, flags).1, ["app"], "{flags:?}");
    }
}

#[test]
fn a_cache_that_is_saved_and_restored_serves_a_fresh_checkout() {
    let (first, second) = (project(), project());
    let digest = first.build().digest;
    let mut saved = tar::Builder::new(Vec::new());
    saved.mode(tar::HeaderMode::Deterministic);
    saved.append_dir_all("cache", first.path("cache")).unwrap();
    tar::Archive::new(&saved.into_inner().unwrap()[..]).unpack(second.path("")).unwrap();
    let (restored, made) = build(&second, &[]);
    assert_eq!((restored.digest, made.len()), (digest, 0));
}

#[test]
fn a_damaged_entry_is_rebuilt_and_mended() {
    let folder = project();
    build_until_trusted(&folder);
    let (digest, mut random) = (folder.build().digest, Seeded::new(7));
    for round in 0..16 {
        let paths = cached(&folder, ["layer", "key"][round % 2]);
        let contents: Vec<Vec<u8>> = paths.iter().map(|path| fs::read(path).unwrap()).collect();
        for (number, path) in paths.iter().enumerate() {
            let mut bytes = contents[number].clone();
            let at = random.below(bytes.len());
            match round / 2 {
                0 => bytes.truncate(at),
                1 => bytes = contents[(number + 1) % paths.len()].iter().copied().chain(*b" ").collect(),
                _ => bytes[at] ^= 1,
            }
            fs::write(path, bytes).unwrap();
        }
        assert_whole(&folder.path("out"));
        fs::remove_dir_all(folder.path("out")).unwrap();
        let (rebuilt, made) = build(&folder, &[]);
        assert_eq!((&rebuilt.digest, made.len()), (&digest, 2), "round {round}");
        fs::remove_dir_all(folder.path("out")).unwrap();
        assert!(build(&folder, &[]).1.is_empty(), "round {round}");
    }
}

#[test]
fn a_damaged_blob_of_the_layout_is_replaced_even_if_the_cache_shares_it() {
    let folder = project();
    let digest = folder.write("lib/large", noise(17 << 20)).run(&["build", "--out", "out"]);
    for blob in fs::read_dir(folder.path("out/blobs/sha256")).unwrap() {
        File::options().write(true).open(blob.unwrap().path()).unwrap().write_all_at(b"damage", 20).unwrap();
    }
    assert_eq!(folder.run(&["build", "--out", "out"]), digest);
    assert_whole(&folder.path("out"));
}

#[test]
fn a_cache_that_cannot_be_written_only_warns_and_none_is_needed() {
    let folder = project();
    let digest = folder.run(&["build", "--out", "out", "--no-cache"]);
    assert!(!folder.path("cache").exists());
    let output = folder.write("cache", "a file").command(&["build", "--out", "out"]).output().unwrap();
    assert_mentions(str::from_utf8(&output.stderr).unwrap(), &["warning: cannot write to the cache", "--no-cache"]);
    assert_eq!(succeeded(output), digest);
    assert_eq!(succeeded(folder.command(&["build", "--out", "out"]).env_clear().output().unwrap()), digest);
}

fn age(path: PathBuf, days: u32) {
    let time = SystemTime::now() - DAY * days;
    File::open(path).unwrap().set_times(FileTimes::new().set_accessed(time).set_modified(time)).unwrap();
}

fn counts(folder: &Folder) -> Value {
    let info = folder.json(&["cache", "info"]);
    ["layers", "downloads", "recipes", "pushes"].map(|bucket| info[bucket]["entries"].clone()).into()
}

#[test]
fn prune_goes_by_last_use_and_size_and_touches_nothing_else() {
    let folder = project();
    assert_eq!(
        (counts(&folder), &folder.json(&["cache", "prune"])["removed"]["entries"]),
        (json!([0, 0, 0, 0]), &json!(0))
    );
    folder.build();
    cached(&folder, "key").into_iter().for_each(|path| age(path, 50));
    folder.write("app", "version 22").build();
    let others =
        ["downloads-v1/sha256/a", "recipes-v1/git-1/lock", "downloads-v1/sha256/b", "pushed-v1/host/c", "mine"];
    for (name, days) in others.into_iter().zip([40, 10, 3, 0, 99]) {
        age(folder.write(&format!("cache/{name}"), [0; 10_000]).path(&format!("cache/{name}")), days);
    }
    assert_eq!(counts(&folder), json!([3, 2, 1, 1]));
    assert_mentions(&folder.run(&["cache", "info"]), &["cache\n", "downloads        2    19.53 KiB"]);
    for (flags, left) in [("", [2, 1, 1, 1]), ("--older-than=1w", [2, 1, 0, 1]), ("--max-size=15kB", [2, 0, 0, 1])] {
        folder.run(&Vec::from_iter(["cache", "prune"].into_iter().chain(flags.split_terminator(' '))));
        assert_eq!(counts(&folder), json!(left), "{flags}");
    }
    assert!(build(&folder, &[]).1.is_empty());
    folder.run(&["cache", "prune", "--all"]);
    assert_eq!((counts(&folder), cached(&folder, "key").len()), (json!([0, 0, 0, 0]), 0));
    assert!(folder.path("cache/mine").exists());
}

#[test]
fn prune_leaves_what_a_running_build_needs() {
    let folder = Folder::empty();
    let server = crate::server::Server::start();
    let url = server.put("/file", b"data");
    let definition = format!("{BARE}add = [{{ url = '{url}', sha256 = '{}', to = '/f' }}]", &sha256(b"data")[7..]);
    folder.write("image.toml", definition).write("cache/recipes-v1/git-1/lock", "");
    let (recipe, build) = (File::open(folder.path("cache/recipes-v1/git-1/lock")).unwrap(), HeldBuild::start(&folder));
    recipe.lock().unwrap();
    assert_eq!(folder.json(&["cache", "prune", "--all"])["in_use"]["entries"], 2);
    succeeded(build.release());
    folder.run(&["cache", "prune", "--all"]);
    assert_eq!(counts(&folder), json!([0, 0, 1, 0]));
}

#[test]
fn builds_drop_layers_that_were_not_used_for_a_month() {
    let folder = project();
    folder.build();
    cached(&folder, "key").into_iter().for_each(|path| age(path, 31));
    age(folder.path("cache/layers-v1/trimmed"), 1);
    folder.write("app", "version 22").build();
    assert_eq!(cached(&folder, "layer").len(), 2);
}
