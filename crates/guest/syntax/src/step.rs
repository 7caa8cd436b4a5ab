//! The launcher's steps, their conditions, and the words of their commands.

use crate::expand::{self, is_name};
use crate::settings::{Pairs, Texts};
use crate::text::{join, split_at_first};
use crate::{Lookup, Outcome, sh};
use alloc::vec::Vec;

/// The word that stands for the container's command.
pub const WHOLE_COMMAND: &[u8] = b"$@";
pub const DECOMPRESSOR: &str = "/usr/libexec/scratchkit-decompress";

pub struct Step<'a> {
    /// Conditions, all of which must hold.
    pub when: Texts<'a>,
    pub action: Action<'a>,
}

pub enum Action<'a> {
    Fail(&'a [u8]),
    Say(&'a [u8]),
    Set(Pairs<'a>),
    Write { path: &'a [u8], text: &'a [u8], is_append: bool },
    Templates(Templates<'a>),
    Run(Run<'a>),
    Serve(Serve<'a>),
    Scripts(Scripts<'a>),
}

#[derive(Default)]
pub struct Run<'a> {
    pub command: Texts<'a>,
    pub input: Vec<Input<'a>>,
    /// Its output is the input, in place of `input`.
    pub input_command: Texts<'a>,
    /// Each variable, and the first word of the line of output that has its value.
    pub capture: Pairs<'a>,
    pub is_quiet: bool,
}

pub enum Input<'a> {
    Text(&'a [u8]),
    /// A file in which references are expanded.
    Template(&'a [u8]),
    File(&'a [u8]),
}

/// A server that stays up until the last step has ended.
#[derive(Default)]
pub struct Serve<'a> {
    pub command: Texts<'a>,
    pub ready: Texts<'a>,
    pub stop_signal: &'a [u8],
    /// A command, in place of the signal.
    pub stop: Texts<'a>,
}

#[derive(Default)]
pub struct Scripts<'a> {
    pub folder: &'a [u8],
    pub order: Order,
    /// The endings of names, and the command that reads such a file.
    pub readers: Vec<(&'a [u8], Texts<'a>)>,
    pub refused: Texts<'a>,
}

#[derive(Default)]
pub struct Templates<'a> {
    pub from: &'a [u8],
    pub suffix: &'a [u8],
    pub to: &'a [u8],
    /// A regular expression for the names of the variables.
    pub only: &'a [u8],
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Order {
    #[default]
    Bytes,
    Dictionary,
}

impl<'a> Step<'a> {
    /// Each command that it may start.
    pub fn commands(&self) -> Vec<&[&'a [u8]]> {
        let all: Vec<&[&[u8]]> = match &self.action {
            Action::Run(run) => alloc::vec![&run.command, &run.input_command],
            Action::Serve(serve) => alloc::vec![&serve.command, &serve.ready, &serve.stop],
            Action::Scripts(scripts) => scripts.readers.iter().map(|(_, command)| &command[..]).collect(),
            _ => Vec::new(),
        };
        all.into_iter().filter(|command| !command.is_empty()).collect()
    }
}

/// `NAME`, `NAME=value`, or either behind `!`. Anything else gives no answer.
pub fn holds(condition: &[u8], lookup: Lookup<'_, '_>) -> Option<bool> {
    let negated = condition.strip_prefix(b"!");
    let (name, wanted) = split_at_first(negated.unwrap_or(condition), b'=');
    let is_true = wanted.map_or(lookup(name).is_some(), |wanted| lookup(name).unwrap_or_default() == wanted);
    is_name(name).then_some(is_true != negated.is_some())
}

/// The variable of a word that is `${NAME|words}`.
pub fn split_variable(word: &[u8]) -> Option<&[u8]> {
    word.strip_prefix(b"${")?.strip_suffix(b"|words}").filter(|name| is_name(name))
}

/// Expands a command. A word whose references leave nothing of it is dropped.
pub fn words(written: &[&[u8]], whole_command: &[Vec<u8>], lookup: Lookup<'_, '_>) -> Outcome<Vec<Vec<u8>>> {
    let mut words = Vec::new();
    for word in written {
        if *word == WHOLE_COMMAND {
            words.extend_from_slice(whole_command);
        } else if let Some(name) = split_variable(word) {
            words.extend(split(name, lookup(name).unwrap_or_default())?);
        } else {
            let expanded = expand::expand(word, lookup)?;
            words.extend((word.is_empty() || !expanded.is_empty()).then_some(expanded));
        }
    }
    Ok(words)
}

fn split(name: &[u8], value: &[u8]) -> Outcome<Vec<Vec<u8>>> {
    let refuse = |cause: &[u8]| join!(name, " cannot be split into words: ", cause, "; put that word in single quotes");
    // Behind a first word, none is taken for an assignment or a keyword.
    let string = join!("program ", value.trim_ascii());
    match &mut sh::commands(&[b"-c", &string], &|_| true).map_err(|refusal| refuse(&refusal.cause()))?[..] {
        [only] if only.redirections.is_empty() => Ok(only.words.split_off(1)),
        _ => Err(refuse(b"it has && or a redirection")),
    }
}
