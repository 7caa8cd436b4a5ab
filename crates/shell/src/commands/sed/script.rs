//! Parses the scripts of `sed`. Jumps and the hold space are not modelled.

use crate::pattern;
use regex::Regex;

pub(super) struct Step {
    pub(super) first: Option<Address>,
    pub(super) last: Option<Address>,
    pub(super) is_negated: bool,
    pub(super) action: Action,
}

pub(super) enum Address {
    Line(usize),
    LastLine,
    Match(Regex),
}

pub(super) enum Action {
    /// The steps up to this index are only taken where the address matches.
    Block(usize),
    /// `occurrence` counts from 1.
    Substitute { regex: Regex, replacement: String, occurrence: usize, is_global: bool, prints: bool },
    /// `a`, `i` or `c`, with its text.
    Text(char, String),
    /// `d`, `p`, `q` or `n`.
    Plain(char),
}

struct Parser<'a> {
    rest: std::iter::Peekable<std::str::Chars<'a>>,
    is_extended: bool,
    /// An empty regular expression stands for the one before.
    last_pattern: String,
}

pub(super) fn parse(script: &str, is_extended: bool) -> Option<Vec<Step>> {
    let mut parser = Parser { rest: script.chars().peekable(), is_extended, last_pattern: String::new() };
    let (mut steps, mut open) = (Vec::<Step>::new(), Vec::<usize>::new());
    loop {
        parser.take_while(|c| c.is_whitespace() || c == ';');
        match parser.rest.peek() {
            None => return open.is_empty().then_some(steps),
            Some('#') => drop(parser.take_while(|c| c != '\n')),
            Some('}') => {
                parser.rest.next();
                let end = steps.len();
                steps[open.pop()?].action = Action::Block(end);
            }
            Some(_) => {
                let step = parser.step()?;
                open.extend(matches!(step.action, Action::Block(_)).then_some(steps.len()));
                steps.push(step);
            }
        }
    }
}

impl Parser<'_> {
    fn take_while(&mut self, is_taken: impl Fn(char) -> bool) -> String {
        std::iter::from_fn(|| self.rest.next_if(|c| is_taken(*c))).collect()
    }

    fn eat(&mut self, c: char) -> bool {
        self.take_while(|c| c == ' ' || c == '\t');
        self.rest.next_if_eq(&c).is_some()
    }

    fn step(&mut self) -> Option<Step> {
        let first = self.address()?;
        let last = if self.eat(',') { Some(self.address()??) } else { None };
        let is_negated = self.eat('!');
        let action = match self.rest.find(|c| *c != ' ')? {
            '{' => Action::Block(0),
            letter @ ('d' | 'p' | 'q' | 'n') => Action::Plain(letter),
            letter @ ('a' | 'i' | 'c') => Action::Text(letter, self.text()),
            's' => {
                let delimiter = self.rest.next()?;
                let (pattern, replacement) = (self.delimited(delimiter)?, self.delimited(delimiter)?);
                let flags = self.take_while(|c| "gpiI0123456789".contains(c));
                Action::Substitute {
                    regex: self.regex(pattern, flags.contains(['i', 'I']))?,
                    occurrence: flags.replace(char::is_alphabetic, "").parse().unwrap_or(1),
                    is_global: flags.contains('g'),
                    prints: flags.contains('p'),
                    replacement,
                }
            }
            _ => return None,
        };
        Some(Step { first, last, is_negated, action })
    }

    /// The outer `None` is for a fault, and the inner one for no address.
    fn address(&mut self) -> Option<Option<Address>> {
        let delimiter = match () {
            () if self.eat('$') => return Some(Some(Address::LastLine)),
            () if self.eat('/') => '/',
            () if self.eat('\\') => self.rest.next()?,
            () => return Some(self.take_while(|c| c.is_ascii_digit()).parse().ok().map(Address::Line)),
        };
        let (pattern, ignores_case) = (self.delimited(delimiter)?, self.eat('I'));
        Some(Some(Address::Match(self.regex(pattern, ignores_case)?)))
    }

    fn regex(&mut self, pattern: String, ignores_case: bool) -> Option<Regex> {
        if !pattern.is_empty() {
            // sed replaces these first, so they also count in brackets.
            let pieces = pattern.split("\\\\").map(|piece| piece.replace("\\t", "\t").replace("\\n", "\n"));
            self.last_pattern = Vec::from_iter(pieces).join("\\\\");
        }
        pattern::regex(&self.last_pattern, self.is_extended, ignores_case)
    }

    fn delimited(&mut self, delimiter: char) -> Option<String> {
        let (mut text, mut is_in_brackets) = (String::new(), false);
        loop {
            match self.rest.next()? {
                c if c == delimiter && !(is_in_brackets && self.rest.peek() == Some(&']')) => return Some(text),
                '\\' => match self.rest.next()? {
                    c if c == delimiter && !"&.*".contains(c) && (c != '|' || !self.is_extended) => text.push(c),
                    c => text.extend(['\\', c]),
                },
                c => {
                    is_in_brackets = c == '[' || is_in_brackets && c != ']';
                    text.push(c);
                }
            }
        }
    }

    fn text(&mut self) -> String {
        if self.eat('\\') {
            self.rest.next_if_eq(&'\n');
        }
        let mut text = String::new();
        while let Some(c) = self.rest.next_if(|c| *c != '\n') {
            text.extend(if c == '\\' { self.rest.next().map(unescaped) } else { Some(c) });
        }
        text
    }
}

/// What a character stands for after a backslash.
pub(super) fn unescaped(c: char) -> char {
    match c {
        'n' => '\n',
        't' => '\t',
        _ => c,
    }
}
