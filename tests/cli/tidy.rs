//! What must hold of a layout and its surroundings, whatever happened to the builds.

use crate::support::*;
use scratchkit_tests::{Seeded, wait_until};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Output, Stdio};

/// Recomputes every digest of every image. Returns the digest of each `ref.name`.
pub fn assert_whole(layout: &Path) -> BTreeMap<String, String> {
    let index: Value = serde_json::from_slice(&fs::read(layout.join("index.json")).unwrap()).unwrap();
    let pair = |entry: &Value| {
        let name = entry["annotations"]["org.opencontainers.image.ref.name"].as_str().unwrap();
        (name.to_owned(), Built::read(layout, entry["digest"].as_str().unwrap()).digest)
    };
    index["manifests"].as_array().unwrap().iter().map(pair).collect()
}

/// The same for `out`, which must also hold no blob that nothing needs, with no temporary folder anywhere.
#[track_caller]
pub fn assert_tidy(folder: &Folder) -> BTreeMap<String, String> {
    let (tags, mut needed) = (assert_whole(&folder.path("out")), BTreeSet::new());
    for digest in tags.values() {
        let manifest: Value = serde_json::from_slice(&blob(&folder.path("out"), digest)).unwrap();
        let parts = manifest["layers"].as_array().unwrap().iter().chain([&manifest["config"]]);
        needed.extend(parts.map(|part| part["digest"].as_str().unwrap().to_owned()).chain([digest.clone()]));
    }
    assert_eq!((names(&folder.path("out/blobs/sha256")).count(), litter(folder)), (needed.len(), Vec::new()));
    tags
}

pub fn litter(folder: &Folder) -> Vec<PathBuf> {
    let paths =
        [folder.path(""), folder.path("out"), folder.temporary().to_owned()].into_iter().flat_map(|it| names(&it));
    paths.filter(|path| path.file_name().unwrap().as_encoded_bytes().starts_with(b".")).collect()
}

fn names(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

/// Bytes that do not compress.
pub fn noise(size: usize) -> Vec<u8> {
    let mut random = Seeded::new(1);
    let block: Vec<u8> = (0..1 << 16).map(|_| random.below(256) as u8).collect();
    block.repeat(size >> 16)
}

/// A build into `out` that has staged its image, and waits for the layout's lock.
pub struct HeldBuild {
    pub child: Child,
    pub lock: File,
}

impl HeldBuild {
    pub fn start(folder: &Folder) -> Self {
        fs::create_dir_all(folder.path("out")).unwrap();
        let lock = File::open(folder.path("out")).unwrap();
        lock.lock().unwrap();
        let mut build = folder.command(&["build", "--out", "out"]);
        let child = build.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let is_staged = |path: PathBuf| fs::read_dir(path.join("scratchkit-origins")).is_ok_and(|it| it.count() > 0);
        wait_until("the image is staged", || names(&folder.path("out")).any(is_staged));
        Self { child, lock }
    }

    pub fn release(self) -> Output {
        self.lock.unlock().unwrap();
        self.child.wait_with_output().unwrap()
    }
}
