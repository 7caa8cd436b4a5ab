//! `rm`

use alloc::vec::Vec;
use core::ffi::CStr;
use rustix::fd::{AsFd, BorrowedFd};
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
            remover.remove(CWD, name, name);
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

    /// Works from open folders, so that a symlink swapped in meanwhile is never followed. Returns whether it is gone.
    fn remove(&self, parent: BorrowedFd<'_>, name: &[u8], shown: &[u8]) -> bool {
        let is_folder =
            fs::statat(parent, name, AtFlags::SYMLINK_NOFOLLOW).is_ok_and(|stat| files::kind(&stat).is_dir());
        let removed = match (is_folder, self.has(Flag::Recursive)) {
            (false, _) => fs::unlinkat(parent, name, AtFlags::empty()),
            (true, false) if !self.has(Flag::Empty) => Err(Errno::ISDIR),
            (true, false) => fs::unlinkat(parent, name, AtFlags::REMOVEDIR),
            (true, true) => match self.empty(parent, name, shown) {
                Ok(false) => return false,
                // A folder that cannot be read may still be empty.
                emptied => {
                    fs::unlinkat(parent, name, AtFlags::REMOVEDIR).map_err(|errno| emptied.err().unwrap_or(errno))
                }
            },
        };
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

    fn empty(&self, parent: BorrowedFd<'_>, name: &[u8], shown: &[u8]) -> Result<bool> {
        let folder = fs::openat(parent, name, OFlags::DIRECTORY | OFlags::NOFOLLOW, Mode::empty())?;
        let names = Dir::read_from(&folder)?.map(|entry| Ok(entry?.file_name().to_bytes().to_vec()));
        let mut emptied = true;
        for name in names.collect::<Result<Vec<_>>>()?.iter().filter(|name| !matches!(&name[..], b"." | b"..")) {
            emptied &= self.remove(folder.as_fd(), name, &path::join(shown, name));
        }
        Ok(emptied)
    }
}
