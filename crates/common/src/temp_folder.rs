//! Private temporary folders that never pile up: an interrupted process removes its own, and the next one those of a killed one.

use crate::memo::lock;
use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

const PREFIX: &str = ".scratchkit-staging-";

/// What is in one may come from a file that only its owner can read.
const PRIVATE: u32 = 0o700;

/// Each folder of this process, and how many of the folders above it were made for it.
static LIVE: Mutex<Vec<(PathBuf, usize)>> = Mutex::new(Vec::new());

pub struct TempFolder {
    path: PathBuf,
    /// Locked while this process lives, so that others can tell the folder from one that a killed process left.
    in_use: File,
}

impl TempFolder {
    /// A `parent` that is made for it goes with it, unless something else has been put there.
    pub fn new_in(parent: &Path) -> io::Result<Self> {
        sweep(parent);
        let mut live = lock(&LIVE);
        let made_parents = parent.ancestors().take_while(|it| !it.exists() && it.file_name().is_some()).count();
        // Until the lock is taken, another process may remove the folder or its parent.
        let mut attempt = create(parent);
        for _ in 0..100 {
            if !attempt.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
                break;
            }
            attempt = create(parent);
        }
        let (path, in_use) = attempt?;
        live.push((path.clone(), made_parents));
        Ok(Self { path, in_use })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// While a process has this open, no other takes the folder for abandoned.
    pub fn share_lock(&self) -> io::Result<File> {
        self.in_use.try_clone()
    }

    pub fn is_name_of_one(name: &OsStr) -> bool {
        name.as_encoded_bytes().starts_with(PREFIX.as_bytes())
    }

    /// Removes every folder of this process, which must then end: a thread that makes or drops one waits for ever.
    pub fn abandon_all() {
        let live = lock(&LIVE);
        for (path, made_parents) in live.iter().rev() {
            // All at once first, so that a thread which is still committing cannot take what is left for the whole.
            let doomed = path.with_extension("doomed");
            if fs::rename(path, &doomed).is_ok() {
                remove(&doomed, *made_parents);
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
    let path =
        tempfile::Builder::new().prefix(PREFIX).permissions(Permissions::from_mode(PRIVATE)).tempdir_in(parent)?;
    let path = path.keep();
    let folder = File::open(&path)?;
    folder.lock()?;
    path.metadata().map(|_| (path, folder))
}

/// What cannot be removed now is left to a later sweep.
fn remove(path: &Path, empty_parents: usize) {
    // A read-only folder fails the first try, and so does a file that is being created at this moment.
    if fs::remove_dir_all(path).is_err() {
        make_writable(path);
        let _ = fs::remove_dir_all(path);
    }
    let _ = path.ancestors().skip(1).take(empty_parents).try_for_each(fs::remove_dir);
}

/// It follows no symlink, and nobody else can put one into a private folder.
fn make_writable(top: &Path) {
    let mut folders = vec![top.to_owned()];
    while let Some(folder) = folders.pop() {
        let _ = fs::set_permissions(&folder, Permissions::from_mode(PRIVATE));
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        folders.extend(entries.filter(|it| it.file_type().is_ok_and(|kind| kind.is_dir())).map(|it| it.path()));
    }
}

/// Removes the folders that killed processes of the same user left.
fn sweep(parent: &Path) {
    let user = rustix::process::geteuid().as_raw();
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| TempFolder::is_name_of_one(&entry.file_name())) {
        if entry.metadata().is_ok_and(|metadata| metadata.is_dir() && metadata.uid() == user)
            && let Ok(folder) = File::open(entry.path())
            && folder.try_lock().is_ok()
        {
            remove(&entry.path(), 0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_private_and_takes_along_the_folders_that_were_made_for_it() {
        let top = tempfile::tempdir().unwrap();
        let folder = TempFolder::new_in(&top.path().join("a/b")).unwrap();
        assert_eq!(folder.path().metadata().unwrap().mode() & 0o777, 0o700);
        drop(folder);
        assert_eq!(fs::read_dir(top.path()).unwrap().count(), 0);
    }
}
