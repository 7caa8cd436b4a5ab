//! Files by digest, in a folder that several processes may share.

use crate::settings::Environment;
use scratchkit_common::{Context, Error, Result, error};
use scratchkit_oci::Digest;
use sha2::{Digest as _, Sha256};
use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;
use tempfile::NamedTempFile;

/// The folders of this crate in the cache.
pub const DOWNLOADS_BUCKET: &str = "downloads-v1";
pub const PUSHES_BUCKET: &str = "pushed-v1";

/// No download that is still running has been silent for this long.
const ABANDONED: Duration = Duration::from_secs(2 * 86_400);

pub(crate) fn folder(environment: &Environment) -> Result<PathBuf> {
    let folder = environment.path("SCRATCHKIT_CACHE").or_else(|| environment.xdg("XDG_CACHE_HOME", ".cache"));
    folder.context("there is no cache folder, because HOME is not set").hint("set SCRATCHKIT_CACHE")
}

/// Keeps `cache prune` from the downloads and recipes in `folder` until this process ends, since it reads them by path.
pub fn hold_cache(folder: &Path) {
    static HELD: Mutex<BTreeMap<PathBuf, File>> = Mutex::new(BTreeMap::new());
    // A cache that cannot be locked is still of use.
    if let Some(mut held) = HELD.lock().ok().filter(|held| !held.contains_key(folder))
        && let Ok(file) = fs::create_dir_all(folder).and_then(|()| File::open(folder))
        && file.lock_shared().is_ok()
    {
        held.insert(folder.to_owned(), file);
    }
}

pub(crate) struct Cache {
    whole: PathBuf,
    partial: PathBuf,
}

impl Cache {
    pub(crate) fn new(folder: &Path) -> Self {
        let bucket = folder.join(DOWNLOADS_BUCKET);
        hold_cache(folder);
        Self { whole: bucket.join("sha256"), partial: bucket.join("partial") }
    }

    /// A damaged entry counts as absent.
    pub(crate) fn find(&self, digest: &Digest) -> Option<PathBuf> {
        let path = self.whole.join(digest.digest());
        (path.is_file() && digest_of_file(&path).is_ok_and(|actual| actual == *digest)).then_some(path)
    }

    /// A file that vanishes unless it is kept.
    pub(crate) fn start(&self) -> Result<NamedTempFile> {
        let create = || {
            fs::create_dir_all(&self.whole)?;
            fs::create_dir_all(&self.partial)?;
            self.sweep();
            tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(&self.partial)
        };
        create().map_err(|error| self.unwritable(error))
    }

    /// `file` must have been verified.
    pub(crate) fn keep(&self, file: NamedTempFile, digest: &Digest) -> Result<PathBuf> {
        let path = self.whole.join(digest.digest());
        // A sound entry is never replaced: the process that wrote it would see its input change during the build.
        if let Err(refused) = file.persist_noclobber(&path)
            && self.find(digest).is_none()
        {
            refused.file.persist(&path).map_err(|refused| self.unwritable(refused.error))?;
        }
        Ok(path)
    }

    pub(crate) fn unwritable(&self, error: io::Error) -> Error {
        let folder = self.whole.display();
        error!("cannot write to the cache {folder}: {error}", hint = "set SCRATCHKIT_CACHE to another folder")
    }

    /// Removes what killed processes have left.
    fn sweep(&self) {
        for entry in fs::read_dir(&self.partial).into_iter().flatten().flatten() {
            let written = entry.metadata().and_then(|metadata| metadata.modified());
            if written.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > ABANDONED)) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

pub(crate) fn finish(hasher: Sha256) -> Digest {
    format!("sha256:{}", hex::encode(hasher.finalize())).parse().expect("64 hex digits are a digest")
}

pub(crate) fn digest_of_file(path: &Path) -> io::Result<Digest> {
    let (mut reader, mut hasher) = (BufReader::with_capacity(1 << 16, File::open(path)?), Sha256::new());
    loop {
        let bytes = reader.fill_buf()?;
        let size = bytes.len();
        if size == 0 {
            return Ok(finish(hasher));
        }
        hasher.update(bytes);
        reader.consume(size);
    }
}
