//! `grep`

use crate::{cat, lines};
use alloc::vec::Vec;
use core::ffi::CStr;
use rustix::fd::BorrowedFd;
use scratchkit_bare::options::{self, Spec, Takes};
use scratchkit_bare::output::Piece;
use scratchkit_bare::report::{Outcome, Report};
use scratchkit_bare::{Invocation, text};
use scratchkit_syntax::regex::{Extent, Options, Regex, Syntax};

const USAGE: &str = "\
Usage: grep [OPTION]... PATTERN [FILE]...
  -E, -F      PATTERN is an extended regular expression, or plain text
  -e PATTERN  one of several patterns
  -i          ignore case
  -w, -x      match whole words, or whole lines
  -v          select the lines that do not match
  -q, -c      print nothing, or only a count
  -n          print line numbers
  -H, -h      print file names, or do not
  -s          say nothing about unreadable files
  -a          read every file as text, as it always does";

/// Each option is known by its letter.
const FLAGS: &[Spec<u8>] = &[
    Spec("E", "extended-regexp", Takes::Nothing, b'E'),
    Spec("F", "fixed-strings", Takes::Nothing, b'F'),
    Spec("e", "regexp", Takes::Value, b'e'),
    Spec("i", "ignore-case", Takes::Nothing, b'i'),
    Spec("w", "word-regexp", Takes::Nothing, b'w'),
    Spec("x", "line-regexp", Takes::Nothing, b'x'),
    Spec("v", "invert-match", Takes::Nothing, b'v'),
    Spec("q", "quiet", Takes::Nothing, b'q'),
    Spec("", "silent", Takes::Nothing, b'q'),
    Spec("c", "count", Takes::Nothing, b'c'),
    Spec("n", "line-number", Takes::Nothing, b'n'),
    Spec("H", "with-filename", Takes::Nothing, b'H'),
    Spec("h", "no-filename", Takes::Nothing, b'h'),
    Spec("s", "no-messages", Takes::Nothing, b's'),
    Spec("a", "text", Takes::Nothing, b'a'),
];

pub fn main(invocation: Invocation) -> u8 {
    let mut verdict = Verdict::Code(0);
    let trouble =
        crate::run("grep", USAGE, 2, &invocation, |report, args| run(report, args).map(|found| verdict = found));
    match verdict {
        Verdict::QuietMatch => 0,
        Verdict::Code(code) => code.max(trouble),
    }
}

enum Verdict {
    /// It outweighs any failure.
    QuietMatch,
    Code(u8),
}

fn run(report: &Report, args: &[&CStr]) -> Outcome<Verdict> {
    let line = options::parse(FLAGS, args).map_err(|message| report.misuse(message))?;
    let (mut names, mut letters, mut patterns, mut shows_names) = (&line.operands[..], Vec::new(), Vec::new(), None);
    let mut add = |pattern| <[u8]>::split(pattern, |byte| *byte == b'\n').for_each(|one| patterns.push(one));
    for (letter, value) in line.options {
        letters.push(letter);
        value.map(&mut add);
        if matches!(letter, b'H' | b'h') {
            shows_names = Some(letter == b'H');
        }
    }
    let has = |letter| letters.contains(&letter);
    if !has(b'e') {
        add(names.split_off_first().ok_or_else(|| report.misuse(text!("missing pattern")))?);
    }
    let syntax = match (has(b'E'), has(b'F')) {
        (false, false) => Syntax::Basic,
        (true, false) => Syntax::Extended,
        (false, true) => Syntax::Fixed,
        (true, true) => return Err(report.misuse(text!("give only one of -E and -F"))),
    };
    let extent = match (has(b'x'), has(b'w')) {
        (true, _) => Extent::Whole,
        (false, true) => Extent::Word,
        (false, false) => Extent::Anything,
    };
    let search = Search {
        regex: Regex::any_of(&patterns, Options { syntax, extent, ignores_case: has(b'i') })?,
        is_inverted: has(b'v'),
        is_quiet: has(b'q'),
        counts: has(b'c'),
        shows_numbers: has(b'n'),
        shows_names: shows_names.unwrap_or(names.len() > 1),
    };
    let (mut is_found, mut has_failed) = (false, false);
    for name in lines::or_standard_input(names) {
        let outcome = lines::with_file(name, &mut |file| search.file(report, file, name).map(|any| is_found |= any));
        if is_found && search.is_quiet {
            return Ok(Verdict::QuietMatch);
        }
        has_failed |= outcome.is_err();
        // -s hides only the failures to open and to read.
        report
            .record(outcome.or_else(|said| if has(b's') && said.starts_with(b"cannot") { Ok(()) } else { Err(said) }));
    }
    Ok(Verdict::Code(if has_failed { 2 } else { (!is_found).into() }))
}

struct Search {
    regex: Regex,
    is_inverted: bool,
    is_quiet: bool,
    counts: bool,
    shows_numbers: bool,
    shows_names: bool,
}

impl Search {
    /// Returns whether a line was selected.
    fn file(&self, report: &Report, file: BorrowedFd<'_>, name: &[u8]) -> Outcome<bool> {
        let prints_lines = !self.is_quiet && !self.counts;
        if prints_lines {
            cat::refuse_own_output(file, name)?;
        }
        let shown = if name == b"-" { b"(standard input)" } else { name };
        let label = if self.shows_names { text!(shown, ":") } else { Vec::new() };
        let (mut number, mut selected) = (0u64, 0u64);
        lines::each(file, name, &mut |line, output| {
            number += 1;
            if self.regex.is_match(line) == self.is_inverted {
                return true;
            }
            selected += 1;
            if prints_lines {
                label.append_to(output);
                if self.shows_numbers {
                    text!(number, ":").append_to(output);
                }
                line.append_to(output);
                output.push(b'\n');
            }
            !self.is_quiet
        })?;
        if self.counts && !self.is_quiet {
            report.print(&text!(label, selected));
        }
        Ok(selected > 0)
    }
}
