//! The command line and the environment, read as tini reads them with GNU getopt.

use crate::log::{Verbosity, log};
use alloc::vec::Vec;
use core::ffi::CStr;
use core::time::Duration;
use scratchkit_bare::number::decimal;
use scratchkit_bare::output::{stderr, stdout, write_all};
use scratchkit_bare::signal::{self, SIGCHLD, SIGKILL, SIGSTOP, Signal};
use scratchkit_bare::{Invocation, complain, raw, text};

/// Docker and scripts read the version of tini from the start of this line.
const VERSION: &str = concat!("tini version 0.19.0 - scratchkit ", env!("CARGO_PKG_VERSION"), "\n");
const LICENSE: &str = concat!("scratchkit-init is under the licence ", env!("CARGO_PKG_LICENSE"), ".\n");
const USAGE: &str = "\
Usage: scratchkit-init [OPTIONS] -- PROGRAM [ARGS]

Runs PROGRAM, passes signals on to it and reaps zombies. It stands in for tini.

  -s                 Be a subreaper (TINI_SUBREAPER)
  -g                 Signal the child's process group (TINI_KILL_PROCESS_GROUP)
  -e CODE            Exit with 0 when the child exits with CODE
  -p SIGNAL          Receive SIGNAL when the parent dies
  -w                 Warn of each reaped zombie
  -v                 Say more, up to -vvv (TINI_VERBOSITY)
  --rewrite FROM:TO  Pass signal FROM on as TO; 0 drops it (SCRATCHKIT_INIT_REWRITE)
  --grace SECONDS    After the child, send TERM to the rest and wait (SCRATCHKIT_INIT_GRACE)
  -h, -l, --version  Show this help, the licence or the version
";

pub struct Options {
    /// Never empty.
    pub command: Vec<&'static CStr>,
    pub verbosity: Verbosity,
    pub subreaper: bool,
    pub signal_group: bool,
    pub warn_on_reap: bool,
    pub parent_death_signal: Signal,
    /// By exit code: whether it counts as success.
    pub expected_codes: [bool; 256],
    /// By signal: what to send in its place.
    pub rewrites: [Option<u8>; signal::LAST as usize + 1],
    /// Zero for no grace period.
    pub grace: Duration,
}

type Words<'a> = core::slice::Iter<'a, &'static CStr>;

/// Exits on wrong usage, and after `-h`, `-l` and `--version`.
pub fn parse(invocation: &Invocation) -> Options {
    let mut options = Options {
        command: Vec::new(),
        verbosity: Verbosity(1),
        subreaper: false,
        signal_group: false,
        warn_on_reap: false,
        parent_death_signal: 0,
        expected_codes: [false; _],
        rewrites: [None; _],
        grace: Duration::ZERO,
    };
    let mut words = invocation.args.iter();
    let name = words.next().map_or(b"".as_slice(), |name| name.to_bytes());
    let mut options_ended = false;
    while let Some(word) = words.next() {
        match word.to_bytes() {
            _ if options_ended => options.command.push(word),
            b"--" => options_ended = true,
            [b'-', b'-', long @ ..] => options.read_long(name, long, &mut words),
            [b'-', cluster @ ..] if !cluster.is_empty() => options.read_cluster(name, cluster, &mut words),
            _ => {
                options.command.push(word);
                options_ended = variable(invocation, "POSIXLY_CORRECT").is_some();
            }
        }
    }
    if options.command.is_empty() {
        fail_with_usage();
    }
    options.read_environment(invocation);
    options
}

impl Options {
    fn read_cluster(&mut self, name: &[u8], mut cluster: &'static [u8], words: &mut Words<'_>) {
        while let Some((letter, rest)) = cluster.split_at_checked(1) {
            cluster = rest;
            match letter {
                b"s" => self.subreaper = true,
                b"g" => self.signal_group = true,
                b"w" => self.warn_on_reap = true,
                b"v" => self.verbosity.0 += 1,
                b"h" => show(USAGE),
                b"l" => show(LICENSE),
                b"e" | b"p" => {
                    let value = if rest.is_empty() { next_value(name, letter, words) } else { rest };
                    if letter == b"p" {
                        let signal = signal::parse(value).filter(|signal| *signal != 0);
                        self.parent_death_signal = signal.unwrap_or_else(|| refuse("-p", value, ""));
                    } else {
                        let (code, rest) = leading_integer(value);
                        let slot = self.expected_codes.get_mut(code as usize).filter(|_| rest.is_empty());
                        *slot.unwrap_or_else(|| refuse("-e", value, "")) = true;
                    }
                    return;
                }
                _ => unknown_option(name, letter),
            }
        }
    }

    fn read_long(&mut self, name: &[u8], word: &'static [u8], words: &mut Words<'_>) {
        let (option, attached) = split_at_first(word, b'=');
        let mut value = || attached.unwrap_or_else(|| next_value(name, option, words));
        match option {
            b"rewrite" => self.add_rewrites("--rewrite", value()),
            b"grace" => self.set_grace("--grace", value()),
            // After the program these are meant for it, and answering would hide that it never ran.
            b"version" if self.command.is_empty() => show(VERSION),
            b"help" if self.command.is_empty() => show(USAGE),
            _ => unknown_option(name, b"-"),
        }
    }

    /// Variables win over flags, so a deployment can overrule an image's entrypoint.
    fn read_environment(&mut self, invocation: &Invocation) {
        self.subreaper |= variable(invocation, "TINI_SUBREAPER").is_some();
        self.signal_group |= variable(invocation, "TINI_KILL_PROCESS_GROUP").is_some();
        if let Some(level) = variable(invocation, "TINI_VERBOSITY") {
            self.verbosity = Verbosity(leading_integer(level).0);
        }
        const REWRITE: &str = "SCRATCHKIT_INIT_REWRITE";
        const GRACE: &str = "SCRATCHKIT_INIT_GRACE";
        if let Some(list @ [_, ..]) = variable(invocation, REWRITE) {
            self.add_rewrites(REWRITE, list);
        }
        if let Some(seconds @ [_, ..]) = variable(invocation, GRACE) {
            self.set_grace(GRACE, seconds);
        }
    }

    fn add_rewrites(&mut self, source: &str, list: &[u8]) {
        for pair in list.split(|byte| *byte == b',') {
            let (from, to) = split_at_first(pair, b':');
            match (signal::parse(trim(from)), signal::parse(trim(to.unwrap_or_default()))) {
                (Some(SIGKILL | SIGSTOP | SIGCHLD), _) => {
                    refuse(source, pair, " (KILL, STOP and CHLD are never passed on)")
                }
                (Some(from @ 1..=signal::LAST), Some(to)) => self.rewrites[from as usize] = Some(to as u8),
                _ => refuse(source, pair, " (write two signals, such as TERM:QUIT)"),
            }
        }
    }

    fn set_grace(&mut self, source: &str, value: &[u8]) {
        self.grace =
            seconds(trim(value)).unwrap_or_else(|| refuse(source, value, " (write seconds, such as 10 or 0.5)"));
    }
}

fn seconds(text: &[u8]) -> Option<Duration> {
    let (whole, fraction) = split_at_first(text, b'.');
    let fraction = fraction.unwrap_or(b"0");
    let nanoseconds = decimal(fraction)? * 10u32.pow(9u32.checked_sub(fraction.len() as u32)?);
    Some(Duration::new(decimal(whole)?.into(), nanoseconds))
}

/// Like `strtol`: the number at the start, and what follows it. A negative or huge number becomes `u32::MAX`.
fn leading_integer(text: &[u8]) -> (u32, &[u8]) {
    let signed = text.trim_ascii_start();
    let unsigned = if let [b'+' | b'-', rest @ ..] = signed { rest } else { signed };
    match unsigned.split_at_checked(unsigned.iter().take_while(|byte| byte.is_ascii_digit()).count()) {
        Some((digits @ [_, ..], rest)) => {
            (decimal(digits).filter(|value| *value == 0 || !signed.starts_with(b"-")).unwrap_or(u32::MAX), rest)
        }
        _ => (0, text),
    }
}

#[inline(never)]
fn split_at_first(text: &[u8], separator: u8) -> (&[u8], Option<&[u8]>) {
    let mut parts = text.splitn(2, |byte| *byte == separator);
    (parts.next().unwrap_or(text), parts.next())
}

#[inline(never)]
fn trim(text: &[u8]) -> &[u8] {
    text.trim_ascii()
}

#[inline(never)]
fn variable(invocation: &Invocation, name: &str) -> Option<&'static [u8]> {
    invocation.var(name.as_bytes())
}

fn next_value(name: &[u8], option: &[u8], words: &mut Words<'_>) -> &'static [u8] {
    let Some(word) = words.next() else {
        complain!(name, ": option requires an argument -- '", option, "'");
        fail_with_usage()
    };
    word.to_bytes()
}

fn unknown_option(name: &[u8], letter: &[u8]) -> ! {
    complain!(name, ": invalid option -- '", letter, "'\nIf it is meant for the program, put -- before the program.");
    fail_with_usage()
}

fn refuse(source: &str, value: &[u8], cure: &str) -> ! {
    log!(Fatal, "Not a valid option for ", source, ": ", value, cure);
    raw::exit(1)
}

fn fail_with_usage() -> ! {
    let _ = write_all(stderr(), &text!(USAGE));
    raw::exit(1)
}

fn show(text: &str) -> ! {
    raw::exit(write_all(stdout(), text.as_bytes()).is_err().into())
}
