//! What the e2e tests keep between runs, outside the checkout: downloads, recipes' results and compiled dependencies.

use crate::{Succeed, builder};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

/// `.ci/run` has the same default. Tests that drop privileges could not enter root's home.
const DEFAULT: &str = "/var/cache/scratchkit-ci";

/// The parts of the builder's cache that are keyed by their inputs' digests. The others, such as compressed layers,
/// are keyed by the builder's version, which stays the same while its code changes.
const KEPT_BUCKETS: [&str; 2] = ["downloads-", "recipes-"];

/// The folder `name` of the cache, and a file that its users lock.
pub fn kept_folder(name: &str) -> (PathBuf, File) {
    let cache = std::env::var_os("SCRATCHKIT_TEST_CACHE").map_or_else(|| DEFAULT.into(), PathBuf::from);
    let folder = cache.join(name);
    fs::create_dir_all(&folder).unwrap_or_else(|error| panic!("cannot create {}: {error}", folder.display()));
    (folder, File::create(cache.join(format!("{name}.lock"))).unwrap())
}

/// The builder under test, with the downloads and the recipes' results of earlier runs.
pub fn builder_with_kept_cache() -> Command {
    static CACHE: OnceLock<(PathBuf, File)> = OnceLock::new();
    let (folder, _lock) = CACHE.get_or_init(|| {
        let (folder, lock) = kept_folder("builder");
        // Another run of the tests may be using the folder.
        if lock.try_lock().is_ok() {
            remove_stale_entries(&folder);
        }
        lock.lock_shared().unwrap();
        (folder, lock)
    });
    builder_with_cache(folder)
}

fn builder_with_cache(folder: &Path) -> Command {
    let mut command = Command::new(builder());
    command.env("SCRATCHKIT_CACHE", folder);
    command
}

fn remove_stale_entries(cache: &Path) {
    for bucket in fs::read_dir(cache).unwrap().map(Result::unwrap) {
        let is_kept = KEPT_BUCKETS.iter().any(|start| bucket.file_name().to_string_lossy().starts_with(start));
        if bucket.path().is_dir() && !is_kept {
            fs::remove_dir_all(bucket.path()).unwrap();
        }
    }
    builder_with_cache(cache).args(["cache", "prune"]).succeed();
}
