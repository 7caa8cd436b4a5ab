//! The builder's tar reader. Nothing leaves the tree, and what it read can be written and read again unchanged.
#![no_main]

use libfuzzer_sys::fuzz_target;
use scratchkit_common::{Result, ensure};
use scratchkit_fuzz::with_tar_checksums;
use scratchkit_tree::archive::{lay_over, untar, ustar};
use scratchkit_tree::{Content, ImagePath, Kind, Meta, Origin, Spool, Tree};
use std::io::Read;
use tar::EntryType;

/// A sparse member can claim many gigabytes, which would only slow the search.
const MAX_FILE: u64 = 64 << 10;

fn read(mut archive: &[u8]) -> Result<Tree> {
    let mut measure = |_: &ImagePath, size: u64, _: &mut dyn Read| {
        ensure!(size <= MAX_FILE, "a file is too large for this target");
        Ok(Content::discarded(size))
    };
    let members = untar::members(&mut archive, &mut Spool::visiting(&mut measure))?;
    let mut tree = Tree::default();
    lay_over(&mut tree, members, &Origin::named("the input"), None)?;
    Ok(tree)
}

fn write(tree: &Tree) -> Vec<u8> {
    let mut archive = Vec::new();
    for (path, entry) in tree.iter() {
        let (kind, size, link): (_, _, &[u8]) = match &entry.kind {
            Kind::Folder(_) => (EntryType::Directory, 0, b""),
            Kind::File(content) => (EntryType::Regular, content.size(), b""),
            Kind::Symlink(target) => (EntryType::Symlink, 0, target),
            Kind::Special => (EntryType::Fifo, 0, b""),
        };
        // Layers get a fixed time, so the reader has no use for the times that only PAX can hold.
        let meta = &Meta { mtime: entry.meta.mtime % (1 << 33), ..entry.meta.clone() };
        ustar::Member { name: path.relative(), kind, size, link, meta }.write_header(&mut archive).unwrap();
        archive.resize(archive.len() + size.next_multiple_of(512) as usize, 0);
    }
    archive
}

fuzz_target!(|input: &[u8]| {
    let Ok(tree) = read(&with_tar_checksums(input)) else { return };
    for (path, _) in tree.iter() {
        assert!(path.relative().split(|byte| *byte == b'/').all(|name| !matches!(name, b"" | b"." | b"..")));
        assert!(!path.relative().contains(&0), "{path:?}");
        // A loop of symlinks must end.
        let _ = tree.resolve(path.relative());
    }
    let written = write(&tree);
    assert!(write(&read(&written).unwrap()) == written);

    let mut peer = tar::Archive::new(&written[..]);
    // The tar crate cuts PAX values at line ends.
    if tree.iter().all(|(path, entry)| !path.relative().contains(&b'\n') && entry.meta.xattrs.is_empty()) {
        let theirs = peer.entries().unwrap().map(|entry| entry.unwrap().path_bytes().into_owned());
        assert!(theirs.eq(tree.iter().map(|(path, _)| path.relative().to_vec())));
    }
});
