//! `date`. It is a crate of its own, so that the other tools do not list its library among their crates.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod format;
mod zone;

use alloc::vec;
use alloc::vec::Vec;
use core::ffi::CStr;
use rustix::time::{ClockId, clock_gettime};
use scratchkit_bare::number::decimal;
use scratchkit_bare::options::{Spec, Takes};
use scratchkit_bare::path::Quoted;
use scratchkit_bare::report::{Outcome, Report};
use scratchkit_bare::{Invocation, text};
use tz::DateTime;

const USAGE: &str = "\
Usage: date [OPTION]... [+FORMAT]
  -u, --utc              ignore TZ and /etc/localtime
  -R, --rfc-email        as in Mon, 14 Aug 2006 02:34:56 -0600
  -I, --iso-8601[=UNIT]  as in 2006-08-14; UNIT is date, hours, minutes, seconds or ns
  -d, --date=@SECONDS    show this time instead of the present";

#[derive(Clone, Copy)]
enum Flag {
    Utc,
    Email,
    Iso,
    Date,
    Help,
    Version,
}

const FLAGS: &[Spec<Flag>] = &[
    Spec("u", "utc", Takes::Nothing, Flag::Utc),
    Spec("", "universal", Takes::Nothing, Flag::Utc),
    Spec("R", "rfc-email", Takes::Nothing, Flag::Email),
    Spec("I", "iso-8601", Takes::OptionalValue, Flag::Iso),
    Spec("d", "date", Takes::Value, Flag::Date),
    Spec("", "help", Takes::Nothing, Flag::Help),
    Spec("", "version", Takes::Nothing, Flag::Version),
];

const ISO_FORMATS: [(&str, &str); 5] =
    [("date", "%F"), ("hours", "%FT%H%:z"), ("minutes", "%FT%R%:z"), ("seconds", "%FT%T%:z"), ("ns", "%FT%T,%N%:z")];

pub fn main(invocation: Invocation) -> u8 {
    Report::run("date", &invocation, |report, args| run(report, args, invocation.var(b"TZ")))
}

fn run(report: &Report, args: &[&CStr], zone_name: Option<&[u8]>) -> Outcome {
    let words: Vec<_> = args.iter().map(|arg| with_long_iso(arg.to_bytes())).collect();
    let line = scratchkit_syntax::options::parse(FLAGS, words.iter().flatten().map(|word| &word[..]));
    let line = line.map_err(|message| report.misuse(message))?;
    let now = clock_gettime(ClockId::Realtime);
    let (mut time, mut zone_name, mut formats) = ((now.tv_sec, now.tv_nsec as u32), zone_name, Vec::new());
    for (flag, value) in line.options {
        match flag {
            Flag::Utc => zone_name = Some(b""),
            Flag::Email => formats.push(&b"%a, %d %b %Y %T %z"[..]),
            Flag::Iso => formats.push(iso_format(value.unwrap_or(b"date"))?),
            Flag::Date => {
                let seconds = value.and_then(|value| decimal(value.strip_prefix(b"@")?));
                time = (seconds.ok_or_else(|| text!("-d takes only @SECONDS, from 1970 to 2106"))?.into(), 0);
            }
            Flag::Help => return report.help(USAGE),
            Flag::Version => return report.version(),
        }
    }
    for operand in line.operands {
        let not_a_format = || text!(Quoted(operand), " does not start with +, and this date cannot set the clock");
        formats.push(operand.strip_prefix(b"+").ok_or_else(not_a_format)?);
    }
    let format = match formats[..] {
        [] => b"%a %b %e %T %Z %Y",
        [format] => format,
        _ => return Err(report.misuse(text!("give only one of +FORMAT, -R and -I"))),
    };
    let local = DateTime::from_timespec_and_local(time.0, time.1, zone::at(time.0, zone_name));
    report.print(&format::show(format, &local.map_err(|_| text!("the time is out of range"))?)?);
    Ok(())
}

/// The shared parser has no short option with an optional value, so `-uIseconds` becomes `-u --iso-8601=seconds`.
fn with_long_iso(word: &[u8]) -> Vec<Vec<u8>> {
    match word {
        [b'-', b'I', unit @ ..] if !unit.is_empty() => vec![text!("--iso-8601=", unit)],
        [b'-', b'u', b'I', unit @ ..] if !unit.is_empty() => vec![text!("-u"), text!("--iso-8601=", unit)],
        _ => vec![word.to_vec()],
    }
}

/// A unit may be shortened, as in `-Isec`.
fn iso_format(unit: &[u8]) -> Outcome<&'static [u8]> {
    let found = ISO_FORMATS.iter().find(|(name, _)| !unit.is_empty() && name.as_bytes().starts_with(unit));
    let unknown = || text!("invalid unit ", Quoted(unit), ": -I takes date, hours, minutes, seconds or ns");
    found.map(|(_, format)| format.as_bytes()).ok_or_else(unknown)
}
