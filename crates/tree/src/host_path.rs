//! Where a file is on the host. The files of one folder share its path, and are opened without walking that again.

use rustix::fd::OwnedFd;
use rustix::fs::{Mode, OFlags};
use std::borrow::Cow;
use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

const FILES_WORTH_HOLDING: usize = 64;
const MAX_HELD: usize = 64;

static HELD: AtomicUsize = AtomicUsize::new(0);

/// A folder on the host.
pub struct HostFolder {
    path: PathBuf,
    held: Option<OwnedFd>,
}

impl HostFolder {
    /// It is held open if it has enough `files` for that to pay, and few others are.
    pub fn new(path: PathBuf, files: usize) -> Arc<Self> {
        let is_worth_it = files >= FILES_WORTH_HOLDING && HELD.load(Ordering::Relaxed) < MAX_HELD;
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let held = is_worth_it.then(|| rustix::fs::open(&path, flags, Mode::empty()).ok()).flatten();
        HELD.fetch_add(held.is_some().into(), Ordering::Relaxed);
        Arc::new(Self { path, held })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for HostFolder {
    fn drop(&mut self) {
        HELD.fetch_sub(self.held.is_some().into(), Ordering::Relaxed);
    }
}

#[derive(Clone)]
pub struct HostPath {
    folder: Option<Arc<HostFolder>>,
    /// The whole path, if there is no folder.
    name: Box<Path>,
}

impl HostPath {
    pub fn within(folder: &Arc<HostFolder>, name: &OsStr) -> Self {
        Self { folder: Some(folder.clone()), name: Path::new(name).into() }
    }

    pub fn whole(&self) -> Cow<'_, Path> {
        self.folder.as_ref().map_or(Cow::Borrowed(&*self.name), |folder| folder.path.join(&self.name).into())
    }

    pub(crate) fn open(&self) -> io::Result<File> {
        let Some(held) = self.folder.as_ref().and_then(|folder| folder.held.as_ref()) else {
            return File::open(self.whole());
        };
        Ok(rustix::fs::openat(held, &*self.name, OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty())?.into())
    }
}

impl From<PathBuf> for HostPath {
    fn from(path: PathBuf) -> Self {
        Self { folder: None, name: path.into() }
    }
}
