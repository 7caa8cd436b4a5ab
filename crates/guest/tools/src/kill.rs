//! `kill`

use core::ffi::CStr;
use scratchkit_bare::number::decimal;
use scratchkit_bare::path::Quoted;
use scratchkit_bare::report::{Context, Outcome, Report};
use scratchkit_bare::signal::{self, SIGTERM};
use scratchkit_bare::{Invocation, raw, text};

const USAGE: &str = "\
Usage: kill [-s SIGNAL | -SIGNAL] [--] PID...
       kill -l [SIGNAL | EXIT_CODE]
The default signal is TERM. A negative PID is a process group.";

pub fn main(invocation: Invocation) -> u8 {
    crate::run("kill", USAGE, 1, &invocation, run)
}

fn run(report: &Report, args: &[&CStr]) -> Outcome {
    let words: alloc::vec::Vec<&[u8]> = args.iter().map(|arg| arg.to_bytes()).collect();
    let unknown = |word: &[u8]| report.misuse(text!("unknown signal or option ", Quoted(word)));
    let (signal, targets) = match words.as_slice() {
        [b"-l"] => {
            (1..32).for_each(|number| report.print(&signal::name(number)));
            return Ok(());
        }
        [b"-l", word] => {
            let named = decimal(word).map(|code| code % 128).filter(|number| (1..=signal::LAST).contains(number));
            let answer = named.map(signal::name).or_else(|| signal::parse(word).map(|number| text!(number)));
            report.print(&answer.ok_or_else(|| unknown(word))?);
            return Ok(());
        }
        [b"-s" | b"--signal", name, rest @ ..] => (signal::parse(name).ok_or_else(|| unknown(name))?, rest),
        [word @ [b'-', name @ ..], rest @ ..] if name != b"-" => {
            (signal::parse(name).ok_or_else(|| unknown(word))?, rest)
        }
        rest => (SIGTERM, rest),
    };
    let targets = crate::required(report, targets.strip_prefix(&[&b"--"[..]]).unwrap_or(targets).to_vec())?;
    let parse = |word: &&[u8]| {
        let (sign, digits) = word.strip_prefix(b"-").map_or((1, *word), |digits| (-1, digits));
        let pid = decimal(digits).and_then(|pid| i32::try_from(pid).ok());
        pid.map(|pid| sign * pid).ok_or_else(|| text!(Quoted(word), " is not a process id"))
    };
    // All are read first, so that a mistake signals nobody.
    for (pid, word) in targets.iter().map(parse).collect::<Outcome<alloc::vec::Vec<i32>>>()?.into_iter().zip(targets) {
        report.record(raw::kill(pid, signal).context("cannot signal", word));
    }
    Ok(())
}
