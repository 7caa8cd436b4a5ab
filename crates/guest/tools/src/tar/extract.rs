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
use scratchkit_bare::staged::{Create, Staged, create_or_replace};
use scratchkit_bare::{files, sync, text};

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
    pub(super) batch: sync::Batch,
}

/// What gets a member's attributes. A symlink or a pipe cannot be opened, and has its mode from the start.
#[derive(Clone, Copy)]
enum Target<'a> {
    Open(BorrowedFd<'a>),
    Named(BorrowedFd<'a>, &'a [u8]),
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
        let mode = Mode::from_raw_mode(member.mode & self.allowed);
        let place = |create: Create<'_>| create_or_replace(folder.as_fd(), name, create);
        match (member.kind, linked) {
            (header::FILE, _) => return self.write_file(folder.as_fd(), name, &member, body),
            (header::SYMLINK, _) => place(&mut |name| fs::symlinkat(&member.link[..], &folder, name)),
            (header::FIFO, _) => place(&mut |name| fs::mknodat(&folder, name, FileType::Fifo, mode, 0)),
            (header::HARD_LINK, Some((from, first))) => {
                return place(&mut |name| fs::linkat(&from, first, &folder, name, AtFlags::empty()))
                    .context("cannot link", shown);
            }
            _ => {
                return Err(text!(
                    Quoted(shown),
                    " is a device, a sparse file or of an unknown type, which is not supported"
                ));
            }
        }
        .context("cannot create", shown)?;
        self.restore(Target::Named(folder.as_fd(), name), &member)
    }

    /// The file gets its name when it is whole, so neither a broken archive nor a kill costs an earlier file.
    fn write_file(&mut self, folder: BorrowedFd<'_>, name: &[u8], member: &Member, body: &mut Body<'_, '_>) -> Outcome {
        const PRIVATE: u32 = 0o600;
        let shown = &member.name[..];
        let mut file = Staged::create(folder, name, PRIVATE).context("cannot create", shown)?;
        body.pour(&mut |piece| write_all(file.file.as_fd(), piece).context("cannot write", shown))?;
        self.batch.add(&file).context("cannot write", shown)?;
        let mut restored = self.restore(Target::Open(file.file.as_fd()), member);
        let mut published = file.publish(true);
        if let Some(second) = file.substitute(published, PRIVATE) {
            let mut second = second.context("cannot create", shown)?;
            file.copy_to(second.file.as_fd()).and_then(|()| self.batch.add(&second)).context("cannot write", shown)?;
            restored = self.restore(Target::Open(second.file.as_fd()), member);
            published = second.publish(true);
        }
        published.context("cannot create", shown).and(restored)
    }

    /// Sets what it can of the time, the owner and the mode. A failure costs no contents.
    fn restore(&self, target: Target<'_>, member: &Member) -> Outcome {
        let shown = &member.name[..];
        let (mut timed, mut owned) = (Ok(()), Ok(()));
        if self.keeps_time {
            let time = Timespec { tv_sec: member.mtime, tv_nsec: 0 };
            let times = Timestamps { last_access: time, last_modification: time };
            timed = match target {
                Target::Open(file) => fs::futimens(file, &times),
                Target::Named(folder, name) => fs::utimensat(folder, name, &times, AtFlags::SYMLINK_NOFOLLOW),
            }
            .context("cannot set the time of", shown);
        }
        if self.keeps_owner {
            let (uid, gid) = (Some(Uid::from_raw_unchecked(member.uid)), Some(Gid::from_raw_unchecked(member.gid)));
            owned = match target {
                Target::Open(file) => fs::fchown(file, uid, gid),
                Target::Named(folder, name) => fs::chownat(folder, name, uid, gid, AtFlags::SYMLINK_NOFOLLOW),
            }
            .context("cannot set the owner of", shown)
            .map_err(|message| text!(message, "; use --no-same-owner, or kubectl cp --no-preserve"));
        }
        let Target::Open(file) = target else { return timed.and(owned) };
        // Set-id bits were meant for another owner than root.
        let mode = Mode::from_raw_mode(member.mode & self.allowed & if owned.is_ok() { 0o7777 } else { 0o1777 });
        let moded = fs::fchmod(file, mode).context("cannot set the mode of", shown);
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
                Err(Errno::NOENT) => {
                    ensure_folder(folder.as_fd(), name, Mode::from_raw_mode(0o777)).and_then(|()| enter())
                }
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

    pub(super) fn finish(&mut self, report: &Report) {
        report.record(self.batch.finish().map_err(|errno| text!("cannot write the files: ", errno)));
        for member in self.folders.iter().rev() {
            let set = |(parent, name): (OwnedFd, &[u8])| {
                let folder = fs::openat(&parent, name, OFlags::DIRECTORY | OFlags::NOFOLLOW, Mode::empty())
                    .context("cannot open", &member.name)?;
                // A volume's own folder belongs to root, and is not ours to change.
                let user = process::geteuid();
                if !user.is_root() && fs::fstat(&folder).is_ok_and(|stat| stat.st_uid != user.as_raw()) {
                    return Ok(());
                }
                self.restore(Target::Open(folder.as_fd()), member)
            };
            report.record(self.reach(&member.name).and_then(|place| place.map_or(Ok(()), set)));
        }
    }
}

/// Anything else of that name, a symlink above all, makes way.
fn make_folder(parent: BorrowedFd<'_>, name: &[u8]) -> Result<()> {
    match fs::statat(parent, name, AtFlags::SYMLINK_NOFOLLOW) {
        Ok(stat) if files::kind(&stat).is_dir() => return Ok(()),
        Ok(_) => fs::unlinkat(parent, name, AtFlags::empty())?,
        Err(_) => {}
    }
    ensure_folder(parent, name, Mode::RWXU)
}

/// Another process may be extracting the same archive.
fn ensure_folder(parent: BorrowedFd<'_>, name: &[u8], mode: Mode) -> Result<()> {
    match fs::mkdirat(parent, name, mode) {
        Err(Errno::EXIST) => Ok(()),
        result => result,
    }
}
