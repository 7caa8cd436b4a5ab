//! What the cache holds, and removing what has not been used.

use scratchkit_common::{Context, Result, error};
use scratchkit_oci::LayerCache;
use scratchkit_tree::Unpacked;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use walkdir::WalkDir;

pub use scratchkit_common::cache::folder;

const SCANS_BUCKET: &str = "scans-v1";
const DAY: Duration = Duration::from_secs(86_400);
/// Every edit adds a layer, so builds hold the layers to these limits by themselves.
const LAYER_LIMITS: Limits = Limits { unused_for: Some(DAY.saturating_mul(30)), size: Some(10 << 30) };
const TRIM_EVERY: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bucket {
    Layers,
    /// The files of packages and other archives.
    Unpacked,
    Downloads,
    Recipes,
    /// Where each blob was last pushed.
    Pushes,
    /// Which files were searched for secrets.
    Scans,
    /// Debian's lists of packages, and what requests have resolved to.
    Indexes,
}

impl Bucket {
    pub const ALL: [Self; 7] =
        [Self::Layers, Self::Unpacked, Self::Downloads, Self::Recipes, Self::Pushes, Self::Scans, Self::Indexes];

    pub fn name(self) -> &'static str {
        ["layers", "unpacked", "downloads", "recipes", "pushes", "scans", "indexes"][self as usize]
    }

    /// Nothing else in the cache's folder is ever counted or removed.
    pub fn entries(self, cache: &Path) -> Vec<CacheEntry> {
        let (folder, depth) = match self {
            Self::Layers => {
                let entry = |(path, used): (PathBuf, _)| CacheEntry { used, ..CacheEntry::at(self, path) };
                return LayerCache::new(cache).blobs().into_iter().map(entry).collect();
            }
            Self::Unpacked => (Unpacked::BUCKET, 1),
            Self::Downloads => (scratchkit_remote::DOWNLOADS_BUCKET, 2),
            Self::Recipes => (scratchkit_sources::RECIPES_BUCKET, 1),
            Self::Indexes => (scratchkit_packages::INDEXES_BUCKET, 1),
            Self::Scans => (SCANS_BUCKET, 1),
            Self::Pushes => (scratchkit_remote::PUSHES_BUCKET, 2),
        };
        let found = WalkDir::new(cache.join(folder)).min_depth(depth).max_depth(depth).into_iter().flatten();
        found.map(|found| CacheEntry::at(self, found.into_path())).collect()
    }
}

/// A file or a folder that stays or goes as one.
pub struct CacheEntry {
    pub bucket: Bucket,
    pub bytes: u64,
    path: PathBuf,
    used: SystemTime,
}

impl CacheEntry {
    /// Reading a file moves its access time at least daily. Writing a time instead would disturb a build that reads it.
    fn at(bucket: Bucket, path: PathBuf) -> Self {
        let (mut bytes, mut used) = (0, SystemTime::UNIX_EPOCH);
        for found in WalkDir::new(&path).follow_root_links(false).into_iter().flatten() {
            if let Some(file) = found.path().symlink_metadata().ok().filter(fs::Metadata::is_file) {
                bytes += file.len();
                used = [file.modified(), file.accessed()].into_iter().flatten().fold(used, Ord::max);
            }
        }
        Self { bucket, bytes, path, used }
    }

    /// Returns false for one that is in use.
    fn remove(&self) -> Result<bool> {
        let turn = File::open(self.path.join("lock"));
        if turn.as_ref().is_ok_and(|turn| turn.try_lock().is_err()) {
            return Ok(false);
        }
        let is_folder = self.path.symlink_metadata().is_ok_and(|found| found.is_dir());
        match if is_folder { fs::remove_dir_all(&self.path) } else { fs::remove_file(&self.path) } {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => Ok(true),
        }
        .with_context(|| format!("cannot remove {}", self.path.display()))
    }
}

/// What may stay.
#[derive(Clone, Copy)]
pub struct Limits {
    pub unused_for: Option<Duration>,
    /// Beyond it, the least recently used entries go. Zero leaves none.
    pub size: Option<u64>,
}

#[derive(Default)]
pub struct Pruned {
    pub removed: Vec<CacheEntry>,
    /// Those that are beyond the limits, but that a running command may need.
    pub in_use: Vec<CacheEntry>,
}

/// Never waits for a running build, and never takes from one what it needs.
pub fn prune(cache: &Path, buckets: &[Bucket], limits: Limits) -> Result<Pruned> {
    let oldest = limits.unused_for.and_then(|age| SystemTime::now().checked_sub(age)).unwrap_or(SystemTime::UNIX_EPOCH);
    let mut entries: Vec<CacheEntry> = buckets.iter().flat_map(|bucket| bucket.entries(cache)).collect();
    entries.sort_by_key(|entry| entry.used);
    let (mut total, mut pruned) = (entries.iter().map(|entry| entry.bytes).sum::<u64>(), Pruned::default());
    // The other side of `scratchkit_common::cache::hold`.
    let folder = File::open(cache);
    let is_held = folder.as_ref().is_ok_and(|folder| matches!(folder.try_lock(), Err(TryLockError::WouldBlock)));
    for entry in entries {
        if entry.used >= oldest && limits.size.is_none_or(|size| total <= size && size > 0) {
            break;
        }
        let may_be_needed = is_held
            && match entry.bucket {
                Bucket::Downloads | Bucket::Recipes => true,
                // A build marks each one that it uses.
                Bucket::Unpacked | Bucket::Indexes => !entry.used.elapsed().is_ok_and(|age| age > DAY),
                _ => false,
            };
        total -= entry.bytes;
        if !may_be_needed && entry.remove()? { &mut pruned.removed } else { &mut pruned.in_use }.push(entry);
    }
    LayerCache::new(cache).drop_stale_records(oldest);
    Ok(pruned)
}

/// `None` if it cannot be made, which only costs time.
pub(crate) fn scans_folder(cache: &Path) -> Option<PathBuf> {
    scratchkit_common::cache::private_bucket(cache, SCANS_BUCKET).ok()
}

/// For the end of a build that added layers. A failure only leaves them to a later one.
pub(crate) fn trim_layers(cache: &Path) {
    let stamp = cache.join(LayerCache::BUCKET).join("trimmed");
    let since = stamp.metadata().and_then(|stamp| stamp.modified()).ok().and_then(|time| time.elapsed().ok());
    if since.is_none_or(|since| since > TRIM_EVERY) && File::create(stamp).is_ok() {
        let _ = prune(cache, &[Bucket::Layers, Bucket::Scans], LAYER_LIMITS);
        let _ = prune(cache, &[Bucket::Unpacked], LAYER_LIMITS);
        let _ = prune(cache, &[Bucket::Indexes], LAYER_LIMITS);
    }
}

/// As `max-size` of a policy is written.
pub fn parse_size(text: &str) -> Result<u64> {
    text.parse::<scratchkit_definition::Size>().map(|size| size.0)
}

/// Such as `30d` or `12h`.
pub fn parse_age(text: &str) -> Result<Duration> {
    let days_as_hours = jiff::SpanRelativeTo::days_are_24_hours();
    let age = text.parse::<jiff::Span>().ok().and_then(|span| span.to_duration(days_as_hours).ok()?.try_into().ok());
    age.with_context(|| error!("{text:?} is not an age", hint = "write it with a unit, such as 12h, 30d or 2w"))
}
