//! What changes when a file on the host is written or replaced.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

/// Two writes this close may get the same time: a few ticks of the kernel's clock, or of a coarse file system's.
const FINE_TICKS: Duration = Duration::from_millis(100);
const COARSE_TICKS: Duration = Duration::from_secs(3);

/// Seconds and nanoseconds.
type Time = (i64, i64);

#[derive(Clone)]
pub(crate) struct Stamp {
    pub(crate) size: u64,
    device: u64,
    inode: u64,
    modified: Time,
    /// No program can set this one back.
    changed: Time,
    /// Set where a new change time counts as a write, unless the number of hard links explains it.
    links: Option<u64>,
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
        Self { links: Some(file.nlink()), ..file.into() }
    }

    pub(crate) fn still_holds(&self, file: &Metadata) -> bool {
        let now = Self::from(file);
        let is_touched = self.links == Some(file.nlink()) && self.changed != now.changed;
        !is_touched && (self.size, self.inode, self.modified) == (now.size, now.inode, now.modified)
    }

    /// Whether any write after `now` is sure to change the stamp.
    pub(crate) fn is_settled(&self, now: SystemTime) -> bool {
        let (seconds, nanoseconds) = self.changed;
        let margin = if nanoseconds == 0 { COARSE_TICKS } else { FINE_TICKS };
        // File systems that keep no such time report zero.
        seconds > 0
            && now
                .duration_since(SystemTime::UNIX_EPOCH)
                .is_ok_and(|now| Duration::new(seconds as u64, nanoseconds as u32) + margin < now)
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
    fn a_stamp_is_trusted_only_once_the_clock_has_moved_on() {
        let is_settled = |changed, milliseconds| {
            let stamp = Stamp { size: 0, device: 0, inode: 0, modified: (0, 0), changed, links: None };
            stamp.is_settled(SystemTime::UNIX_EPOCH + Duration::from_millis(milliseconds))
        };
        assert_eq!([9_000, 10_050, 10_200].map(|now| is_settled((10, 1), now)), [false, false, true]);
        assert_eq!([12_000, 13_500].map(|now| is_settled((10, 0), now)), [false, true]);
        assert!(!is_settled((0, 0), 99_000));
    }
}
