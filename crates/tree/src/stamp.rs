//! What changes when a file on the host is written or replaced.

use std::fs::Metadata;
use std::num::NonZeroU64;
use std::os::unix::fs::MetadataExt;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

/// Two writes this close may get the same time, because the kernel's clock for files moves in ticks.
const A_FEW_TICKS: Duration = Duration::from_millis(100);
const COARSEST_TICK: Duration = Duration::from_secs(3);

static ROOT_DEVICE: LazyLock<Option<u64>> = LazyLock::new(|| std::fs::metadata("/").ok().map(|root| root.dev()));

/// Seconds and nanoseconds.
type Time = (i64, i64);

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub(crate) size: u64,
    pub(crate) device: u64,
    inode: u64,
    pub(crate) modified: Time,
    /// No program can set this one back.
    changed: Time,
    /// Set where a new change time counts as a write, unless the number of hard links explains it.
    links: Option<NonZeroU64>,
}

impl From<&Metadata> for Stamp {
    fn from(file: &Metadata) -> Self {
        let (modified, changed) = ((file.mtime(), file.mtime_nsec()), (file.ctime(), file.ctime_nsec()));
        Self { size: file.len(), device: file.dev(), inode: file.ino(), modified, changed, links: None }
    }
}

impl Stamp {
    /// It also notices a write whose modification time was set back.
    pub(crate) fn strict(file: &Metadata) -> Self {
        Self { links: NonZeroU64::new(file.nlink()), ..file.into() }
    }

    pub(crate) fn still_holds(&self, file: &Metadata) -> bool {
        let now = Self::from(file);
        let is_touched = self.links.is_some_and(|links| links.get() == file.nlink()) && self.changed != now.changed;
        !is_touched && (self.size, self.inode, self.modified) == (now.size, now.inode, now.modified)
    }

    /// Whether a write at `time` or later would get another change time.
    pub(crate) fn is_older_than(&self, time: SystemTime) -> bool {
        let (seconds, nanoseconds) = self.changed;
        // A time in whole seconds comes from a coarse file system, or was set by the tool that made the file system. Only
        // the root, as a virtual machine's disk, is sure not to be made again with the same times while we run.
        let margin = if nanoseconds > 0 { A_FEW_TICKS } else { COARSEST_TICK };
        seconds > 0
            && (nanoseconds > 0 || *ROOT_DEVICE == Some(self.device))
            && time
                .duration_since(SystemTime::UNIX_EPOCH)
                .is_ok_and(|time| Duration::new(seconds as u64, nanoseconds as u32) + margin < time)
    }

    pub(crate) fn to_bytes(&self) -> [u8; 56] {
        let Self { size, device, inode, modified, changed, .. } = *self;
        let numbers = [size as i64, device as i64, inode as i64, modified.0, modified.1, changed.0, changed.1];
        numbers.map(i64::to_le_bytes).as_flattened().try_into().expect("seven numbers")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stamp_is_trusted_only_if_it_is_fine_and_the_clock_has_moved_on() {
        let is_older = |changed, milliseconds| {
            let stamp = Stamp { size: 0, device: 0, inode: 0, modified: (0, 0), changed, links: None };
            stamp.is_older_than(SystemTime::UNIX_EPOCH + Duration::from_millis(milliseconds))
        };
        assert_eq!([9_000, 10_050, 10_200].map(|now| is_older((10, 1), now)), [false, false, true]);
        assert_eq!([(10, 0), (0, 0)].map(|changed| is_older(changed, 99_000)), [false, false]);

        let device = ROOT_DEVICE.unwrap();
        let on_root = Stamp { size: 0, device, inode: 0, modified: (0, 0), changed: (10, 0), links: None };
        let after = |seconds| on_root.is_older_than(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds));
        assert_eq!([12, 14].map(after), [false, true]);
    }
}
