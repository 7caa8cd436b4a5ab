//! What `cache info` and `cache prune` need to know of the layer cache.

use super::{BLOB, LayerCache, RECORD, remove};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

impl LayerCache {
    /// Each blob, with the time of its last use. Removing one is safe at any moment.
    pub fn blobs(&self) -> Vec<(PathBuf, SystemTime)> {
        let with_time = |blob: PathBuf| {
            let used = modified(&blob.with_extension(RECORD)).or_else(|| modified(&blob))?;
            Some((blob, used))
        };
        self.files(BLOB).filter_map(with_time).collect()
    }

    /// Removes the records that lead to no blob, and those last used before `oldest`.
    pub fn drop_stale_records(&self, oldest: SystemTime) {
        for path in self.files(RECORD) {
            let record = path.file_stem().and_then(|key| self.find(key.to_str()?));
            let is_recent = modified(&path).is_some_and(|used| used >= oldest);
            if !(is_recent && record.is_some_and(|record| self.blob(&record).exists())) {
                remove(&path);
            }
        }
    }

    fn files(&self, kind: &str) -> impl Iterator<Item = PathBuf> {
        let paths = fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        paths.filter(move |path| path.extension().is_some_and(|ending| ending == kind))
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.symlink_metadata().ok()?.modified().ok()
}
