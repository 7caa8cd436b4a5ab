//! Makes sure that the next write to a file changes its stamp, so that the stamp can stand for its bytes.
//!
//! A write through `mmap` moves a file's times only when it is the first to touch a clean page. Writing the file to
//! its disk makes every page clean again. That works only on file systems that have a disk of their own.

use crate::stamp::Stamp;
use rustix::fs::SeekFrom;
use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::SystemTime;

/// ext4, XFS, Btrfs and F2FS. Of the others, tmpfs misses writes through `mmap`, squashfs and FAT have no real change
/// time, and overlay, FUSE and network file systems report what something else tells them.
const TRUSTED: [u32; 4] = [0xef53, 0x5846_5342, 0x9123_683e, 0xf2f5_2010];
/// A file system in an image file can be rewritten between two mounts, times and all.
const LOOP_DEVICES: u32 = 7;
/// Each sync waits for the disk. One of the whole file system waits once, but also for what others have written.
const SYNCED_ONE_BY_ONE: usize = 16;
/// One `write` call to a smaller file is over within the ticks that [`Stamp::is_older_than`] allows for.
const LARGE: u64 = 1 << 20;

/// Device and inode numbers mean nothing on another machine, or after a restart.
pub(crate) static BOOT: LazyLock<Option<Vec<u8>>> =
    LazyLock::new(|| std::fs::read("/proc/sys/kernel/random/boot_id").ok());

/// By device.
static SYNCED: Mutex<BTreeMap<u64, Synced>> = Mutex::new(BTreeMap::new());

#[derive(Default)]
struct Synced {
    /// When the last sync of the whole file system began.
    whole: Option<SystemTime>,
    /// The files that were synced since then.
    files: Vec<Stamp>,
}

/// Whether any change to the file after this call is sure to change `stamp`.
pub(crate) fn settle(path: &Path, stamp: &Stamp) -> bool {
    BOOT.is_some()
        && stamp.is_older_than(SystemTime::now())
        && rustix::fs::major(stamp.device) != LOOP_DEVICES
        && rustix::fs::statfs(path).is_ok_and(|found| TRUSTED.contains(&(found.f_type as u32)))
        && clean_pages(path, stamp).is_ok()
        && (stamp.size < LARGE || wait_for_writer(path).is_ok())
}

fn clean_pages(path: &Path, stamp: &Stamp) -> io::Result<()> {
    let mut devices = SYNCED.lock().unwrap_or_else(PoisonError::into_inner);
    let synced = devices.entry(stamp.device).or_default();
    // A page that became dirty after a sync would have given the file a later time.
    if synced.whole.is_some_and(|began| stamp.is_older_than(began)) || synced.files.contains(stamp) {
        return Ok(());
    }
    let (began, file) = (SystemTime::now(), File::open(path)?);
    if Stamp::from(&file.metadata()?).to_bytes() != stamp.to_bytes() {
        return Err(io::Error::other("it has changed"));
    }
    if synced.files.len() < SYNCED_ONE_BY_ONE {
        file.sync_data()?;
        synced.files.push(stamp.clone());
    } else {
        rustix::fs::syncfs(file)?;
        *synced = Synced { whole: Some(began), files: Vec::new() };
    }
    Ok(())
}

/// A `write` call sets the time first and copies afterwards. It holds the lock that a search for holes waits for.
fn wait_for_writer(path: &Path) -> io::Result<u64> {
    Ok(rustix::fs::seek(File::open(path)?, SeekFrom::Hole(0))?)
}
