//! Folders that must exist before the program starts.

use crate::files::{self, kind};
use crate::tree;
use alloc::vec::Vec;
use rustix::fd::OwnedFd;
use rustix::fs::{self, Access, AtFlags, FileType, Gid, Mode, OFlags, StatVfsMountFlags, Uid};
use rustix::io::{Errno, Result};
use rustix::process::{geteuid, umask};
use scratchkit_bare::path::Quoted;
use scratchkit_bare::path::with_c_path;
use scratchkit_bare::report::Outcome;
use scratchkit_bare::text;
use scratchkit_syntax::settings::{Folder, Ids};

const DEFAULT_MODE: u32 = 0o755;
/// As in Linux.
const MAX_LINKS: u32 = 40;

/// `user` is who a container that starts as root will become.
pub(crate) fn create(folder: &Folder<'_>, user: Option<Ids>) -> Outcome {
    let inherited = umask(Mode::empty());
    let prepared = prepare(folder, user);
    umask(inherited);
    prepared.map_err(|errno| {
        let cure = match errno {
            Errno::ROFS | Errno::ACCESS => "; mount a writable volume there",
            Errno::PERM => "; root needs the capabilities CHOWN and FOWNER for it",
            Errno::LOOP => "; its path has a link of another user, or a circle of links: remove it",
            _ => "",
        };
        text!("cannot prepare the folder ", Quoted(folder.path), ": ", errno, cure)
    })
}

/// A read-only mount is somebody's choice, but a folder of another user is an accident that loses data later.
pub(crate) fn check_writable(path: &[u8], user: Option<Ids>) -> Outcome {
    match fs::access(path, Access::WRITE_OK | Access::EXEC_OK) {
        Err(Errno::ACCESS) if !is_read_only(path) => Err(closed(path, user)),
        _ => Ok(()),
    }
}

fn is_read_only(path: &[u8]) -> bool {
    fs::statvfs(path).is_ok_and(|stat| stat.f_flag.contains(StatVfsMountFlags::RDONLY))
}

/// The message for a folder that we may not use.
pub(crate) fn closed(path: &[u8], user: Option<Ids>) -> Vec<u8> {
    let other_cure = if user.is_some() { ", or start the container once as root, with --user 0" } else { "" };
    text!(files::unwritable(path, Errno::ACCESS), other_cure)
}

fn prepare(wanted: &Folder<'_>, default_owner: Option<Ids>) -> Result<()> {
    let (folder, is_new) = reach(wanted)?;
    let (stat, me) = (fs::fstat(&folder)?, geteuid());
    // A volume that belongs to someone else is the platform's to set up.
    let mode =
        wanted.mode.filter(|mode| *mode != stat.st_mode & 0o7777 && (me.is_root() || me.as_raw() == stat.st_uid));
    if let Some(mode) = mode {
        fs::chmodat(&folder, c".", Mode::from_raw_mode(mode), AtFlags::empty())?;
    }
    let owner = wanted.owner.or(default_owner.filter(|_| is_new || wanted.is_written));
    if let Some(owner) = owner.filter(|_| me.is_root() && wanted.is_written) {
        tree::hand_over(&folder, owner)?;
    }
    if let Some((uid, gid)) = owner.filter(|owner| me.is_root() && *owner != (stat.st_uid, stat.st_gid)) {
        fs::chownat(&folder, c"", Some(Uid::from_raw(uid)), Some(Gid::from_raw(gid)), AtFlags::EMPTY_PATH)?;
    }
    Ok(())
}

/// Opens the folder, making what is missing, and says whether it is new.
///
/// Links are followed by hand: one that the program left in its volume must not make root give away `/etc`.
fn reach(wanted: &Folder<'_>) -> Result<(OwnedFd, bool)> {
    let backwards = |path: &[u8]| -> Vec<Vec<u8>> {
        path.rsplit(|byte| *byte == b'/').filter(|name| !name.is_empty()).map(<[u8]>::to_vec).collect()
    };
    let root = || files::open(b"/", OFlags::PATH);
    let (mut folder, mut ahead, mut is_new, mut links) = (root()?, backwards(wanted.path), false, 0);
    while let Some(name) = ahead.pop() {
        let mode = Mode::from_raw_mode(wanted.mode.filter(|_| ahead.is_empty()).unwrap_or(DEFAULT_MODE));
        let next = with_c_path(&name, |name| {
            is_new = match fs::mkdirat(&folder, name, mode) {
                Err(Errno::EXIST) => false,
                made => made.map(|()| true)?,
            };
            fs::openat(&folder, name, OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())
        })?;
        let stat = fs::fstat(&next)?;
        match kind(&stat) {
            FileType::Directory => folder = next,
            FileType::Symlink if links < MAX_LINKS && [0, geteuid().as_raw()].contains(&stat.st_uid) => {
                let target = fs::readlinkat(&next, c"", Vec::new())?.into_bytes();
                if target.starts_with(b"/") {
                    folder = root()?;
                }
                ahead.extend(backwards(&target));
                links += 1;
            }
            FileType::Symlink => return Err(Errno::LOOP),
            _ => return Err(Errno::NOTDIR),
        }
    }
    Ok((folder, is_new))
}
