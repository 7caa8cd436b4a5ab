//! `cut`

use crate::lines;
use alloc::vec::Vec;
use core::ffi::CStr;
use scratchkit_bare::number::decimal;
use scratchkit_bare::options::{self, Spec, Takes};
use scratchkit_bare::path::Quoted;
use scratchkit_bare::report::{Outcome, Report};
use scratchkit_bare::{Invocation, text};
use scratchkit_syntax::text::split_at_first;

const USAGE: &str = "\
Usage: cut -b LIST | -c LIST | -f LIST [-d BYTE] [-s] [FILE]...
  -b, -c LIST  print these bytes of each line, such as 1,3-5,8-
  -f LIST      print these fields
  -d BYTE      what separates the fields (default: a tab)
  -s           leave out the lines that have no separator";

#[derive(Clone, Copy, PartialEq)]
enum Flag {
    Bytes,
    Fields,
    Delimiter,
    OnlyDelimited,
}

const FLAGS: &[Spec<Flag>] = &[
    Spec("b", "bytes", Takes::Value, Flag::Bytes),
    Spec("c", "characters", Takes::Value, Flag::Bytes),
    Spec("f", "fields", Takes::Value, Flag::Fields),
    Spec("d", "delimiter", Takes::Value, Flag::Delimiter),
    Spec("s", "only-delimited", Takes::Nothing, Flag::OnlyDelimited),
];

pub fn main(invocation: Invocation) -> u8 {
    crate::run("cut", USAGE, 1, &invocation, run)
}

fn run(report: &Report, args: &[&CStr]) -> Outcome {
    let (cut, names) = parse(args).map_err(|message| report.misuse(message))?;
    for name in lines::or_standard_input(&names) {
        let mut visit = |line: &[u8], output: &mut Vec<u8>| {
            cut.line(line, output);
            true
        };
        report.record(lines::with_file(name, &mut |file| lines::each(file, name, &mut visit)));
    }
    Ok(())
}

fn parse<'a>(args: &[&'a CStr]) -> Outcome<(Cut, Vec<&'a [u8]>)> {
    let line = options::parse(FLAGS, args)?;
    let (mut cut, mut lists, mut has_fields) = (Cut::default(), 0, false);
    for (flag, value) in line.options {
        match (flag, value.unwrap_or_default()) {
            (Flag::Bytes | Flag::Fields, list) => {
                (lists, has_fields) = (lists + 1, flag == Flag::Fields);
                for item in list.split(|byte| b", \t".contains(byte)) {
                    let invalid = || text!("invalid list ", Quoted(list), ": write it like 1,3-5,8-");
                    cut.ranges.push(range(item).ok_or_else(invalid)?);
                }
            }
            (Flag::Delimiter, []) => cut.delimiter = Some(0),
            (Flag::Delimiter, [byte]) if *byte != b'\n' => cut.delimiter = Some(*byte),
            (Flag::Delimiter, _) => return Err(text!("-d needs a single byte that is not a line break")),
            (Flag::OnlyDelimited, _) => cut.only_delimited = true,
        }
    }
    if lists != 1 {
        return Err(text!("give exactly one of -b, -c and -f"));
    }
    if has_fields {
        cut.delimiter.get_or_insert(b'\t');
    } else if cut.delimiter.is_some() || cut.only_delimited {
        return Err(text!("-d and -s need -f"));
    }
    Ok((cut, line.operands))
}

/// The first and the last of `N`, `N-`, `N-M` or `-M`.
fn range(item: &[u8]) -> Option<(usize, usize)> {
    let number = |digits| decimal(digits).map(|number| number as usize);
    let (first, last) = match split_at_first(item, b'-') {
        (only, None) => (number(only)?, number(only)?),
        (first, Some([])) => (number(first)?, usize::MAX),
        ([], Some(last)) => (1, number(last)?),
        (first, Some(last)) => (number(first)?, number(last)?),
    };
    (1 <= first && first <= last).then_some((first, last))
}

#[derive(Default)]
struct Cut {
    ranges: Vec<(usize, usize)>,
    /// Without one, the ranges count bytes.
    delimiter: Option<u8>,
    only_delimited: bool,
}

impl Cut {
    fn line(&self, line: &[u8], output: &mut Vec<u8>) {
        let is_chosen = |index: usize| self.ranges.iter().any(|(first, last)| *first <= index + 1 && index < *last);
        match self.delimiter {
            None => line.iter().enumerate().filter(|(at, _)| is_chosen(*at)).for_each(|(_, byte)| output.push(*byte)),
            Some(delimiter) if line.contains(&delimiter) => {
                let mut separator = None;
                for (_, field) in line.split(|byte| *byte == delimiter).enumerate().filter(|(at, _)| is_chosen(*at)) {
                    output.extend_from_slice(separator.replace(delimiter).as_slice());
                    output.extend_from_slice(field);
                }
            }
            Some(_) if self.only_delimited => return,
            Some(_) => output.extend_from_slice(line),
        }
        output.push(b'\n');
    }
}
