//! A `.deb`: the `ar` archive and what is in it. A package owns only files that were unpacked.
#![no_main]

use libfuzzer_sys::fuzz_target;
use scratchkit_fuzz::with_tar_checksums;
use scratchkit_packages::{PackageFile, Root};
use scratchkit_tree::{Content, Origin, Unpacked, digest};

/// The magic, `debian-binary` and the header of `control.tar`, after which its blocks start.
const CONTROL_OFFSET: usize = 8 + 60 + 4 + 60;

fuzz_target!(|input: &[u8]| {
    let (start, rest) = input.split_at(input.len().min(CONTROL_OFFSET));
    let file = Content::memory([start, &with_tar_checksums(rest)].concat());
    let package = PackageFile { name: "app.deb", digest: &digest::of(input), content: &file };
    let Ok(mut root) = Root::unpack(&[package], &Origin::named("the input"), &Unpacked::default()) else { return };
    let [package] = &root.packages[..] else { panic!("one file gave {} packages", root.packages.len()) };
    assert!(!package.name.contains('/') && !package.version.is_empty());
    assert!(package.files.keys().all(|path| root.tree.get(path).is_some()));
    root.drop_docs();
});
