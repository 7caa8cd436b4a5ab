//! Modes, owners, times and extended attributes.

use super::settings::Settings;
use crate::files::{kind, status};
use crate::report::{Context, Outcome};
use alloc::vec::Vec;
use core::mem::MaybeUninit;
use rustix::fd::BorrowedFd;
use rustix::fs::{self, AtFlags, CWD, Gid, Mode, Stat, Timespec, Timestamps, Uid, XattrFlags};
use rustix::io::{Errno, Result};

const SET_IDS: u32 = 0o6000;
/// The kernel's limit for a value, and for a list of names.
const LARGEST_XATTR: usize = 64 << 10;
const ACL_PREFIX: &[u8] = b"system.posix_acl_";
const ACCESS_ACL: &[u8] = b"system.posix_acl_access";
const DEFAULT_ACL: &[u8] = b"system.posix_acl_default";

/// A file to be copied, or one to be replaced.
#[derive(Clone, Copy)]
pub struct Original<'a> {
    pub path: &'a [u8],
    pub stat: &'a Stat,
}

/// A file whose attributes are set. A path is never followed.
#[derive(Clone, Copy)]
pub enum Node<'a> {
    Open(BorrowedFd<'a>),
    At(&'a [u8]),
}

/// Gives a new file what `old` would have kept if it had been written in place.
pub fn inherit(settings: &Settings<'_>, node: Node<'_>, old: Original<'_>, name: &[u8]) -> Outcome {
    // Writing to a file drops its capabilities, and voids its signatures.
    let survives =
        |name: &[u8]| !name.starts_with(ACL_PREFIX) && (!name.starts_with(b"security.") || name == b"security.selinux");
    let _ = node.copy_xattrs(old, &survives);
    if settings.preserve.mode {
        if !settings.preserve.ownership {
            let _ = node.take_owner(old.stat);
        }
        return Ok(());
    }
    node.copy_acl(old, ACCESS_ACL).context("preserving permissions for", name)?;
    let mode = old.stat.st_mode & 0o7777;
    node.set_mode(mode & !SET_IDS).context("preserving permissions for", name)?;
    // Only root's writes leave set-ID bits alone.
    if !settings.preserve.ownership && node.take_owner(old.stat).is_ok() && settings.user == 0 {
        node.set_mode(mode).context("preserving permissions for", name)?;
    }
    Ok(())
}

/// Applies `--preserve` and `--mode`. One failure does not stop the rest.
pub fn apply(settings: &Settings<'_>, node: Node<'_>, source: Original<'_>, name: &[u8]) -> Outcome {
    let keep = &settings.preserve;
    if !(keep.mode || keep.ownership || keep.timestamps || keep.xattr || settings.mode.is_some()) {
        return Ok(());
    }
    let current = node.stat().context("cannot stat", name)?;
    let is_symlink = kind(&current).is_symlink();
    let mut mode = if keep.mode { source.stat } else { &current }.st_mode & 0o7777;
    let mut outcome = Ok(());
    if keep.timestamps {
        outcome = node.set_times(source.stat).context("preserving times for", name);
    }
    if keep.ownership
        && let Err(errno) = node.take_owner(source.stat)
    {
        mode &= 0o777;
        // As in GNU, only root is expected to be able to give files away.
        if settings.user == 0 || !matches!(errno, Errno::PERM | Errno::INVAL | Errno::ACCESS) {
            outcome = outcome.and(Err(errno).context("failed to preserve ownership for", name));
        }
    }
    if keep.xattr {
        if current.st_mode & 0o200 == 0 {
            // Setting an attribute takes write permission; the mode is put right below.
            let _ = node.set_mode(current.st_mode & 0o777 | 0o200);
        }
        let portable =
            |name: &[u8]| !name.starts_with(b"system.") && !matches!(name, b"security.selinux" | b"security.evm");
        let copied = node.copy_xattrs(source, &portable);
        if keep.xattr_required {
            outcome = outcome.and(copied.context("preserving extended attributes for", name));
        }
    }
    if is_symlink {
        return outcome;
    }
    if keep.mode {
        let acls = if kind(&current).is_dir() { &[ACCESS_ACL, DEFAULT_ACL][..] } else { &[ACCESS_ACL] };
        let copied = acls.iter().try_for_each(|acl| node.copy_acl(source, acl));
        outcome = outcome.and(copied.context("preserving permissions for", name));
    }
    if let Some(change) = settings.mode.filter(|_| kind(&current).is_file()) {
        mode = change.apply(mode, false, settings.umask);
    }
    outcome.and(node.set_mode(mode).context("setting permissions for", name))
}

impl Node<'_> {
    fn stat(self) -> Result<Stat> {
        match self {
            Self::Open(file) => fs::fstat(file),
            Self::At(path) => status(path, false),
        }
    }

    /// Makes no call that is not needed, because some network volumes refuse every chmod and chown.
    pub fn set_mode(self, mode: u32) -> Result<()> {
        match self {
            _ if self.stat()?.st_mode & 0o7777 == mode => Ok(()),
            Self::Open(file) => fs::fchmod(file, Mode::from_raw_mode(mode)),
            Self::At(path) => fs::chmod(path, Mode::from_raw_mode(mode)),
        }
    }

    /// If the owner cannot be set, the group still may be.
    fn take_owner(self, from: &Stat) -> Result<()> {
        let current = self.stat()?;
        if (current.st_uid, current.st_gid) == (from.st_uid, from.st_gid) {
            return Ok(());
        }
        let group = Some(Gid::from_raw(from.st_gid));
        let change = |owner| match self {
            Self::Open(file) => fs::fchown(file, owner, group),
            Self::At(path) => fs::chownat(CWD, path, owner, group, AtFlags::SYMLINK_NOFOLLOW),
        };
        change(Some(Uid::from_raw(from.st_uid))).inspect_err(|_| _ = change(None))
    }

    fn set_times(self, from: &Stat) -> Result<()> {
        let times = Timestamps {
            last_access: Timespec { tv_sec: from.st_atime, tv_nsec: from.st_atime_nsec as _ },
            last_modification: Timespec { tv_sec: from.st_mtime, tv_nsec: from.st_mtime_nsec as _ },
        };
        match self {
            Self::Open(file) => fs::futimens(file, &times),
            Self::At(path) => fs::utimensat(CWD, path, &times, AtFlags::SYMLINK_NOFOLLOW),
        }
    }

    fn set_xattr(self, name: &[u8], value: &[u8]) -> Result<()> {
        match self {
            Self::Open(file) => fs::fsetxattr(file, name, value, XattrFlags::empty()),
            Self::At(path) => fs::lsetxattr(path, name, value, XattrFlags::empty()),
        }
    }

    fn copy_xattrs(self, from: Original<'_>, wanted: &dyn Fn(&[u8]) -> bool) -> Result<()> {
        let names = match from.xattr_names() {
            Err(Errno::OPNOTSUPP) => return Ok(()),
            names => names?,
        };
        let mut result = Ok(());
        for name in names.split(|byte| *byte == 0).filter(|name| !name.is_empty() && wanted(name)) {
            result = result.and(from.xattr(name).and_then(|value| self.set_xattr(name, &value)));
        }
        result
    }

    fn copy_acl(self, from: Original<'_>, acl: &[u8]) -> Result<()> {
        if let Ok(value) = from.xattr(acl) {
            return self.set_xattr(acl, &value);
        }
        // The folder's default may have given the new file one. Mostly there is none to remove.
        let _ = match self {
            Self::Open(file) => fs::fremovexattr(file, acl),
            Self::At(path) => fs::lremovexattr(path, acl),
        };
        Ok(())
    }
}

impl Original<'_> {
    // Not inlined, to keep the large buffers out of the frames of the recursive walk.
    #[inline(never)]
    fn xattr_names(self) -> Result<Vec<u8>> {
        let mut room = [MaybeUninit::uninit(); LARGEST_XATTR];
        let list = if kind(self.stat).is_symlink() { fs::llistxattr } else { fs::listxattr };
        Ok(list(self.path, &mut room)?.0.to_vec())
    }

    #[inline(never)]
    fn xattr(self, name: &[u8]) -> Result<Vec<u8>> {
        let mut room = [MaybeUninit::uninit(); LARGEST_XATTR];
        let get = if kind(self.stat).is_symlink() { fs::lgetxattr } else { fs::getxattr };
        Ok(get(self.path, name, &mut room)?.0.to_vec())
    }
}
