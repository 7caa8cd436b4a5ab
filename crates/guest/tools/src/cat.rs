//! `cat`

use alloc::vec;
use core::ffi::CStr;
use rustix::fd::{AsFd, BorrowedFd};
use rustix::fs::{self, OFlags};
use scratchkit_bare::options::{self, Spec, Takes};
use scratchkit_bare::output::{stdin, stdout, write_all};
use scratchkit_bare::path::Quoted;
use scratchkit_bare::report::{Context, Outcome, Report};
use scratchkit_bare::{Invocation, files, text};

const USAGE: &str = "Usage: cat [FILE]...\nWith no FILE, or for -, it reads standard input.";

pub fn main(invocation: Invocation) -> u8 {
    crate::run("cat", USAGE, 1, &invocation, run)
}

fn run(report: &Report, args: &[&CStr]) -> Outcome {
    // POSIX's -u asks for unbuffered output, which this is.
    let line = options::parse(&[Spec("u", "", Takes::Nothing, ())], args).map_err(|message| report.misuse(message))?;
    for name in if line.operands.is_empty() { vec![&b"-"[..]] } else { line.operands } {
        report.record(match name {
            b"-" => pour(stdin(), name),
            _ => files::open(name, OFlags::RDONLY, 0)
                .context("cannot open", name)
                .and_then(|file| pour(file.as_fd(), name)),
        });
    }
    Ok(())
}

/// Copying a file to its own end would fill the disk.
pub(crate) fn refuse_own_output(file: BorrowedFd<'_>, name: &[u8]) -> Outcome {
    if let (Ok(from), Ok(to)) = (fs::fstat(file), fs::fstat(stdout()))
        && files::kind(&from).is_file()
        && files::identity(&from) == files::identity(&to)
        && from.st_size > 0
    {
        return Err(text!(Quoted(name), ": input file is output file"));
    }
    Ok(())
}

fn pour(file: BorrowedFd<'_>, name: &[u8]) -> Outcome {
    refuse_own_output(file, name)?;
    let mut buffer = vec![0; 1 << 17];
    while let read @ 1.. = rustix::io::read(file, &mut buffer[..]).context("cannot read", name)? {
        write_all(stdout(), &buffer[..read]).map_err(|errno| text!("write error: ", errno))?;
    }
    Ok(())
}
