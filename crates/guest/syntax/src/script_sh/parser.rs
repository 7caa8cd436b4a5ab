//! The parser's place in the text, and the smallest steps through it.

use super::redirections::Announced;
use super::tree::Word;
use super::{IsPresent, Outcome, Refusal, line_at};
use alloc::boxed::Box;
use alloc::vec::Vec;

/// Both the parser and the program recurse this deep.
const MAX_DEPTH: u32 = 64;

pub(super) struct Parser<'a> {
    pub(super) text: &'a [u8],
    pub(super) at: usize,
    pub(super) is_file: bool,
    pub(super) is_present: IsPresent<'a>,
    /// The here-documents whose bodies start after this line.
    pub(super) announced: Vec<Announced>,
    pub(super) documents: Vec<Word>,
    pub(super) is_in_document: bool,
    pub(super) word_count: u32,
    depth: u32,
}

impl<'a> Parser<'a> {
    pub(super) fn new(text: &'a [u8], is_file: bool, is_present: IsPresent<'a>) -> Self {
        let (announced, documents) = Default::default();
        Self { text, at: 0, is_file, is_present, announced, documents, is_in_document: false, word_count: 0, depth: 0 }
    }

    pub(super) fn rest(&self) -> &'a [u8] {
        self.text.get(self.at..).unwrap_or_default()
    }

    /// The next byte. A backslash may continue a line anywhere, even within an operator.
    pub(super) fn peek(&mut self) -> Option<u8> {
        while let [b'\\', b'\n', ..] = self.rest() {
            self.at += 2;
        }
        self.rest().first().copied()
    }

    /// Steps over `token`, if it comes next.
    pub(super) fn take(&mut self, token: &str) -> bool {
        let start = self.at;
        for byte in token.bytes() {
            if self.peek() != Some(byte) {
                self.at = start;
                return false;
            }
            self.at += 1;
        }
        true
    }

    pub(super) fn sees(&mut self, token: &str) -> bool {
        let start = self.at;
        let is_next = self.take(token);
        self.at = start;
        is_next
    }

    pub(super) fn take_while(&mut self, is_wanted: fn(u8) -> bool) -> Vec<u8> {
        let mut taken = Vec::new();
        while let Some(byte) = self.peek().filter(|byte| is_wanted(*byte)) {
            taken.push(byte);
            self.at += 1;
        }
        taken
    }

    /// The next word as it is spelled, which is how keywords are known.
    pub(super) fn next_spelling(&mut self) -> Vec<u8> {
        let start = self.at;
        let spelling = self.take_while(|byte| !ends_word(byte));
        self.at = start;
        spelling
    }

    pub(super) fn take_keyword(&mut self, keyword: &str) -> bool {
        self.next_spelling() == keyword.as_bytes() && self.take(keyword)
    }

    /// Also skips a comment.
    pub(super) fn skip_blanks(&mut self) {
        while self.take(" ") || self.take("\t") {}
        if self.take("#") {
            self.at += self.rest().iter().take_while(|byte| **byte != b'\n').count();
        }
    }

    pub(super) fn skip_lines(&mut self) -> Outcome {
        self.skip_blanks();
        while self.take("\n") {
            self.read_documents()?;
            self.skip_blanks();
        }
        Ok(())
    }

    pub(super) fn descend(&mut self) -> Outcome {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(self.malformed(self.at, "the nesting is deeper than 64 levels", "use fewer"));
        }
        Ok(())
    }

    pub(super) fn ascend(&mut self) {
        self.depth -= 1;
    }

    pub(super) fn place(&self, at: usize, refusal: Box<Refusal>) -> Box<Refusal> {
        refusal.in_line(line_at(self.text, at))
    }

    pub(super) fn malformed(&self, at: usize, cause: &str, cure: &'static str) -> Box<Refusal> {
        self.place(at, Refusal::new(cause, cure))
    }

    pub(super) fn unsupported(&self, construct: &str, spelling: &[u8], cure: &'static str) -> Box<Refusal> {
        self.place(self.at, Refusal::unsupported(construct, spelling, cure))
    }
}

pub(super) fn ends_word(byte: u8) -> bool {
    b" \t\n;&|<>()".contains(&byte)
}
