//! Looks around in a container that has no shell. It shows no file's contents, no arguments and no environment.
#![no_std]

extern crate alloc;

mod certificates;
mod file;
mod folders;
mod processes;
mod report;

use alloc::vec::Vec;
use report::Report;
use scratchkit_bare::options::{self, Spec, Takes};
use scratchkit_bare::{Invocation, complain, output, text};

const USAGE: &str = "Usage: doctor [--processes] [--writable] [--certificates] [PATH...]

Says what each PATH is, and why it will not run. With no argument, shows all of:
  --processes     the processes, without their arguments
  --writable      the folders that this user can write
  --certificates  the certificates that were added to the image's roots";

#[derive(Clone, Copy)]
enum Flag {
    Processes,
    Writable,
    Certificates,
    Help,
}

pub fn main(invocation: Invocation) -> u8 {
    const FLAGS: [Spec<Flag>; 4] = [
        Spec("", "processes", Takes::Nothing, Flag::Processes),
        Spec("", "writable", Takes::Nothing, Flag::Writable),
        Spec("", "certificates", Takes::Nothing, Flag::Certificates),
        Spec("h", "help", Takes::Nothing, Flag::Help),
    ];
    let line = match options::parse(&FLAGS, invocation.args.get(1..).unwrap_or_default()) {
        Ok(line) => line,
        Err(message) => {
            complain!("doctor: ", message, "\n", USAGE);
            return 2;
        }
    };
    let mut flags: Vec<Flag> = line.options.iter().map(|(flag, _)| *flag).collect();
    if flags.is_empty() && line.operands.is_empty() {
        flags.extend([Flag::Processes, Flag::Writable, Flag::Certificates]);
    }
    let mut report = Report::default();
    for path in line.operands {
        file::describe(path, invocation.var(b"PATH"), &mut report);
    }
    for flag in flags {
        match flag {
            Flag::Processes => processes::list(&mut report),
            Flag::Writable => folders::list(&mut report),
            Flag::Certificates => certificates::list(&mut report),
            Flag::Help => report.text.extend(text!(USAGE, "\n")),
        }
    }
    (output::write_all(output::stdout(), &report.text).is_err() || report.has_finding).into()
}
