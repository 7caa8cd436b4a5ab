//! The cache's bucket of apt's lists, and of what was worked out from them.
//!
//! Names are hashes, since even a URL's path may hold a token. A file appears whole and is checked when it is read, so
//! processes share the bucket without a lock. Whatever cannot be written is only worked out again.

use scratchkit_common::cache::{has_room, hold, private_bucket};
use scratchkit_common::{Context, Result};
use scratchkit_tree::digest;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::{self, File, FileTimes};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use tempfile::{NamedTempFile, TempDir};

pub const INDEXES_BUCKET: &str = "indexes-v1";

/// Debian's lists for one architecture, with its sources.
const ROOM: u64 = 128 << 20;
/// Another process may still be reading what a newer version has replaced.
const GRACE: Duration = Duration::from_secs(86_400);
const UNFINISHED: &str = "partial";

pub(super) struct Store {
    folder: PathBuf,
    _temporary: Option<TempDir>,
}

impl Store {
    /// Without a cache that can be written, it lasts as long as the value does.
    pub(super) fn open(cache: Option<&Path>) -> Result<Self> {
        let lasting = cache.and_then(|cache| {
            let folder = std::path::absolute(private_bucket(cache, INDEXES_BUCKET).ok()?).ok()?;
            hold(cache);
            (has_room(&folder, ROOM).ok()? && tempfile::tempfile_in(&folder).is_ok()).then_some(folder)
        });
        if let Some(folder) = lasting {
            return Ok(Self { folder, _temporary: None });
        }
        let temporary = tempfile::tempdir().context("cannot create a temporary folder").hint("TMPDIR chooses where")?;
        Ok(Self { folder: std::path::absolute(temporary.path())?, _temporary: Some(temporary) })
    }

    /// Marks the file as used, for `cache prune`. apt goes by a list's modification time, so that stays.
    pub(super) fn find(&self, name: &str) -> Option<PathBuf> {
        let path = self.folder.join(name);
        let _ = File::open(&path).ok()?.set_times(FileTimes::new().set_accessed(SystemTime::now()));
        Some(path)
    }

    /// A damaged record counts as absent.
    pub(super) fn read<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let text = fs::read_to_string(self.find(name)?).ok()?;
        let (checksum, json) = text.split_once('\n')?;
        (checksum == hash(&format!("{name}{json}"))).then(|| serde_json::from_str(json).ok())?
    }

    pub(super) fn write(&self, name: &str, value: &impl Serialize) {
        let Ok(json) = serde_json::to_string(value) else { return };
        let _ = self.put(name, |file| file.write_all(format!("{}\n{json}", hash(&format!("{name}{json}"))).as_bytes()));
    }

    pub(super) fn copy_in(&self, name: &str, from: &Path) {
        let _ = self.put(name, |file| io::copy(&mut File::open(from)?, file).map(drop));
    }

    fn put(&self, name: &str, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
        let mut file = NamedTempFile::with_prefix_in(UNFINISHED, &self.folder)?;
        fill(file.as_file_mut())?;
        Ok(file.persist(self.folder.join(name)).map(drop)?)
    }

    /// Removes the files whose names start with `group` and that are no longer used, and what killed processes left.
    pub(super) fn retire(&self, group: &str) {
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let is_meant = |name: &str| name.starts_with(group) || name.starts_with(UNFINISHED);
            let idle = || entry.metadata().ok()?.accessed().ok()?.elapsed().ok();
            if entry.file_name().to_str().is_some_and(is_meant) && idle().is_some_and(|idle| idle > GRACE) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

/// Short enough for three to fit into a file's name.
pub(super) fn hash(text: &str) -> String {
    digest::of(text.as_bytes()).digest()[..40].to_owned()
}

#[test]
fn a_changed_or_misplaced_record_is_absent_and_only_idle_files_retire() {
    let cache = tempfile::tempdir().unwrap();
    let store = Store::open(Some(cache.path())).unwrap();
    ["a-old", "a-new", "a-damaged", "b-old"].iter().for_each(|name| store.write(name, &"value"));
    let path = |name| store.folder.join(name);
    fs::write(path("a-damaged"), fs::read_to_string(path("a-damaged")).unwrap().replace("value", "other")).unwrap();
    fs::copy(path("a-new"), path("a-copied")).unwrap();
    for name in ["a-old", "b-old"] {
        File::open(path(name)).unwrap().set_times(FileTimes::new().set_accessed(SystemTime::UNIX_EPOCH)).unwrap();
    }
    store.retire("a-");
    let found = ["a-old", "a-new", "a-damaged", "a-copied", "b-old"].map(|name| store.read::<String>(name).is_some());
    assert_eq!(found, [false, true, false, false, true]);
}
