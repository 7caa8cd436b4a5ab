//! Getting contents onto the disk. Without it, a crash can leave a file's name with zeros behind it.

use crate::staged::Staged;
use rustix::fd::{AsFd, BorrowedFd, OwnedFd};
use rustix::fs;
use rustix::io::{Errno, Result};

/// ext4, overlay, XFS, Btrfs, F2FS and ZFS, as values of `statfs.f_type`. Others may fail a write only at its sync.
const LOCAL: [u32; 6] = [0xef53, 0x794c_7630, 0x5846_5342, 0x9123_683e, 0xf2f5_2010, 0x2fc1_2fc1];
/// Up to this many files, syncing each is cheaper than waiting for all that anyone has written to the file system.
const FEW: u32 = 32;
/// From this size on, a sync adds little to the time of writing.
const LARGE: i64 = 1 << 20;

/// Waits until the disk has the contents. This is also where a network volume reports a failed write.
pub fn file(file: BorrowedFd<'_>) -> Result<()> {
    if fs::fstat(file)?.st_size == 0 {
        return Ok(());
    }
    match fs::fdatasync(file) {
        Err(Errno::INVAL | Errno::NOSYS | Errno::OPNOTSUPP) => Ok(()),
        result => result,
    }
}

/// Syncs the files of a tree. One sync takes as long as writing a hundred small files, so those share one at the end,
/// if they replace nothing.
#[derive(Default)]
pub struct Batch {
    synced: u32,
    /// A device with files that wait, and a folder on it.
    waiting: Option<(u64, OwnedFd)>,
}

impl Batch {
    /// To be called before the file is published.
    pub fn add(&mut self, staged: &Staged<'_>) -> Result<()> {
        let stat = fs::fstat(&staged.file)?;
        if self.synced >= FEW && stat.st_size < LARGE && staged.replaces_nothing() {
            if self.waiting.is_none() && LOCAL.contains(&(fs::fstatfs(&staged.file)?.f_type as u32)) {
                self.waiting = staged.open_folder().ok().map(|folder| (stat.st_dev, folder));
            }
            if self.waiting.as_ref().is_some_and(|(device, _)| *device == stat.st_dev) {
                return Ok(());
            }
        }
        self.synced = self.synced.saturating_add(1);
        file(staged.file.as_fd())
    }

    pub fn finish(&mut self) -> Result<()> {
        self.waiting.take().map_or(Ok(()), |(_, folder)| fs::syncfs(folder))
    }
}
