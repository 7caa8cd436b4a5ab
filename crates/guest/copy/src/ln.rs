//! `ln`

use crate::files::{identity, kind, same_entry, status};
use crate::operands::Placement;
use crate::report::{Context, Outcome, Report};
use alloc::vec::Vec;
use core::ffi::CStr;
use rustix::fs;
use scratchkit_bare::options::{self, Spec, Takes};
use scratchkit_bare::path::Quoted;
use scratchkit_bare::staged::create_or_replace;
use scratchkit_bare::{Invocation, text};

const USAGE: &str = "\
Usage: ln [OPTION]... TARGET [LINK]
       ln [OPTION]... TARGET... FOLDER
  -s, --symbolic                 make symbolic links, not hard ones
  -f, --force                    replace an existing LINK, atomically
  -n, --no-dereference           a LINK that points to a folder is not a folder
  -t, --target-directory=FOLDER  make the links in FOLDER
  -T, --no-target-directory      LINK is never a folder to link into
  -v, --verbose                  name each link";

#[derive(Clone, Copy, PartialEq)]
enum Flag {
    Symbolic,
    Force,
    NoDereference,
    Folder,
    NeverFolder,
    Verbose,
    Help,
    Version,
}

const FLAGS: &[Spec<Flag>] = &[
    Spec("s", "symbolic", Takes::Nothing, Flag::Symbolic),
    Spec("f", "force", Takes::Nothing, Flag::Force),
    Spec("n", "no-dereference", Takes::Nothing, Flag::NoDereference),
    Spec("t", "target-directory", Takes::Value, Flag::Folder),
    Spec("T", "no-target-directory", Takes::Nothing, Flag::NeverFolder),
    Spec("v", "verbose", Takes::Nothing, Flag::Verbose),
    Spec("", "help", Takes::Nothing, Flag::Help),
    Spec("", "version", Takes::Nothing, Flag::Version),
];

pub fn main(invocation: Invocation) -> u8 {
    Report::run("ln", &invocation, run)
}

fn run(report: &Report, args: &[&CStr]) -> Outcome {
    let line = options::parse(FLAGS, args).map_err(|message| report.misuse(message))?;
    let mut placement = Placement::default();
    let (mut symbolic, mut force, mut verbose) = (false, false, false);
    for (flag, value) in line.options {
        match flag {
            Flag::Symbolic => symbolic = true,
            Flag::Force => force = true,
            Flag::NoDereference => placement.symlink_is_file = true,
            Flag::Folder => placement.set_folder(value.unwrap_or_default())?,
            Flag::NeverFolder => placement.never_folder = true,
            Flag::Verbose => verbose = true,
            Flag::Help => return report.help(USAGE),
            Flag::Version => return report.version(),
        }
    }
    if line.operands.len() == 1 && !placement.never_folder {
        placement.folder.get_or_insert(b".");
    }
    let mut made = Vec::new();
    for (target, name) in placement.pairs(report, &line.operands)? {
        if !symbolic && made.contains(&name) {
            report.record(Err(text!("will not overwrite just-created ", Quoted(&name), " with ", Quoted(target))));
            continue;
        }
        report.record(link(target, &name, symbolic, force).map(|()| {
            if verbose {
                report.print(&text!(Quoted(&name), if symbolic { " -> " } else { " => " }, Quoted(target)));
            }
            made.push(name);
        }));
    }
    Ok(())
}

fn link(target: &[u8], name: &[u8], symbolic: bool, force: bool) -> Outcome {
    let linked = status(target, symbolic);
    if !symbolic && kind(&linked.context("failed to access", target)?).is_dir() {
        return Err(text!(Quoted(target), ": hard link not allowed for directory"));
    }
    if force && let Ok(old) = status(name, false) {
        if kind(&old).is_dir() {
            return Err(text!(Quoted(name), ": cannot overwrite directory"));
        }
        if linked.is_ok_and(|linked| identity(&linked) == identity(&old))
            && (old.st_nlink == 1 || same_entry(target, name))
        {
            return Err(text!(Quoted(target), " and ", Quoted(name), " are the same file"));
        }
    }
    let mut create = |name: &[u8]| if symbolic { fs::symlink(target, name) } else { fs::link(target, name) };
    let created = if force { create_or_replace(fs::CWD, name, &mut create) } else { create(name) };
    created.context(if symbolic { "failed to create symbolic link" } else { "failed to create hard link" }, name)
}
