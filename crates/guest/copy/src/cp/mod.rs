//! `cp`

mod attributes;
mod checksum;
mod content;
mod file;
mod path_table;
mod settings;
mod tree;
mod volume;

use crate::report::{Outcome, Report};
use core::ffi::CStr;
use scratchkit_bare::{Invocation, text};
use settings::Request;

pub fn main(invocation: Invocation) -> u8 {
    Report::run("cp", &invocation, run)
}

fn run(report: &Report, args: &[&CStr]) -> Outcome {
    let (settings, operands) = match settings::parse(args).map_err(|message| report.misuse(message))? {
        Request::Help => return report.help(settings::USAGE),
        Request::Version => return report.version(),
        Request::Copy(settings, operands) => (settings, operands),
    };
    let pairs = settings.placement.pairs(report, &operands)?;
    if settings.sha256.is_some() && pairs.len() > 1 {
        return Err(text!("--sha256 verifies one file: run cp once for each source"));
    }
    let mut copier = tree::Copier::new(&settings, report);
    for (source, destination) in pairs {
        report.record(copier.copy_operand(source, &destination));
    }
    copier.finish()
}
