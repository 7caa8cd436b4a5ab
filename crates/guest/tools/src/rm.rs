//! `rm`

use alloc::vec::Vec;
use core::ffi::CStr;
use rustix::fd::{AsFd, BorrowedFd, OwnedFd};
use rustix::fs::{self, AtFlags, CWD, Dir, Mode, OFlags};
use rustix::io::{Errno, Result};
use scratchkit_bare::options::{self, Spec, Takes};
use scratchkit_bare::path::{self, Quoted};
use scratchkit_bare::report::{Outcome, Report, failure};
use scratchkit_bare::{Invocation, files, text};

const USAGE: &str = "\
Usage: rm [OPTION]... FILE...
  -f, --force          a missing file is no error
  -r, -R, --recursive  remove folders and what they hold
  -d, --dir            remove empty folders
  -v, --verbose        name what is removed";

#[derive(Clone, Copy, PartialEq)]
enum Flag {
    Force,
    Recursive,
    Empty,
    Verbose,
}

const FLAGS: &[Spec<Flag>] = &[
    Spec("f", "force", Takes::Nothing, Flag::Force),
    Spec("rR", "recursive", Takes::Nothing, Flag::Recursive),
    Spec("d", "dir", Takes::Nothing, Flag::Empty),
    Spec("v", "verbose", Takes::Nothing, Flag::Verbose),
];

pub fn main(invocation: Invocation) -> u8 {
    crate::run("rm", USAGE, 1, &invocation, run)
}

fn run(report: &Report, args: &[&CStr]) -> Outcome {
    let line = options::parse(FLAGS, args).map_err(|message| report.misuse(message))?;
    let remover = Remover { report, flags: line.options.iter().map(|(flag, _)| *flag).collect() };
    for name in if remover.has(Flag::Force) { line.operands } else { crate::required(report, line.operands)? } {
        let is_root = files::same_file(name, b"/") && !files::is_symlink(name);
        if is_root || !name.is_empty() && matches!(path::name(name), b"." | b"..") {
            report.record(Err(text!("refusing to remove ", Quoted(name), ": it is '/', '.' or '..'")));
        } else {
            remover.remove_operand(name);
        }
    }
    Ok(())
}

struct Remover<'a> {
    report: &'a Report,
    flags: Vec<Flag>,
}

impl Remover<'_> {
    fn has(&self, flag: Flag) -> bool {
        self.flags.contains(&flag)
    }

    /// Works from open folders, so that a symlink swapped in meanwhile is never followed. Only the innermost one is
    /// open, so no limit on descriptors or on the stack limits the depth.
    fn remove_operand(&self, operand: &[u8]) {
        let mut shown = operand.to_vec();
        let Visit::Entered(mut folder, top) = self.visit(CWD, operand, &shown) else { return };
        let mut levels = alloc::vec![top];
        while let Some(mut level) = levels.pop() {
            shown.truncate(level.shown_length);
            if let Some(name) = level.ahead.pop() {
                shown.extend(text!(if shown.ends_with(b"/") { "" } else { "/" }, name));
                let visit = self.visit(folder.as_fd(), &name, &shown);
                level.is_emptied &= !matches!(visit, Visit::Failed);
                levels.push(level);
                if let Visit::Entered(inner, level) = visit {
                    folder = inner;
                    levels.push(level);
                }
                continue;
            }
            let remove = |parent: BorrowedFd<'_>| {
                level.is_emptied
                    && self.conclude(fs::unlinkat(parent, &level.name[..], AtFlags::REMOVEDIR), true, &shown)
            };
            let Some(outer) = levels.last_mut() else {
                remove(CWD);
                return;
            };
            folder = match open_folder(folder.as_fd(), b"..") {
                Ok((parent, identity)) if identity == outer.identity => parent,
                Ok(_) => {
                    return self.report.record(Err(text!(Quoted(&shown), " was moved while it was being removed")));
                }
                Err(errno) => return self.report.record(Err(failure("cannot leave", &shown, errno))),
            };
            outer.is_emptied &= remove(folder.as_fd());
        }
    }

    /// Removes an entry, or opens it if it must be emptied first.
    fn visit(&self, parent: BorrowedFd<'_>, name: &[u8], shown: &[u8]) -> Visit {
        let is_folder =
            fs::statat(parent, name, AtFlags::SYMLINK_NOFOLLOW).is_ok_and(|stat| files::kind(&stat).is_dir());
        let removed = match (is_folder, self.has(Flag::Recursive)) {
            (false, _) => fs::unlinkat(parent, name, AtFlags::empty()),
            (true, false) if !self.has(Flag::Empty) => Err(Errno::ISDIR),
            (true, false) => fs::unlinkat(parent, name, AtFlags::REMOVEDIR),
            (true, true) => match enter(parent, name, shown.len()) {
                Ok(entered) => return entered,
                // A folder that cannot be read may still be empty.
                Err(errno) => fs::unlinkat(parent, name, AtFlags::REMOVEDIR).map_err(|_| errno),
            },
        };
        if self.conclude(removed, is_folder, shown) { Visit::Removed } else { Visit::Failed }
    }

    /// Reports a removal, and returns whether the entry is gone.
    fn conclude(&self, removed: Result<()>, is_folder: bool, shown: &[u8]) -> bool {
        match removed {
            Ok(()) if self.has(Flag::Verbose) => {
                self.report.print(&text!("removed ", if is_folder { "directory " } else { "" }, Quoted(shown)));
            }
            Ok(()) => {}
            Err(Errno::NOENT | Errno::NOTDIR) if self.has(Flag::Force) => {}
            Err(errno) => {
                self.report.record(Err(failure("cannot remove", shown, errno)));
                return false;
            }
        }
        true
    }
}

enum Visit {
    Removed,
    Failed,
    Entered(OwnedFd, Level),
}

/// A folder that is being emptied.
struct Level {
    name: Vec<u8>,
    identity: files::Identity,
    /// The length of its path in messages.
    shown_length: usize,
    /// The entries still to remove, the next one last.
    ahead: Vec<Vec<u8>>,
    is_emptied: bool,
}

fn enter(parent: BorrowedFd<'_>, name: &[u8], shown_length: usize) -> Result<Visit> {
    let (folder, identity) = open_folder(parent, name)?;
    let mut ahead = files::names_in(Dir::read_from(&folder)?)?;
    ahead.reverse();
    Ok(Visit::Entered(folder, Level { name: name.to_vec(), identity, shown_length, ahead, is_emptied: true }))
}

fn open_folder(parent: BorrowedFd<'_>, name: &[u8]) -> Result<(OwnedFd, files::Identity)> {
    let folder = fs::openat(parent, name, OFlags::DIRECTORY | OFlags::NOFOLLOW, Mode::empty())?;
    let identity = files::identity(&fs::fstat(&folder)?);
    Ok((folder, identity))
}
