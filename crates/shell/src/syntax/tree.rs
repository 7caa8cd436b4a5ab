//! A parsed script.

use std::cell::OnceCell;
use std::rc::Rc;

pub(crate) type Word = Vec<Part>;

pub(crate) enum Part {
    Plain(String),
    Quoted(String),
    DoubleQuoted(Word),
    Parameter(String, Operator),
    Command(Command),
    Arithmetic(Word),
    /// An array, or another form that is not modelled.
    Unknown,
}

pub(crate) enum Operator {
    None,
    Length,
    /// One of `-`, `=`, `+` and `?`. With a colon, an empty value counts as none.
    Alternative {
        sign: char,
        has_colon: bool,
        word: Word,
    },
    /// `#` or `%`, which are doubled for the longest match.
    Trim {
        is_suffix: bool,
        is_longest: bool,
        pattern: Word,
    },
    Replace {
        is_global: bool,
        pattern: Word,
        replacement: Word,
    },
}

pub(crate) enum Command {
    Simple {
        assignments: Vec<(String, Word)>,
        words: Vec<Word>,
    },
    Redirected(Box<Command>, Vec<Redirection>),
    Sequence(Vec<Command>),
    /// Each runs if the one before succeeded (`&&`, true) or failed (`||`, false).
    Chain(Box<Command>, Vec<(bool, Command)>),
    Not(Box<Command>),
    Pipeline(Vec<Command>),
    Subshell(Box<Command>),
    If {
        branches: Vec<(Command, Command)>,
        otherwise: Box<Command>,
    },
    /// `while`, or `until` if it does not go on after success.
    Loop {
        goes_on_after_success: bool,
        condition: Box<Command>,
        body: Box<Command>,
    },
    For {
        name: String,
        words: Vec<Word>,
        body: Box<Command>,
    },
    Case(Word, Vec<(Vec<Word>, Command)>),
    Function(String, Rc<Command>),
    /// bash's `[[ ]]`.
    Condition(Vec<Word>),
}

pub(crate) struct Redirection {
    pub(crate) descriptor: usize,
    pub(crate) target: Target,
}

pub(crate) enum Target {
    Read(Word),
    Write(Word),
    Append(Word),
    Descriptor(Word),
    /// A here-document, whose text follows the line of its command.
    Text(Rc<OnceCell<Word>>),
}
