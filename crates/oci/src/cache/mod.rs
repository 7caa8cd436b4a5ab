//! Compressed layers from earlier builds, in a folder that several processes may share.
//!
//! `KEY.key` holds a record, and `KEY.layer` the blob of the record under the same key. Both are checked on each use,
//! so a file that is half written, damaged or being removed is only a miss, and nothing here needs a lock or a sync.

pub(crate) mod key;
mod upkeep;

use crate::Digest;
use crate::layout::share;
use key::Key;
use scratchkit_common::cache::{has_room, private_bucket};
use scratchkit_tree::digest;
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;

const RECORD: &str = "key";
const BLOB: &str = "layer";
const MAX_RECORD: u64 = 4096;

/// A compressed layer.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Record {
    /// The key of its tar stream.
    pub(crate) key: Key,
    pub(crate) diff_id: Digest,
    pub(crate) digest: Digest,
    pub(crate) size: u64,
    /// The blob's XXH3-128, which finds damage in a tenth of the time that its digest would take.
    pub(crate) checksum: String,
}

pub struct LayerCache {
    folder: PathBuf,
    trouble: OnceLock<io::Error>,
}

impl LayerCache {
    /// The name of its folder in the cache. It changes with the format of the files, and with that of tar headers.
    pub const BUCKET: &str = "layers-v1";

    pub fn new(cache: &Path) -> Self {
        Self { folder: cache.join(Self::BUCKET), trouble: OnceLock::new() }
    }

    /// Also makes its folder, so that a first build already sees whether that lies inside an input.
    pub fn open(cache: &Path) -> Self {
        let opened = Self::new(cache);
        let _reported_when_a_layer_is_kept = opened.make_folder();
        opened
    }

    /// Why the first layer that could not be kept was not. That fails no build.
    pub fn trouble(&self) -> Option<String> {
        self.trouble.get().map(|error| format!("cannot write to the cache {}: {error}", self.folder.display()))
    }

    pub(crate) fn find(&self, key: &str) -> Option<Record> {
        let (path, mut text) = (self.path(key, RECORD), String::new());
        File::open(path.is_file().then_some(path)?).ok()?.take(MAX_RECORD).read_to_string(&mut text).ok()?;
        let (seal_found, body) = text.split_once('\n')?;
        serde_json::from_str(body).ok().filter(|_| seal_found == seal(key, body))
    }

    pub(crate) fn blob(&self, record: &Record) -> PathBuf {
        self.path(&record.key, BLOB)
    }

    /// Keeps the blob at `from`, over any earlier one.
    pub(crate) fn keep(&self, record: &Record, from: &Path) {
        let keep = || {
            self.make_folder()?;
            if !has_room(&self.folder, record.size)? {
                return Err(io::Error::other("its disk is nearly full"));
            }
            let blob = self.blob(record);
            // Never written in place: it may be a hard link to a blob of a layout.
            remove(&blob);
            match share(from, &blob, record.size) {
                // Another build is at it.
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
                shared => shared,
            }
        };
        match keep() {
            Ok(()) => self.name(&record.key, record),
            Err(error) => drop(self.trouble.set(error)),
        }
    }

    /// Lets `key` lead to a layer that is kept.
    pub(crate) fn name(&self, key: &str, record: &Record) {
        let (path, body) = (self.path(key, RECORD), serde_json::to_string(record).expect("it has no map"));
        remove(&path);
        let text = format!("{}\n{body}", seal(key, &body));
        if File::create_new(&path).is_ok_and(|mut file| file.write_all(text.as_bytes()).is_err()) {
            remove(&path);
        }
    }

    /// The time of last use is on the record, because a layout may share the blob's inode.
    pub(crate) fn note_use(&self, key: &str) {
        let path = self.path(key, RECORD);
        if path.is_file() {
            let _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
        }
    }

    /// It is private, because a layer may hold a file that only its owner can read.
    fn make_folder(&self) -> io::Result<PathBuf> {
        private_bucket(self.folder.parent().expect("a name was joined to it"), Self::BUCKET)
    }

    fn path(&self, key: &str, kind: &str) -> PathBuf {
        self.folder.join(format!("{key}.{kind}"))
    }
}

fn seal(key: &str, body: &str) -> String {
    digest::of(format!("{key}\n{body}").as_bytes()).digest().to_owned()
}

fn remove(path: &Path) {
    let _ = fs::remove_file(path);
}
