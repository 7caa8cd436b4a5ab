//! The launcher's own arguments.

use crate::number::decimal;
use crate::options::{self, Spec, Takes};
use crate::text::{has_ending, join};
use crate::{Outcome, settings};
use alloc::vec::Vec;

#[derive(Debug, PartialEq, Eq)]
pub struct Request<'a> {
    /// The path of the settings.
    pub settings: &'a [u8],
    /// What follows the options, as far as `--keep` leaves it.
    pub words: &'a [&'a [u8]],
}

#[derive(Clone, Copy)]
enum Flag {
    Settings,
    Keep,
    Help,
}

const FLAGS: [Spec<Flag>; 3] = [
    Spec("", "settings", Takes::Value, Flag::Settings),
    Spec("", "keep", Takes::Value, Flag::Keep),
    Spec("h", "help", Takes::Nothing, Flag::Help),
];

/// Reads the arguments after the launcher's name. `--help` gives no request.
pub fn request<'a>(arguments: &'a [&'a [u8]]) -> Outcome<Option<Request<'a>>> {
    let end = match arguments {
        [[b'-', ..], ..] => arguments.iter().position(|word| *word == b"--").map_or(arguments.len(), |at| at + 1),
        _ => 0,
    };
    let (ours, words) = arguments.split_at(end);
    let line = options::parse(&FLAGS, ours.iter().copied())?;
    if !line.operands.is_empty() {
        return Err(join!("put -- between the options and the program"));
    }
    let mut request = Request { settings: settings::PATH.as_bytes(), words };
    for (flag, value) in line.options {
        let value = value.unwrap_or_default();
        match flag {
            Flag::Settings => request.settings = value,
            Flag::Keep => {
                let count = decimal(value).ok_or_else(|| join!("--keep takes a number"))?;
                request.words = request.words.get(..count as usize).unwrap_or(request.words);
            }
            Flag::Help => return Ok(None),
        }
    }
    Ok(Some(request))
}

/// What the launcher is to run.
pub struct Command<'a> {
    /// Before `${VAR}` is expanded.
    pub words: Vec<&'a [u8]>,
    /// Whether the container is to be prepared for it.
    pub is_prepared: bool,
}

impl<'a> Request<'a> {
    /// The default command goes in front of words that name no program.
    pub fn command(&self, choice: &settings::Choice<'a>) -> Command<'a> {
        let is_argument = |word: &[u8]| {
            word.starts_with(b"-") || choice.default_command_for.iter().any(|ending| has_ending(word, ending))
        };
        let names_program = self.words.first().is_some_and(|first| !is_argument(first));
        let mut words = [if names_program { &[] } else { &choice.default_command[..] }, self.words].concat();
        let name = words.first().and_then(|program| program.rsplit(|byte| *byte == b'/').next());
        let is_prepared = name.is_some_and(|name| choice.only_for.is_empty() || choice.only_for.contains(&name))
            && !words.iter().any(|word| choice.not_with.contains(word));
        if is_prepared {
            words = [&words[..1], &choice.arguments, &words[1..]].concat();
        }
        Command { words, is_prepared }
    }
}
