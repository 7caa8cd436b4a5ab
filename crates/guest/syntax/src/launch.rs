//! The launcher's own arguments.

use crate::number::decimal;
use crate::options::{self, Spec, Takes};
use crate::text::join;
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

impl<'a> Request<'a> {
    /// The command, before `${VAR}` is expanded. The default goes in front of words that name no program.
    pub fn command(&self, default_command: &[&'a [u8]]) -> Vec<&'a [u8]> {
        let names_program = self.words.first().is_some_and(|first| !first.starts_with(b"-"));
        [if names_program { &[] } else { default_command }, self.words].concat()
    }
}
