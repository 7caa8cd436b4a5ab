//! POSIX regular expressions on bytes, with GNU's additions, as in the C locale.
//!
//! All ways to match advance together, so the time is at most the text's length times the compiled pattern's.
//! Back-references cannot be matched that way, and are refused.

mod compile;
mod search;
mod set;
mod step;
#[cfg(test)]
mod tests;

use crate::Outcome;
use alloc::vec::Vec;
use step::Step;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Syntax {
    #[default]
    Basic,
    Extended,
    /// No byte is special.
    Fixed,
}

/// What a match must cover.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Extent {
    #[default]
    Anything,
    /// No letter, digit or `_` is beside it.
    Word,
    Whole,
}

#[derive(Clone, Copy, Default)]
pub struct Options {
    pub syntax: Syntax,
    pub extent: Extent,
    /// Of ASCII's letters only.
    pub ignores_case: bool,
}

pub struct Regex(Vec<Step>);

impl Regex {
    /// As for `grep -E` and awk.
    pub fn extended(pattern: &[u8]) -> Outcome<Self> {
        Self::any_of(&[pattern], Options { syntax: Syntax::Extended, ..Options::default() })
    }

    /// Matches where one of `patterns` does. An error does not repeat the pattern.
    pub fn any_of(patterns: &[&[u8]], options: Options) -> Outcome<Self> {
        compile::all(patterns, options).map(Self).map_err(|fault| fault.as_bytes().to_vec())
    }

    /// Whether some part of `text` matches. A line break in it is an ordinary byte.
    pub fn is_match(&self, text: &[u8]) -> bool {
        search::finds(&self.0, text)
    }
}
