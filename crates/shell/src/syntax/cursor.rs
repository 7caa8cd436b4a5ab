//! The parser's place in a script, and what lies between words.

use super::tree::Word;
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;

/// Real scripts nest about a dozen levels.
const MAX_DEPTH: usize = 100;

/// The error says what was expected, and on which line.
pub(super) type Parsed<T> = Result<T, String>;

pub(super) struct Parser<'a> {
    text: &'a str,
    pub(super) rest: &'a str,
    pub(super) depth: usize,
    /// Those that start on the next line.
    pub(super) documents: Vec<Document>,
    pub(super) command_names: BTreeSet<String>,
}

pub(super) struct Document {
    pub(super) end: String,
    pub(super) strips_tabs: bool,
    pub(super) is_quoted: bool,
    pub(super) text: Rc<OnceCell<Word>>,
}

pub(crate) fn is_name(text: &str) -> bool {
    !text.is_empty() && !text.starts_with(|c: char| c.is_ascii_digit()) && text.chars().all(is_name_character)
}

pub(super) fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

pub(super) fn ends_word(c: char) -> bool {
    " \t\n;&|<>()".contains(c)
}

impl<'a> Parser<'a> {
    pub(super) fn new(text: &'a str, depth: usize) -> Self {
        Self { text, rest: text, depth, documents: Vec::new(), command_names: BTreeSet::new() }
    }

    pub(super) fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub(super) fn next(&mut self) -> Option<char> {
        let c = self.peek()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    pub(super) fn eat(&mut self, start: &str) -> bool {
        self.rest.strip_prefix(start).map(|rest| self.rest = rest).is_some()
    }

    pub(super) fn take_while(&mut self, is_taken: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|c| !is_taken(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    /// Also passes a comment, up to its line's end.
    pub(super) fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
        if self.rest.starts_with('#') {
            self.take_while(|c| c != '\n');
        }
    }

    /// The next word as it is written, if it has no blank.
    pub(super) fn keyword(&mut self) -> &'a str {
        self.skip_blanks();
        self.rest.split(|c| ends_word(c) || c == '\\').next().unwrap_or_default()
    }

    pub(super) fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.keyword() == keyword && self.eat(keyword)
    }

    pub(super) fn expect(&mut self, token: &str) -> Parsed<()> {
        self.skip_blanks();
        if self.eat(token) { Ok(()) } else { self.fault(&format!("`{token}`")) }
    }

    pub(super) fn fault<T>(&self, expected: &str) -> Parsed<T> {
        let line = self.text[..self.text.len() - self.rest.len()].matches('\n').count() + 1;
        Err(format!("{expected} was expected on line {line}"))
    }

    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MAX_DEPTH {
            return self.fault("less nesting");
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }
}
