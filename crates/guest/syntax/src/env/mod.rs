//! The arguments of `env`, as GNU's reads them.

mod split;

use crate::options::{self, Spec, Takes};
use crate::text::{join, split_at_first};
use crate::{Lookup, Outcome};
use alloc::vec::Vec;

/// A variable's value can hold another `-S`, so splitting need not end by itself.
const MAX_SPLITS: u32 = 16;

/// What `env` is asked to do.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Request {
    pub starts_empty: bool,
    pub unset: Vec<Vec<u8>>,
    pub folder: Option<Vec<u8>>,
    pub ends_with_zero: bool,
    /// An option of GNU's `env` that ours lacks. None of them changes which program is run.
    pub gnu_option: Option<&'static str>,
    /// `NAME=value`
    pub settings: Vec<Vec<u8>>,
    /// If it is empty, `env` prints the environment.
    pub command: Vec<Vec<u8>>,
}

#[derive(Clone, Copy)]
enum Flag {
    Empty,
    Unset,
    Folder,
    Null,
    Split,
    Gnu(&'static str),
}

const FLAGS: &[Spec<Flag>] = &[
    Spec("i", "ignore-environment", Takes::Nothing, Flag::Empty),
    Spec("u", "unset", Takes::Value, Flag::Unset),
    Spec("C", "chdir", Takes::Value, Flag::Folder),
    Spec("0", "null", Takes::Nothing, Flag::Null),
    Spec("S", "split-string", Takes::Value, Flag::Split),
    Spec("v", "debug", Takes::Nothing, Flag::Gnu("-v")),
    Spec("a", "argv0", Takes::Value, Flag::Gnu("-a")),
    Spec("", "block-signal", Takes::OptionalValue, Flag::Gnu("--block-signal")),
    Spec("", "default-signal", Takes::OptionalValue, Flag::Gnu("--default-signal")),
    Spec("", "ignore-signal", Takes::OptionalValue, Flag::Gnu("--ignore-signal")),
    Spec("", "list-signal-handling", Takes::Nothing, Flag::Gnu("--list-signal-handling")),
];

/// `variable` serves `${NAME}` in the string of `-S`.
pub fn parse(arguments: &[&[u8]], variable: Lookup<'_, '_>) -> Outcome<Request> {
    let mut request = Request::default();
    let mut words: Vec<Vec<u8>> = arguments.iter().map(|word| word.to_vec()).collect();
    let mut splits = 0;
    // Options end at the first operand; what follows belongs to the command.
    while let Some(first @ [b'-', _, ..]) = words.first().map(Vec::as_slice) {
        if first == b"--" {
            words.remove(0);
            break;
        }
        // An option is one word, or two if its value stands apart.
        let read = |count| options::parse(FLAGS, words.iter().take(count).map(Vec::as_slice)).map(|line| (count, line));
        let (count, line) = read(1).or_else(|_| read(2))?;
        let mut inserted = Vec::new();
        for (flag, value) in line.options {
            let value = value.unwrap_or_default();
            match flag {
                Flag::Empty => request.starts_empty = true,
                Flag::Unset => request.unset.push(value.to_vec()),
                Flag::Folder => request.folder = Some(value.to_vec()),
                Flag::Null => request.ends_with_zero = true,
                Flag::Split if splits == MAX_SPLITS => return Err(join!("-S is nested too deeply")),
                Flag::Split => (inserted, splits) = (split::split(value, variable)?, splits + 1),
                Flag::Gnu(option) => request.gnu_option = Some(option),
            }
        }
        inserted.extend(words.into_iter().skip(count));
        words = inserted;
    }
    if words.first().is_some_and(|first| first == b"-") {
        words.remove(0);
        request.starts_empty = true;
    }
    request.command = words.split_off(words.iter().take_while(|word| word.contains(&b'=')).count());
    request.settings = words;
    Ok(request)
}

impl Request {
    /// The value that the command sees for a variable, such as the PATH that it is found through.
    pub fn variable<'a>(&'a self, name: &[u8], inherited: Option<&'a [u8]>) -> Option<&'a [u8]> {
        let set = self.settings.iter().map(|setting| split_at_first(setting, b'=')).rfind(|(key, _)| *key == name);
        let is_dropped = self.starts_empty || self.unset.iter().any(|unset| unset == name);
        set.map_or(inherited.filter(|_| !is_dropped), |(_, value)| value)
    }
}
