//! Makes sure that the next write to a file changes its stamp, so that the stamp can stand for its bytes.
//!
//! A write through `mmap` moves a file's times only when it is the first to touch a clean page. Writing the file to
//! its disk makes every page clean again. That works only on file systems that have a disk of their own.

use crate::HostPath;
use crate::stamp::Stamp;
use rustix::fs::SeekFrom;
use std::collections::BTreeMap;
use std::io;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

/// ext4, XFS, Btrfs and F2FS. Of the others, tmpfs misses writes through `mmap`, squashfs and FAT have no real change
/// time, and overlay, FUSE and network file systems report what something else tells them.
const TRUSTED: [u32; 4] = [0xef53, 0x5846_5342, 0x9123_683e, 0xf2f5_2010];
/// A file system in an image file can be rewritten between two mounts, times and all.
const LOOP_DEVICES: u32 = 7;
/// Each sync waits for the disk. One of the whole file system waits once, but also for what others have written.
const SYNCED_ONE_BY_ONE: usize = 16;
/// One `write` call to a smaller file is over within the ticks that [`Stamp::is_older_than`] allows for.
const LARGE: u64 = 1 << 20;
/// A device's number may later be another file system's, so its type is asked again after this time.
const TYPE_HOLDS_FOR: Duration = Duration::from_millis(100);

/// Device and inode numbers mean nothing on another machine, or after a restart.
pub(crate) static BOOT: LazyLock<Option<Vec<u8>>> =
    LazyLock::new(|| std::fs::read("/proc/sys/kernel/random/boot_id").ok());

/// By device.
static SYNCED: Mutex<BTreeMap<u64, Synced>> = Mutex::new(BTreeMap::new());

#[derive(Default)]
struct Synced {
    /// When its type was last asked, and whether that is among [`TRUSTED`].
    trust: Option<(SystemTime, bool)>,
    /// When the last sync of the whole file system began.
    whole: Option<SystemTime>,
    /// The files that were synced since then.
    files: Vec<Stamp>,
}

/// Whether any change to the file after this call is sure to change `stamp`.
pub(crate) fn settle(path: &HostPath, stamp: &Stamp) -> bool {
    let now = SystemTime::now();
    BOOT.is_some()
        && stamp.is_older_than(now)
        && rustix::fs::major(stamp.device) != LOOP_DEVICES
        && clean_pages(path, stamp, now).unwrap_or(false)
        && (stamp.size < LARGE || wait_for_writer(path).is_ok())
}

/// Returns false where the file system cannot, or the file has changed.
fn clean_pages(path: &HostPath, stamp: &Stamp, now: SystemTime) -> io::Result<bool> {
    let mut devices = SYNCED.lock().unwrap_or_else(PoisonError::into_inner);
    let synced = devices.entry(stamp.device).or_default();
    let is_trusted = match synced.trust.filter(|(asked, _)| now < *asked + TYPE_HOLDS_FOR) {
        Some((_, is_trusted)) => is_trusted,
        None => synced.trust.insert((now, TRUSTED.contains(&(rustix::fs::statfs(&*path.whole())?.f_type as u32)))).1,
    };
    if !is_trusted {
        return Ok(false);
    }
    // A page that became dirty after a sync would have given the file a later time.
    if synced.whole.is_some_and(|began| stamp.is_older_than(began)) || synced.files.contains(stamp) {
        return Ok(true);
    }
    let (began, file) = (SystemTime::now(), path.open()?);
    if Stamp::from(&file.metadata()?).to_bytes() != stamp.to_bytes() {
        return Ok(false);
    }
    if synced.files.len() < SYNCED_ONE_BY_ONE {
        file.sync_data()?;
        synced.files.push(stamp.clone());
    } else {
        rustix::fs::syncfs(file)?;
        (synced.whole, synced.files) = (Some(began), Vec::new());
    }
    Ok(true)
}

/// A `write` call sets the time first and copies afterwards. It holds the lock that a search for holes waits for.
fn wait_for_writer(path: &HostPath) -> io::Result<u64> {
    Ok(rustix::fs::seek(path.open()?, SeekFrom::Hole(0))?)
}
