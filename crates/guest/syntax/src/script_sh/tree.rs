//! A script as the parser understood it.

use crate::expand::is_name;
use crate::text::split_at_first;
use alloc::vec::Vec;

pub struct Program {
    pub list: List,
    /// The bodies of the here-documents.
    pub documents: Vec<Word>,
    /// It is no `-c` string.
    pub is_file: bool,
    pub(super) text: Vec<u8>,
}

impl Program {
    /// The line of a command's `at`.
    pub fn line(&self, at: usize) -> u32 {
        super::line_at(&self.text, at)
    }
}

pub type List = Vec<Pipeline>;

pub struct Pipeline {
    pub when: When,
    pub is_negated: bool,
    pub commands: Vec<Command>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum When {
    Always,
    /// It stands behind `&&`.
    AfterSuccess,
    /// It stands behind `||`.
    AfterFailure,
}

pub struct Command {
    /// Where it starts in the text.
    pub at: usize,
    pub kind: Kind,
    pub redirections: Vec<Redirection>,
}

pub enum Kind {
    /// The first `assignments` words are those before the command's name.
    Simple {
        assignments: usize,
        words: Vec<Word>,
    },
    Group(List),
    /// Conditions and their branches in turn, and last perhaps the branch of `else`.
    If(Vec<List>),
    Case {
        subject: Word,
        arms: Vec<(Vec<Word>, List)>,
    },
}

pub struct Redirection {
    /// 0, 1 or 2.
    pub stream: u8,
    pub target: Target,
}

pub enum Target {
    File(Access, Word),
    /// Wherever stream 1 or 2 leads by then.
    Stream(u8),
    /// An index of [`Program::documents`].
    Document(usize),
}

#[derive(Clone, Copy)]
pub enum Access {
    Read,
    Write,
    Append,
}

#[derive(Default)]
pub struct Word(pub Vec<Part>);

pub struct Part {
    /// Plain text, or a parameter's name.
    pub text: Vec<u8>,
    pub is_quoted: bool,
    pub form: Form,
}

pub enum Form {
    Text,
    Parameter,
    /// `${NAME:-word}` and its kin, whose `sign` is one of `-=?+`. With a colon, an empty value counts as unset.
    Choice {
        sign: u8,
        has_colon: bool,
        word: Word,
    },
}

impl Word {
    /// Its text, if it has no parameter.
    pub fn literal(&self) -> Option<Vec<u8>> {
        let mut text = Vec::new();
        for part in &self.0 {
            let Form::Text = part.form else { return None };
            text.extend_from_slice(&part.text);
        }
        Some(text)
    }

    /// The name, if it starts like `NAME=`.
    pub fn assigned_name(&self) -> Option<&[u8]> {
        let (name, value) = split_at_first(self.plain_start(), b'=');
        (value.is_some() && is_name(name)).then_some(name)
    }

    /// What stands before its first quote or parameter.
    pub(super) fn plain_start(&self) -> &[u8] {
        match self.0.first() {
            Some(Part { text, is_quoted: false, form: Form::Text }) => text,
            _ => b"",
        }
    }

    pub(super) fn push(&mut self, text: &[u8], is_quoted: bool) {
        match self.0.last_mut() {
            Some(last @ Part { form: Form::Text, .. }) if last.is_quoted == is_quoted => {
                last.text.extend_from_slice(text)
            }
            _ => self.0.push(Part { text: text.to_vec(), is_quoted, form: Form::Text }),
        }
    }
}
