//! Temporary folders that never pile up: an interrupted process removes its own, and the next one those of a killed one.

use crate::memo::lock;
use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

const PREFIX: &str = ".scratchkit-staging-";

/// Each folder of this process, and whether its parent was made for it.
static LIVE: Mutex<Vec<(PathBuf, bool)>> = Mutex::new(Vec::new());

pub struct TempFolder {
    path: PathBuf,
    /// Locked while this process lives, so that others can tell the folder from one that a killed process left.
    _in_use: File,
}

impl TempFolder {
    /// A `parent` that is made for it goes with it, unless something else has been put there.
    pub fn new_in(parent: &Path) -> io::Result<Self> {
        sweep(parent);
        let mut live = lock(&LIVE);
        let made_parent = !parent.exists();
        // Until the lock is taken, another process may remove the folder or its parent.
        let mut attempt = create(parent);
        for _ in 0..100 {
            if !attempt.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
                break;
            }
            attempt = create(parent);
        }
        let (path, in_use) = attempt?;
        live.push((path.clone(), made_parent));
        Ok(Self { path, _in_use: in_use })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_name_of_one(name: &OsStr) -> bool {
        name.as_encoded_bytes().starts_with(PREFIX.as_bytes())
    }

    /// Removes every folder of this process, which must then end: a thread that makes or drops one waits for ever.
    pub fn abandon_all() {
        let live = lock(&LIVE);
        for (path, made_parent) in live.iter().rev() {
            // All at once first, so that a thread which is still committing cannot take what is left for the whole.
            let doomed = path.with_extension("doomed");
            if fs::rename(path, &doomed).is_ok() {
                remove(&doomed, *made_parent);
            }
        }
        std::mem::forget(live);
    }
}

impl Drop for TempFolder {
    fn drop(&mut self) {
        let mut live = lock(&LIVE);
        if let Some(at) = live.iter().position(|(path, _)| *path == self.path) {
            remove(&self.path, live.remove(at).1);
        }
    }
}

fn create(parent: &Path) -> io::Result<(PathBuf, File)> {
    fs::create_dir_all(parent)?;
    let path = tempfile::Builder::new().prefix(PREFIX).permissions(Permissions::from_mode(0o777)).tempdir_in(parent)?;
    let path = path.keep();
    let folder = File::open(&path)?;
    folder.lock()?;
    path.metadata().map(|_| (path, folder))
}

/// What cannot be removed now is left to a later sweep.
fn remove(path: &Path, with_empty_parent: bool) {
    // A file that was being created at this moment fails the first try.
    let _ = fs::remove_dir_all(path).or_else(|_| fs::remove_dir_all(path));
    if let Some(parent) = path.parent().filter(|_| with_empty_parent) {
        let _ = fs::remove_dir(parent);
    }
}

fn sweep(parent: &Path) {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| TempFolder::is_name_of_one(&entry.file_name())) {
        if entry.metadata().is_ok_and(|metadata| metadata.is_dir())
            && let Ok(folder) = File::open(entry.path())
            && folder.try_lock().is_ok()
        {
            remove(&entry.path(), false);
        }
    }
}
