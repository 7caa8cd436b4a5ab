//! `tar -x`. Every path is walked from the working folder one name at a time, through no symlink and no `..`.

use super::header::{self, Member};
use super::stream::{BUFFER, Input, cut_short};
use alloc::vec;
use alloc::vec::Vec;
use rustix::fd::{AsFd, BorrowedFd, OwnedFd};
use rustix::fs::{self, AtFlags, FileType, Gid, Mode, OFlags, Timespec, Timestamps, Uid};
use rustix::io::{Errno, Result};
use rustix::process;
use scratchkit_bare::output::write_all;
use scratchkit_bare::path::Quoted;
use scratchkit_bare::report::{Context, Outcome, Report};
use scratchkit_bare::{files, text};

/// The bytes of the current member.
pub(super) struct Body<'a, 'file> {
    pub(super) input: &'a mut Input<'file>,
    pub(super) left: u64,
}

impl Body<'_, '_> {
    pub(super) fn pour(&mut self, take: &mut dyn FnMut(&[u8]) -> Outcome) -> Outcome {
        let mut buffer = vec![0; self.left.min(BUFFER as u64) as usize];
        while self.left > 0 {
            let piece = &mut buffer[..self.left.min(BUFFER as u64) as usize];
            if self.input.fill(piece)? < piece.len() {
                return Err(cut_short());
            }
            self.left -= piece.len() as u64;
            take(piece)?;
        }
        Ok(())
    }
}

pub(super) struct Unpacker {
    pub(super) strip: usize,
    pub(super) keeps_owner: bool,
    pub(super) keeps_time: bool,
    /// The mode bits that files may get.
    pub(super) allowed: u32,
    /// Their modes and times are set last, when nothing more is written into them.
    pub(super) folders: Vec<Member>,
}

pub(super) fn names(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    path.split(|byte| *byte == b'/').filter(|name| !name.is_empty())
}

impl Unpacker {
    pub(super) fn unpack(&mut self, member: Member, body: &mut Body<'_, '_>) -> Outcome {
        let shown = &member.name[..];
        let Some((folder, name)) = self.reach(shown)? else { return Ok(()) };
        let linked = if member.kind == header::HARD_LINK { self.reach(&member.link)? } else { None };
        if member.kind == header::FOLDER {
            make_folder(folder.as_fd(), name).context("cannot create", shown)?;
            self.folders.push(member);
            return Ok(());
        }
        // It gets its name when it is whole, so a broken archive costs no earlier file.
        let temporary = &text!(".scratchkit-tar-", process::getpid().as_raw_pid().unsigned_abs())[..];
        let _ = fs::unlinkat(&folder, temporary, AtFlags::empty());
        let mode = Mode::from_raw_mode(member.mode & self.allowed);
        let mut file = None;
        let made = match (member.kind, linked) {
            (header::FILE, _) => write_file(folder.as_fd(), temporary, shown, body).map(|made| file = Some(made)),
            (header::SYMLINK, _) => fs::symlinkat(&member.link[..], &folder, temporary).context("cannot create", shown),
            (header::FIFO, _) => {
                fs::mknodat(&folder, temporary, FileType::Fifo, mode, 0).context("cannot create", shown)
            }
            (header::HARD_LINK, Some((from, first))) => {
                fs::linkat(from, first, &folder, temporary, AtFlags::empty()).context("cannot link", shown)
            }
            _ => Err(text!(Quoted(shown), " is a device, a sparse file or of an unknown type, which is not supported")),
        };
        let named = made.and_then(|()| {
            let restored = match member.kind {
                header::HARD_LINK => Ok(()),
                _ => self.restore(folder.as_fd(), temporary, file, &member),
            };
            fs::renameat(&folder, temporary, &folder, name).context("cannot create", shown).and(restored)
        });
        let _ = fs::unlinkat(&folder, temporary, AtFlags::empty());
        named
    }

    /// Sets what it can of the time, the owner and, given the `open` file, the mode. A failure costs no contents.
    fn restore(&self, folder: BorrowedFd<'_>, name: &[u8], open: Option<OwnedFd>, member: &Member) -> Outcome {
        let shown = &member.name[..];
        let (mut timed, mut owned) = (Ok(()), Ok(()));
        if self.keeps_time {
            let time = Timespec { tv_sec: member.mtime, tv_nsec: 0 };
            let times = Timestamps { last_access: time, last_modification: time };
            timed =
                fs::utimensat(folder, name, &times, AtFlags::SYMLINK_NOFOLLOW).context("cannot set the time of", shown);
        }
        if self.keeps_owner {
            let (uid, gid) = (Uid::from_raw_unchecked(member.uid), Gid::from_raw_unchecked(member.gid));
            owned = fs::chownat(folder, name, Some(uid), Some(gid), AtFlags::SYMLINK_NOFOLLOW)
                .context("cannot set the owner of", shown)
                .map_err(|message| text!(message, "; use --no-same-owner, or kubectl cp --no-preserve"));
        }
        // Set-id bits were meant for another owner than root.
        let mode = Mode::from_raw_mode(member.mode & self.allowed & if owned.is_ok() { 0o7777 } else { 0o1777 });
        let moded = open.map_or(Ok(()), |file| fs::fchmod(file, mode)).context("cannot set the mode of", shown);
        timed.and(owned).and(moded)
    }

    /// The open folder that holds `path`, and its last name. `None` if `--strip-components` leaves nothing.
    fn reach<'a>(&self, path: &'a [u8]) -> Outcome<Option<(OwnedFd, &'a [u8])>> {
        let names: Vec<&[u8]> = names(path).skip(self.strip).collect();
        if names.contains(&&b".."[..]) {
            return Err(text!(Quoted(path), " is not extracted: it leads outside the folder with '..'"));
        }
        let Some((last, parents)) = names.split_last() else { return Ok(None) };
        let mut folder = files::open(b".", OFlags::PATH, 0).context("cannot open", b".")?;
        for name in parents {
            let enter =
                || fs::openat(&folder, *name, OFlags::PATH | OFlags::DIRECTORY | OFlags::NOFOLLOW, Mode::empty());
            let entered = match enter() {
                Err(Errno::NOENT) => fs::mkdirat(&folder, *name, Mode::from_raw_mode(0o777)).and_then(|()| enter()),
                other => other,
            };
            folder = match entered {
                Err(Errno::NOTDIR | Errno::LOOP) => {
                    return Err(text!(Quoted(path), " is not extracted: ", Quoted(name), " is a symlink or a file"));
                }
                other => other.context("cannot create the folder of", path)?,
            };
        }
        Ok(Some((folder, last)))
    }

    pub(super) fn finish(&self, report: &Report) {
        for member in self.folders.iter().rev() {
            let set = |(parent, name): (OwnedFd, &[u8])| {
                let folder = fs::openat(&parent, name, OFlags::DIRECTORY | OFlags::NOFOLLOW, Mode::empty())
                    .context("cannot open", &member.name)?;
                // A volume's own folder belongs to root, and is not ours to change.
                let user = process::geteuid();
                if !user.is_root() && fs::fstat(&folder).is_ok_and(|stat| stat.st_uid != user.as_raw()) {
                    return Ok(());
                }
                self.restore(parent.as_fd(), name, Some(folder), member)
            };
            report.record(self.reach(&member.name).and_then(|place| place.map_or(Ok(()), set)));
        }
    }
}

fn write_file(folder: BorrowedFd<'_>, name: &[u8], shown: &[u8], body: &mut Body<'_, '_>) -> Outcome<OwnedFd> {
    let file = fs::openat(folder, name, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL, Mode::RUSR)
        .context("cannot create", shown)?;
    body.pour(&mut |piece| write_all(file.as_fd(), piece).context("cannot write", shown))?;
    Ok(file)
}

/// Anything else of that name, a symlink above all, makes way.
fn make_folder(parent: BorrowedFd<'_>, name: &[u8]) -> Result<()> {
    match fs::statat(parent, name, AtFlags::SYMLINK_NOFOLLOW) {
        Ok(stat) if files::kind(&stat).is_dir() => return Ok(()),
        Ok(_) => fs::unlinkat(parent, name, AtFlags::empty())?,
        Err(_) => {}
    }
    fs::mkdirat(parent, name, Mode::RWXU)
}
