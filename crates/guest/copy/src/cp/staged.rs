//! A file that is written out of sight, and gets its name only when it is whole.

use crate::files::{create_beside, open};
use alloc::vec::Vec;
use rustix::fd::{AsRawFd, OwnedFd};
use rustix::fs::{self, AtFlags, CWD, OFlags, RenameFlags};
use rustix::io::{Errno, Result};
use scratchkit_bare::{path, text};

pub struct Staged {
    pub file: OwnedFd,
    /// Without a name, nothing is left behind when the process is killed.
    temporary: Option<Vec<u8>>,
}

impl Staged {
    /// Creates the file in the folder of `destination`, with no name if the file system can.
    pub fn create(destination: &[u8], mode: u32) -> Result<Self> {
        match open(path::folder(destination), OFlags::TMPFILE | OFlags::RDWR, mode) {
            Ok(file) => Ok(Self { file, temporary: None }),
            Err(_) => Self::create_named(destination, mode),
        }
    }

    pub fn create_named(destination: &[u8], mode: u32) -> Result<Self> {
        let mut file = Err(Errno::EXIST);
        let temporary = create_beside(destination, &mut |name| {
            file = Ok(open(name, OFlags::CREATE | OFlags::EXCL | OFlags::RDWR, mode)?);
            Ok(())
        })?;
        Ok(Self { file: file?, temporary: Some(temporary) })
    }

    pub fn is_nameless(&self) -> bool {
        self.temporary.is_none()
    }

    /// Gives the file its name. Without `replace`, a name that is taken gives `EEXIST`.
    pub fn publish(&mut self, destination: &[u8], replace: bool) -> Result<()> {
        if self.is_nameless() {
            match self.link(destination) {
                Err(Errno::EXIST) if replace => {}
                result => return result,
            }
            self.temporary = Some(create_beside(destination, &mut |name| self.link(name))?);
        }
        let temporary = self.temporary.as_deref().unwrap_or_default();
        if !replace {
            match fs::renameat_with(CWD, temporary, CWD, destination, RenameFlags::NOREPLACE) {
                // NFS lacks the flag.
                Err(Errno::INVAL | Errno::NOSYS) => fs::rename(temporary, destination)?,
                result => result?,
            }
        } else {
            fs::rename(temporary, destination)?;
        }
        self.temporary = None;
        Ok(())
    }

    fn link(&self, name: &[u8]) -> Result<()> {
        match fs::linkat(&self.file, c"", CWD, name, AtFlags::EMPTY_PATH) {
            // Before Linux 6.10, that takes a capability.
            Err(Errno::NOENT) => {
                let by_number = text!("/proc/self/fd/", self.file.as_raw_fd().unsigned_abs());
                fs::linkat(CWD, &by_number[..], CWD, name, AtFlags::SYMLINK_FOLLOW)
            }
            result => result,
        }
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        if let Some(temporary) = &self.temporary {
            // The failure that led here is the one to report.
            let _ = fs::unlink(&temporary[..]);
        }
    }
}
