//! The state of a running script, and its messages.

use crate::TROUBLE;
use crate::variables::Variables;
use alloc::vec::Vec;
use scratchkit_bare::report::Outcome;
use scratchkit_bare::{complain, files, raw, text};
use scratchkit_syntax::script_sh::options::Options;
use scratchkit_syntax::script_sh::tree::Program;
use scratchkit_syntax::text::quoted;
use scratchkit_tools::sh::Signals;

pub(crate) struct Shell<'a> {
    pub(crate) program: &'a Program,
    pub(crate) options: Options,
    pub(crate) variables: Variables,
    /// `$0` comes first.
    pub(crate) arguments: Vec<Vec<u8>>,
    /// The working folder, spelled through the links that `cd` was given.
    pub(crate) folder: Vec<u8>,
    /// `$?`
    pub(crate) status: u8,
    pub(crate) signals: Signals,
    /// Where the current command starts in the text.
    pub(crate) at: usize,
    /// What stands before the line's number in a message.
    label: Vec<u8>,
}

impl<'a> Shell<'a> {
    pub(crate) fn new(
        program: &'a Program,
        label: Vec<u8>,
        options: Options,
        mut variables: Variables,
        arguments: &[&[u8]],
    ) -> Outcome<Self> {
        let folder = match variables.get(b"PWD") {
            Some(folder @ [b'/', ..]) if files::same_file(folder, b".") => folder.to_vec(),
            _ => rustix::process::getcwd(Vec::new()).map(|folder| folder.into_bytes()).unwrap_or_default(),
        };
        variables.export(b"PWD", Some(&folder));
        let arguments = Vec::from_iter(arguments.iter().map(|word| word.to_vec()));
        Ok(Self { program, options, variables, arguments, folder, status: 0, signals: hold_signals()?, at: 0, label })
    }

    /// Reports an error of the current command, and returns its status.
    pub(crate) fn complain(&self, message: &[u8]) -> u8 {
        complain!("sh: ", self.label, "line ", self.program.line(self.at), ": ", printable(message));
        TROUBLE
    }

    /// Reports an error that ends the script.
    pub(crate) fn give_up(&self, message: &[u8]) -> ! {
        raw::exit(self.complain(message))
    }
}

pub(crate) fn hold_signals() -> Outcome<Signals> {
    Signals::hold().map_err(|errno| text!("cannot wait for signals: ", errno))
}

/// With control characters escaped, so that a value cannot forge a line of a log or of a file.
pub(crate) fn printable(text: &[u8]) -> Vec<u8> {
    let mut shown = quoted(text);
    shown.pop();
    shown.remove(0);
    shown
}
