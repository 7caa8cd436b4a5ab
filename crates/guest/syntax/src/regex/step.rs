//! A compiled pattern is a list of steps. To get past the last one is to match.

use super::set::{Set, is_word};

/// Distances are relative, so that a copy of some steps repeats them.
#[derive(Clone, Copy)]
pub enum Step {
    Byte(Set),
    At(Place),
    Jump(isize),
    /// Goes on with the next step, and also jumps.
    Fork(isize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Start,
    End,
    WordEdge,
    NoWordEdge,
    WordStart,
    WordEnd,
    NoWordBefore,
    NoWordAfter,
}

impl Place {
    pub fn is_between(self, before: Option<u8>, after: Option<u8>) -> bool {
        let (word_before, word_after) = (before.is_some_and(is_word), after.is_some_and(is_word));
        match self {
            Self::Start => before.is_none(),
            Self::End => after.is_none(),
            Self::WordEdge => word_before != word_after,
            Self::NoWordEdge => word_before == word_after,
            Self::WordStart => !word_before && word_after,
            Self::WordEnd => word_before && !word_after,
            Self::NoWordBefore => !word_before,
            Self::NoWordAfter => !word_after,
        }
    }
}
