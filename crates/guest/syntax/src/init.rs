//! The init's command line and variables, read as tini reads them with GNU getopt.

use crate::Lookup;
use crate::number::decimal;
use crate::signal::{self, SIGCHLD, SIGKILL, SIGSTOP, Signal};
use crate::text::{join, quoted, split_at_first};
use alloc::vec::Vec;
use core::ffi::CStr;
use core::time::Duration;

pub struct Options<W> {
    /// Never empty once [`Options::read`] has succeeded.
    pub command: Vec<W>,
    pub verbosity: u32,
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

/// Why the init exits without starting a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal<'a> {
    /// `-h` or `--help`
    Help,
    /// `-l`
    License,
    /// `--version`
    Version,
    NoProgram,
    /// The option without its first dash, so a long one starts with its second.
    UnknownOption(&'a [u8]),
    /// The option without its dashes.
    MissingValue(&'a [u8]),
    /// `source` is an option or a variable. `note` is empty, or a remark that starts with a blank.
    BadValue {
        source: &'static str,
        value: &'a [u8],
        note: &'static str,
    },
}

impl Refusal<'_> {
    /// For the builder, in one line. The init itself answers in tini's words.
    pub fn cause(&self) -> Vec<u8> {
        match self {
            Self::Help => join!("the init would take -h or --help for its own, show its help and exit"),
            Self::License => join!("the init would take -l for its own, show its licence and exit"),
            Self::Version => join!("the init would show its version and exit"),
            Self::NoProgram => join!("the init is given no program"),
            Self::UnknownOption(name) => {
                join!("the init would take ", quoted(&join!("-", name)), " for its own, and has no such option")
            }
            Self::MissingValue(name) => {
                join!("the init's option ", if name.len() == 1 { "-" } else { "--" }, name, " has no value")
            }
            Self::BadValue { source, value, note } => join!("the init refuses ", quoted(value), " for ", source, note),
        }
    }
}

/// The command that the init starts when given `arguments`. `variable` looks into the container's environment.
pub fn command<'a>(arguments: &[&'a [u8]], variable: Lookup<'_, 'a>) -> Result<Vec<&'a [u8]>, Refusal<'a>> {
    let mut options = Options::default();
    options.read(arguments, variable).map(|()| options.command)
}

/// An argument, which the init keeps as a C string and the builder as bytes.
pub trait Word<'a>: Copy {
    fn as_bytes(self) -> &'a [u8];
}

impl<'a> Word<'a> for &'a [u8] {
    fn as_bytes(self) -> &'a [u8] {
        self
    }
}

impl<'a> Word<'a> for &'a CStr {
    fn as_bytes(self) -> &'a [u8] {
        self.to_bytes()
    }
}

type Step<'a> = Result<(), Refusal<'a>>;

impl<W> Default for Options<W> {
    fn default() -> Self {
        Self {
            command: Vec::new(),
            verbosity: 1,
            subreaper: false,
            signal_group: false,
            warn_on_reap: false,
            parent_death_signal: 0,
            expected_codes: [false; _],
            rewrites: [None; _],
            grace: Duration::ZERO,
        }
    }
}

impl<'a, W: Word<'a>> Options<W> {
    /// Takes in the arguments after the init's name. Options may follow the program, up to a `--`.
    pub fn read(&mut self, arguments: &[W], variable: Lookup<'_, 'a>) -> Step<'a> {
        let mut words = arguments.iter();
        let mut options_ended = false;
        while let Some(&word) = words.next() {
            let mut next = || words.next().map(|word| word.as_bytes());
            match word.as_bytes() {
                _ if options_ended => self.command.push(word),
                b"--" => options_ended = true,
                [b'-', long @ ..] if long.first() == Some(&b'-') => self.read_long(long, &mut next)?,
                [b'-', cluster @ ..] if !cluster.is_empty() => self.read_cluster(cluster, &mut next)?,
                _ => {
                    self.command.push(word);
                    options_ended = variable(b"POSIXLY_CORRECT").is_some();
                }
            }
        }
        if self.command.is_empty() {
            return Err(Refusal::NoProgram);
        }
        self.read_environment(variable)
    }

    #[inline(always)]
    fn read_cluster(&mut self, mut cluster: &'a [u8], next: impl FnOnce() -> Option<&'a [u8]>) -> Step<'a> {
        while let Some((letter, rest)) = cluster.split_at_checked(1) {
            cluster = rest;
            match letter {
                b"s" => self.subreaper = true,
                b"g" => self.signal_group = true,
                b"w" => self.warn_on_reap = true,
                b"v" => self.verbosity += 1,
                b"h" => return Err(Refusal::Help),
                b"l" => return Err(Refusal::License),
                b"e" | b"p" => {
                    let value = if rest.is_empty() { next().ok_or(Refusal::MissingValue(letter))? } else { rest };
                    let bad = |source| Refusal::BadValue { source, value, note: "" };
                    if letter == b"p" {
                        self.parent_death_signal =
                            signal::parse(value).filter(|signal| *signal != 0).ok_or(bad("-p"))?;
                    } else {
                        let (code, rest) = leading_integer(value);
                        *self.expected_codes.get_mut(code as usize).filter(|_| rest.is_empty()).ok_or(bad("-e"))? =
                            true;
                    }
                    break;
                }
                _ => return Err(Refusal::UnknownOption(letter)),
            }
        }
        Ok(())
    }

    /// `word` starts with the option's second dash.
    #[inline(always)]
    fn read_long(&mut self, word: &'a [u8], next: impl FnOnce() -> Option<&'a [u8]>) -> Step<'a> {
        let (option, attached) = split_at_first(word, b'=');
        let name = option.get(1..).unwrap_or_default();
        match name {
            b"rewrite" | b"grace" => {
                let value = attached.or_else(next).ok_or(Refusal::MissingValue(name))?;
                if name == b"grace" { self.set_grace("--grace", value) } else { self.add_rewrites("--rewrite", value) }
            }
            // After the program these are meant for it, and answering would hide that it never ran.
            b"version" if self.command.is_empty() => Err(Refusal::Version),
            b"help" if self.command.is_empty() => Err(Refusal::Help),
            _ => Err(Refusal::UnknownOption(option)),
        }
    }

    /// Variables win over flags, so a deployment can overrule an image's entrypoint.
    #[inline(always)]
    fn read_environment(&mut self, variable: Lookup<'_, 'a>) -> Step<'a> {
        self.subreaper |= variable(b"TINI_SUBREAPER").is_some();
        self.signal_group |= variable(b"TINI_KILL_PROCESS_GROUP").is_some();
        if let Some(level) = variable(b"TINI_VERBOSITY") {
            self.verbosity = leading_integer(level).0;
        }
        const REWRITE: &str = "SCRATCHKIT_INIT_REWRITE";
        const GRACE: &str = "SCRATCHKIT_INIT_GRACE";
        if let Some(list @ [_, ..]) = variable(REWRITE.as_bytes()) {
            self.add_rewrites(REWRITE, list)?;
        }
        if let Some(seconds @ [_, ..]) = variable(GRACE.as_bytes()) {
            self.set_grace(GRACE, seconds)?;
        }
        Ok(())
    }

    fn add_rewrites(&mut self, source: &'static str, list: &'a [u8]) -> Step<'a> {
        for pair in list.split(|byte| *byte == b',') {
            let (from, to) = split_at_first(pair, b':');
            let note = match (signal::parse(trim(from)), signal::parse(trim(to.unwrap_or_default()))) {
                (Some(SIGKILL | SIGSTOP | SIGCHLD), _) => " (KILL, STOP and CHLD are never passed on)",
                (Some(from @ 1..=signal::LAST), Some(to)) => {
                    self.rewrites[from as usize] = Some(to as u8);
                    continue;
                }
                _ => " (write two signals, such as TERM:QUIT)",
            };
            return Err(Refusal::BadValue { source, value: pair, note });
        }
        Ok(())
    }

    fn set_grace(&mut self, source: &'static str, value: &'a [u8]) -> Step<'a> {
        let note = " (write seconds, such as 10 or 0.5)";
        self.grace = seconds(trim(value)).ok_or(Refusal::BadValue { source, value, note })?;
        Ok(())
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
fn trim(text: &[u8]) -> &[u8] {
    text.trim_ascii()
}
