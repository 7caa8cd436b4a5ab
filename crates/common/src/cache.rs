//! The cache folder. It has a subfolder, called a bucket, for each kind of entry, and only its owner can enter a bucket.

use crate::memo::lock;
use crate::{Context, Result};
use rustix::fs::{Access, access};
use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// A bucket is named `KIND-vNUMBER`.
const KINDS: [&str; 7] = ["indexes", "layers", "unpacked", "downloads", "recipes", "scans", "pushed"];

/// `SCRATCHKIT_CACHE`, or `scratchkit` in the user's cache folder.
pub fn folder() -> Result<PathBuf> {
    folder_from(|name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from))
}

/// The same, with `variable` in place of the process's environment.
pub fn folder_from(variable: impl Fn(&str) -> Option<PathBuf>) -> Result<PathBuf> {
    // The XDG specification says to ignore a relative path.
    let base = || {
        variable("XDG_CACHE_HOME").filter(|path| path.is_absolute()).or_else(|| Some(variable("HOME")?.join(".cache")))
    };
    let folder = variable("SCRATCHKIT_CACHE").or_else(|| Some(base()?.join("scratchkit")));
    folder.map(for_this_user).context("there is no cache folder, because HOME is not set").hint("set SCRATCHKIT_CACHE")
}

/// In a folder that several users share, the buckets are the first user's, and each other user gets a subfolder.
fn for_this_user(folder: PathBuf) -> PathBuf {
    let user = rustix::process::geteuid();
    let is_foreign = |bucket: PathBuf| bucket.metadata().is_ok_and(|found| found.uid() != user.as_raw());
    let is_shared = !user.is_root() && buckets(&folder).any(is_foreign) && access(&folder, Access::WRITE_OK).is_ok();
    if is_shared { folder.join(format!("user-{}", user.as_raw())) } else { folder }
}

/// Creates the bucket `name` in `cache`, or closes the existing one to other users. Call it before writing an entry.
///
/// The cache folder itself keeps its mode, since the user may have named one that has other uses.
pub fn private_bucket(cache: &Path, name: &str) -> io::Result<PathBuf> {
    let bucket = cache.join(name);
    fs::create_dir_all(cache)?;
    DirBuilder::new().recursive(true).mode(0o700).create(&bucket)?;
    close_buckets(cache);
    close(&bucket).map(|()| bucket)
}

/// Closes every bucket to other users, also those of earlier releases. It creates nothing.
pub fn close_buckets(cache: &Path) {
    // One that cannot be closed is read-only or another user's, and `private_bucket` refuses it.
    buckets(cache).for_each(|bucket| drop(close(&bucket)));
}

fn close(bucket: &Path) -> io::Result<()> {
    match bucket.metadata()?.mode() {
        mode if mode & 0o077 == 0 => Ok(()),
        mode => fs::set_permissions(bucket, Permissions::from_mode(mode & 0o7700)),
    }
}

fn buckets(cache: &Path) -> impl Iterator<Item = PathBuf> {
    let is_bucket = |name: &str| {
        name.rsplit_once("-v").is_some_and(|(kind, version)| KINDS.contains(&kind) && version.parse::<u32>().is_ok())
    };
    let entries = fs::read_dir(cache).into_iter().flatten().flatten();
    entries.filter(move |entry| entry.file_name().to_str().is_some_and(is_bucket)).map(|entry| entry.path())
}

/// Whether `bytes` more would leave the room on `folder`'s disk that the build itself may need.
pub fn has_room(folder: &Path, bytes: u64) -> io::Result<bool> {
    const RESERVE: u64 = 256 << 20;
    let disk = rustix::fs::statvfs(folder)?;
    Ok(disk.f_blocks == 0 || disk.f_bavail.saturating_mul(disk.f_frsize) >= bytes + RESERVE)
}

/// Stops `cache prune` from removing what this process reads by path, such as downloads, until it ends.
pub fn hold(cache: &Path) {
    static HELD: Mutex<BTreeMap<PathBuf, File>> = Mutex::new(BTreeMap::new());
    let mut held = lock(&HELD);
    // A cache that cannot be locked is still of use.
    if !held.contains_key(cache)
        && let Ok(file) = fs::create_dir_all(cache).and_then(|()| File::open(cache))
        && file.lock_shared().is_ok()
    {
        held.insert(cache.to_owned(), file);
    }
}

#[test]
fn new_and_earlier_buckets_are_private_and_other_folders_keep_their_modes() {
    let cache = tempfile::tempdir().unwrap();
    for name in ["", "layers-v1", "downloads-v1", "photos-v1"] {
        fs::create_dir_all(cache.path().join(name)).unwrap();
        fs::set_permissions(cache.path().join(name), Permissions::from_mode(0o755)).unwrap();
    }
    assert_eq!(private_bucket(cache.path(), "recipes-v1").unwrap(), cache.path().join("recipes-v1"));
    let mode = |name| cache.path().join(name).metadata().unwrap().mode() & 0o777;
    assert_eq!(["recipes-v1", "layers-v1", "downloads-v1"].map(mode), [0o700; 3]);
    assert_eq!(["", "photos-v1"].map(mode), [0o755; 2]);
}
