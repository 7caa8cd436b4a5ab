//! The small tools that hooks, `kubectl cp` and people looking around need. Each is a program of its own.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod accounts;
pub mod cat;
pub mod cut;
pub mod env;
pub mod grep;
pub mod id;
pub mod kill;
mod lines;
pub mod listening;
mod listing;
pub mod ls;
pub mod rm;
pub mod sh;
pub mod sleep;
pub mod start;
pub mod tar;
pub mod test;

use alloc::vec::Vec;
use core::ffi::CStr;
use scratchkit_bare::report::{Outcome, Report};
use scratchkit_bare::{Invocation, text};

/// Answers `--help` and `--version`, or runs `body`. Any failure gives the exit code `trouble`.
fn run(
    program: &'static str,
    usage: &str,
    trouble: u8,
    invocation: &Invocation,
    body: impl FnOnce(&Report, &[&CStr]) -> Outcome,
) -> u8 {
    let answer = |report: &Report, args: &[&CStr]| match args.first().map(|first| first.to_bytes()) {
        Some(b"--help") => report.help(usage),
        Some(b"--version") => report.version(),
        _ => body(report, args),
    };
    Report::run(program, invocation, answer) * trouble
}

fn required<'a>(report: &Report, operands: Vec<&'a [u8]>) -> Outcome<Vec<&'a [u8]>> {
    if operands.is_empty() { Err(report.misuse(text!("missing operand"))) } else { Ok(operands) }
}
