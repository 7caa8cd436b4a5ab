//! `mkdir`

use crate::files::{self, kind, status};
use crate::report::{Context, Outcome, Report, failure};
use core::ffi::CStr;
use rustix::fs::{self, Mode};
use rustix::process;
use scratchkit_bare::mode::ModeChange;
use scratchkit_bare::options::{self, Spec, Takes};
use scratchkit_bare::path::Quoted;
use scratchkit_bare::{Invocation, text};

const USAGE: &str = "\
Usage: mkdir [OPTION]... FOLDER...
  -p, --parents    make missing parents, and accept a folder that exists
  -m, --mode=MODE  the new folder's mode, octal or symbolic
  -v, --verbose    name each new folder";

#[derive(Clone, Copy)]
enum Flag {
    Parents,
    Mode,
    Verbose,
    Help,
    Version,
}

const FLAGS: &[Spec<Flag>] = &[
    Spec("p", "parents", Takes::Nothing, Flag::Parents),
    Spec("m", "mode", Takes::Value, Flag::Mode),
    Spec("v", "verbose", Takes::Nothing, Flag::Verbose),
    Spec("", "help", Takes::Nothing, Flag::Help),
    Spec("", "version", Takes::Nothing, Flag::Version),
];

struct Maker<'a> {
    report: &'a Report,
    parents: bool,
    mode: Option<ModeChange<'a>>,
    verbose: bool,
    umask: u32,
}

pub fn main(invocation: Invocation) -> u8 {
    Report::run("mkdir", &invocation, run)
}

fn run(report: &Report, args: &[&CStr]) -> Outcome {
    let line = options::parse(FLAGS, args).map_err(|message| report.misuse(message))?;
    let mut maker = Maker { report, parents: false, mode: None, verbose: false, umask: files::umask() };
    for (flag, value) in line.options {
        let value = value.unwrap_or_default();
        match flag {
            Flag::Parents => maker.parents = true,
            Flag::Mode => maker.mode = Some(files::parse_mode(value)?),
            Flag::Verbose => maker.verbose = true,
            Flag::Help => return report.help(USAGE),
            Flag::Version => return report.version(),
        }
    }
    if line.operands.is_empty() {
        return Err(report.misuse(text!("missing operand")));
    }
    line.operands.iter().for_each(|folder| report.record(maker.make(folder)));
    Ok(())
}

impl Maker<'_> {
    fn make(&self, folder: &[u8]) -> Outcome {
        if self.parents {
            let last = folder.iter().rposition(|byte| *byte != b'/').unwrap_or(0);
            for end in (1..last).filter(|end| folder[*end] == b'/') {
                // Whatever the umask, the owner must be able to make the next folder.
                self.create(&folder[..end], 0o777, self.umask & !0o300)?;
            }
        }
        let Some(change) = self.mode else { return self.create(folder, 0o777, self.umask).map(drop) };
        if self.create(folder, change.apply(0o777, true, self.umask), 0)? {
            // mkdir(2) ignores the set-ID bits, and may inherit one.
            let made = status(folder, false).context("cannot stat", folder)?.st_mode & 0o7777;
            let wanted = change.apply(0o777 | made & 0o6000, true, self.umask);
            if made != wanted {
                fs::chmod(folder, Mode::from_raw_mode(wanted)).context("cannot set permissions of", folder)?;
            }
        }
        Ok(())
    }

    /// Returns whether the folder is new.
    fn create(&self, folder: &[u8], mode: u32, umask: u32) -> Outcome<bool> {
        process::umask(Mode::from_raw_mode(umask));
        match fs::mkdir(folder, Mode::from_raw_mode(mode)) {
            Ok(()) if self.verbose => self.report.print(&text!("mkdir: created directory ", Quoted(folder))),
            Ok(()) => {}
            Err(_) if self.parents && status(folder, true).is_ok_and(|stat| kind(&stat).is_dir()) => return Ok(false),
            Err(errno) => return Err(failure("cannot create directory", folder, errno)),
        }
        Ok(true)
    }
}
