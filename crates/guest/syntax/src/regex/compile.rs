//! From patterns to steps. What POSIX leaves open is read as GNU's grep reads it.

use super::set::Set;
use super::step::{Place, Step};
use super::{Extent, Options, Syntax};
use crate::number::decimal;
use crate::text::split_at_first;
use alloc::vec::Vec;

const MAX_STEPS: usize = 100_000;
const MAX_DEPTH: usize = 100;
const MAX_COUNT: u32 = 32_767;
const TOO_LARGE: &str = "the pattern is too large: shorten it, or lower its counts";
const BAD_COUNT: &str = "a count must be {N}, {N,}, {,M} or {N,M}, with N up to M, and M up to 32767";

type Result<T = ()> = core::result::Result<T, &'static str>;

pub fn all(patterns: &[&[u8]], options: Options) -> Result<Vec<Step>> {
    let mut compiler = Compiler { rest: &[], options, steps: Vec::new() };
    if patterns.is_empty() {
        compiler.push(Step::Byte(Set::default()))?;
    }
    for (number, pattern) in patterns.iter().enumerate() {
        let start = compiler.steps.len();
        compiler.rest = pattern;
        compiler.alternatives(0)?;
        if number > 0 {
            compiler.either(0, start)?;
        }
    }
    let (before, after) = match options.extent {
        Extent::Anything => return Ok(compiler.steps),
        Extent::Word => (Place::NoWordBefore, Place::NoWordAfter),
        Extent::Whole => (Place::Start, Place::End),
    };
    compiler.insert(0, Step::At(before))?;
    compiler.push(Step::At(after))?;
    Ok(compiler.steps)
}

struct Compiler<'a> {
    rest: &'a [u8],
    options: Options,
    steps: Vec<Step>,
}

impl<'a> Compiler<'a> {
    fn insert(&mut self, index: usize, step: Step) -> Result {
        self.steps.insert(index, step);
        if self.steps.len() > MAX_STEPS { Err(TOO_LARGE) } else { Ok(()) }
    }

    fn push(&mut self, step: Step) -> Result {
        self.insert(self.steps.len(), step)
    }

    /// Makes a choice between the steps from `first` to `second`, and those from there on.
    fn either(&mut self, first: usize, second: usize) -> Result {
        self.insert(second, Step::Jump((self.steps.len() - second + 1) as isize))?;
        self.insert(first, Step::Fork((second - first + 2) as isize))
    }

    /// What follows the operator `sign`, if that comes next. The basic syntax has a backslash before all but `*`.
    fn after(&self, sign: u8) -> Option<&'a [u8]> {
        let rest = match self.options.syntax {
            Syntax::Fixed => return None,
            Syntax::Basic if sign != b'*' => self.rest.strip_prefix(b"\\")?,
            _ => self.rest,
        };
        rest.strip_prefix(&[sign])
    }

    fn takes(&mut self, sign: u8) -> bool {
        self.after(sign).map(|rest| self.rest = rest).is_some()
    }

    fn is_basic(&self) -> bool {
        self.options.syntax == Syntax::Basic
    }

    fn is_at_end_of_branch(&self, depth: usize) -> bool {
        self.rest.is_empty() || self.after(b'|').is_some() || depth > 0 && self.after(b')').is_some()
    }

    fn alternatives(&mut self, depth: usize) -> Result {
        let first = self.steps.len();
        self.branch(depth)?;
        while self.takes(b'|') {
            let second = self.steps.len();
            self.branch(depth)?;
            self.either(first, second)?;
        }
        Ok(())
    }

    fn branch(&mut self, depth: usize) -> Result {
        let (whole, mut last_atom, mut has_only_anchors) = (self.rest.len(), self.steps.len(), true);
        while !self.is_at_end_of_branch(depth) {
            // With nothing to repeat, a basic pattern's `*` is an ordinary character.
            if !(has_only_anchors && self.is_basic())
                && let Some((least, most)) = self.repetition()?
            {
                self.repeat(last_atom, least, most)?;
                continue;
            }
            last_atom = self.steps.len();
            if self.takes(b'(') {
                has_only_anchors = false;
                self.group(depth + 1)?;
            } else {
                let step = self.atom(self.rest.len() == whole, depth)?;
                has_only_anchors &= matches!(step, Step::At(_));
                self.push(step)?;
            }
        }
        Ok(())
    }

    fn group(&mut self, depth: usize) -> Result {
        if depth > MAX_DEPTH {
            return Err("groups are nested more than 100 deep");
        }
        self.alternatives(depth)?;
        if self.takes(b')') { Ok(()) } else { Err("a ( is not closed: write [(] for the character") }
    }

    fn atom(&mut self, is_first: bool, depth: usize) -> Result<Step> {
        let literal = match self.next()? {
            byte if self.options.syntax == Syntax::Fixed => byte,
            b'.' => return Ok(Step::Byte(Set::default().inverted())),
            b'[' => return Set::bracketed(&mut self.rest, self.options.ignores_case).map(Step::Byte),
            b'^' if is_first || !self.is_basic() => return Ok(Step::At(Place::Start)),
            b'$' if self.is_at_end_of_branch(depth) || !self.is_basic() => return Ok(Step::At(Place::End)),
            b'\\' => match self.next()? {
                b'1'..=b'9' => return Err("back-references such as \\1 are not supported"),
                b')' if self.is_basic() => return Err("a \\) closes no group: write ) for the character"),
                byte => match escape(byte) {
                    Some(step) => return Ok(step),
                    None => byte,
                },
            },
            byte => byte,
        };
        let set = Set::of(&[literal, literal]);
        Ok(Step::Byte(if self.options.ignores_case { set.in_both_cases() } else { set }))
    }

    fn next(&mut self) -> Result<u8> {
        self.rest.split_off_first().copied().ok_or("the pattern ends with a backslash: write \\\\ for the character")
    }

    /// The least and the most times, if a repetition comes next.
    fn repetition(&mut self) -> Result<Option<(u32, Option<u32>)>> {
        for (sign, least, most) in [(b'*', 0, None), (b'+', 1, None), (b'?', 0, Some(1))] {
            if self.takes(sign) {
                return Ok(Some((least, most)));
            }
        }
        let (Some(inside), before) = (self.after(b'{'), self.rest) else { return Ok(None) };
        let counts;
        (counts, self.rest) = inside.split_at(inside.iter().take_while(|it| matches!(it, b'0'..=b'9' | b',')).count());
        if !self.takes(b'}') {
            // In an extended pattern, such a brace is an ordinary character, as in JSON.
            self.rest = before;
            return if self.is_basic() { Err(BAD_COUNT) } else { Ok(None) };
        }
        let count = |digits: &[u8]| decimal(digits).filter(|count| *count <= MAX_COUNT).ok_or(BAD_COUNT);
        let (low, high) = split_at_first(counts, b',');
        let least = if low.is_empty() && high.is_some() { 0 } else { count(low)? };
        let most = match high {
            None => Some(least),
            Some([]) => None,
            Some(digits) => Some(count(digits)?),
        };
        if most.is_some_and(|most| most < least) { Err(BAD_COUNT) } else { Ok(Some((least, most))) }
    }

    /// Repeats the steps from `start` on.
    fn repeat(&mut self, start: usize, least: u32, most: Option<u32>) -> Result {
        let body = self.steps.split_off(start);
        let length = body.len() as isize;
        for copy in 0..most.unwrap_or(least.max(1)) {
            if copy >= least {
                // An endless repetition has one more step to jump over.
                self.push(Step::Fork(length + 1 + isize::from(most.is_none())))?;
            }
            body.iter().try_for_each(|step| self.push(*step))?;
        }
        if most.is_none() { self.push(Step::Fork(-length)) } else { Ok(()) }
    }
}

fn escape(letter: u8) -> Option<Step> {
    Some(match letter {
        b's' => Step::Byte(Set::of(Set::SPACE)),
        b'S' => Step::Byte(Set::of(Set::SPACE).inverted()),
        b'w' => Step::Byte(Set::of(Set::WORD)),
        b'W' => Step::Byte(Set::of(Set::WORD).inverted()),
        b'b' => Step::At(Place::WordEdge),
        b'B' => Step::At(Place::NoWordEdge),
        b'<' => Step::At(Place::WordStart),
        b'>' => Step::At(Place::WordEnd),
        b'`' => Step::At(Place::Start),
        b'\'' => Step::At(Place::End),
        _ => return None,
    })
}
