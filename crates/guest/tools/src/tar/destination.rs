//! The file of `tar -cf FILE`, which replaces an earlier archive only when it is whole.

use alloc::vec;
use rustix::fd::{AsFd, BorrowedFd};
use rustix::fs::{self, Gid, Mode, OFlags, Stat, Uid, XattrFlags};
use rustix::io::{Errno, Result};
use scratchkit_bare::files::{self, Identity};
use scratchkit_bare::report::{Context, Outcome};
use scratchkit_bare::staged::{Staged, check_writable, forbids_rename, replaceable_entry};
use scratchkit_bare::{path, sync};

const ACL: &str = "system.posix_acl_access";
/// The kernel's limit for the value of an extended attribute.
const MAX_ACL: usize = 64 << 10;

/// Writes the archive, given the file that it replaces. It may change the working folder.
type Pack<'a> = &'a dyn Fn(BorrowedFd<'_>, Option<Identity>) -> Outcome;

pub(super) fn write(name: &[u8], pack: Pack<'_>) -> Outcome {
    let old = match files::status(name, true) {
        Err(Errno::NOENT) if !matches!(name, [] | [.., b'/']) => None,
        Ok(old) if files::kind(&old).is_file() => {
            Some(check_writable(name).map(|()| old).context("cannot open", name)?)
        }
        _ => return write_in_place(name, pack),
    };
    let Some(entry) = replaceable_entry(name) else { return write_in_place(name, pack) };
    let folder = files::open(path::folder(&entry), OFlags::PATH, 0).context("cannot open", name)?;
    let mode = if old.is_some() { 0o600 } else { 0o666 };
    let mut archive = match Staged::create(folder.as_fd(), path::name(&entry), mode) {
        Err(errno) if forbids_rename(errno) => return write_in_place(name, pack),
        archive => archive.context("cannot open", name)?,
    };
    let mut acl = vec![0; MAX_ACL];
    let acl = fs::getxattr(name, ACL, &mut acl[..]).ok().map(|length| &acl[..length]);
    let publish = |archive: &mut Staged<'_>| {
        old.as_ref().map_or(Ok(()), |old| inherit(archive.file.as_fd(), old, acl))?;
        archive.publish(true)
    };

    pack(archive.file.as_fd(), old.as_ref().map(files::identity))?;
    sync::file(archive.file.as_fd()).context("cannot write", name)?;
    let mut published = publish(&mut archive);
    if let Some(second) = archive.substitute(published, mode) {
        let mut second = second.context("cannot write", name)?;
        archive
            .copy_to(second.file.as_fd())
            .and_then(|()| sync::file(second.file.as_fd()))
            .context("cannot write", name)?;
        published = publish(&mut second);
    }
    match published {
        // Such as another user's file in a sticky folder.
        Err(errno) if old.is_some() && forbids_rename(errno) => {
            fs::openat(&folder, path::name(&entry), OFlags::WRONLY | OFlags::TRUNC, Mode::empty())
                .and_then(|file| archive.copy_to(file.as_fd()).and_then(|()| sync::file(file.as_fd())))
        }
        published => published,
    }
    .context("cannot write", name)
}

/// For what no rename can replace: a device, a pipe, a mounted file, or a file in a folder that we may not write.
fn write_in_place(name: &[u8], pack: Pack<'_>) -> Outcome {
    let file =
        files::open(name, OFlags::WRONLY | OFlags::CREATE | OFlags::TRUNC, 0o666).context("cannot open", name)?;
    pack(file.as_fd(), None)?;
    sync::file(file.as_fd()).context("cannot write", name)
}

/// Lets those read the new archive who could read the old one. Only root can give a file to another user.
fn inherit(file: BorrowedFd<'_>, old: &Stat, acl: Option<&[u8]>) -> Result<()> {
    let _ = fs::fchown(file, None, Some(Gid::from_raw(old.st_gid)));
    match acl {
        Some(acl) => fs::fsetxattr(file, ACL, acl, XattrFlags::empty())?,
        // The folder's default may have given it one.
        None => _ = fs::fremovexattr(file, ACL),
    }
    // Some network volumes refuse every chmod.
    if fs::fstat(file)?.st_mode & 0o777 != old.st_mode & 0o777 {
        fs::fchmod(file, Mode::from_raw_mode(old.st_mode & 0o777))?;
    }
    let _ = fs::fchown(file, Some(Uid::from_raw(old.st_uid)), None);
    Ok(())
}
