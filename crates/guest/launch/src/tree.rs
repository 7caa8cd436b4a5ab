//! Whole trees of files. All work is relative to open folders, so no symlink is ever followed.

use rustix::fd::{AsFd, BorrowedFd, OwnedFd};
use rustix::fs::{self, AtFlags, CWD, Dir, Gid, Mode, OFlags, Uid};
use rustix::io::{Errno, Result};
use scratchkit_bare::files::{kind, names_in};
use scratchkit_syntax::settings::Ids;

const MAX_DEPTH: u32 = 256;

/// Is given an entry's folder and name, and its status.
type Visitor<'a> = &'a dyn Fn(BorrowedFd<'_>, &[u8], &fs::Stat) -> Result<()>;

/// Gives all that is in the folder, and belongs to another user, to `owner`.
pub(crate) fn hand_over(folder: &OwnedFd, (uid, gid): Ids) -> Result<()> {
    visit(folder.as_fd(), b".", MAX_DEPTH, &|parent, name, stat| {
        if stat.st_uid == uid {
            return Ok(());
        }
        match fs::chownat(parent, name, Some(Uid::from_raw(uid)), Some(Gid::from_raw(gid)), AtFlags::SYMLINK_NOFOLLOW) {
            // A file of settings may be mounted into the folder.
            Err(Errno::ROFS) => Ok(()),
            result => result,
        }
    })
}

/// Visits `path` and all below it. It is no error if nothing is there.
pub(crate) fn walk(path: &[u8], visitor: Visitor<'_>) -> Result<()> {
    visit(CWD, path, MAX_DEPTH, visitor)
}

pub(crate) fn remove(path: &[u8]) -> Result<()> {
    walk(path, &|parent, name, stat| {
        fs::unlinkat(parent, name, if kind(stat).is_dir() { AtFlags::REMOVEDIR } else { AtFlags::empty() })
    })
}

/// A folder is visited after its contents.
fn visit(parent: BorrowedFd<'_>, name: &[u8], depth_left: u32, visitor: Visitor<'_>) -> Result<()> {
    let stat = match fs::statat(parent, name, AtFlags::SYMLINK_NOFOLLOW) {
        Err(Errno::NOENT) => return Ok(()),
        stat => stat?,
    };
    if kind(&stat).is_dir() {
        let depth_left = depth_left.checked_sub(1).ok_or(Errno::NAMETOOLONG)?;
        let folder = fs::openat(parent, name, OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())?;
        for inner in names_in(Dir::read_from(&folder)?)? {
            visit(folder.as_fd(), &inner, depth_left, visitor)?;
        }
    }
    visitor(parent, name, &stat)
}
