//! What a shell knows while it follows a script, and its streams.

use crate::call::{Call, Status, absolute};
use crate::machine::{MAX_TEXT, Machine};
use crate::syntax::{Command, Script};
use crate::text::UNKNOWN;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

/// The longest script that is known, which enables PHP's modules, takes a twentieth of this.
const MAX_STEPS: usize = 2_000_000;
/// Copying this much text counts as a step.
const BYTES_PER_STEP: usize = 1024;

/// The programs that a kind of system has beyond the usual ones.
pub trait System {
    /// `None` leaves `name` to the usual commands, and to the scripts in the tree.
    fn treatment(&self, name: &str) -> Option<Treatment>;

    /// Is called for a program that is [`Treatment::Modelled`].
    fn run(&mut self, call: &mut Call<'_>) -> Status;
}

#[derive(Clone, Copy)]
pub enum Treatment {
    Modelled,
    /// This script is followed in its place.
    StandIn(&'static str),
    /// It is not followed, and that is not worth reporting.
    Skipped,
}

#[derive(Default)]
pub struct Report {
    /// The programs that were called to do something, and not only asked, and whose effect is not known.
    pub not_followed: BTreeSet<String>,

    /// Why the script was not followed to its end.
    pub fault: Option<String>,
}

/// Why a command does not end with a status.
pub(super) enum Stop {
    Break(usize),
    Continue(usize),
    Return(u8),
    Exit(u8),
    Fault(String),
}

pub(super) type Flow<T = u8> = Result<T, Stop>;

#[derive(Clone)]
pub(super) enum Stream {
    /// A pipe, or a file that is being read.
    Text(Rc<RefCell<String>>),
    /// Writing adds to the file at this path.
    File(String),
}

impl Stream {
    pub(super) fn of(text: String) -> Self {
        Self::Text(Rc::new(RefCell::new(text)))
    }

    pub(super) fn take(&self) -> String {
        if let Self::Text(text) = self { text.take() } else { String::new() }
    }
}

/// What a subshell gets a copy of.
#[derive(Clone, Default)]
pub(super) struct Scope {
    pub(super) variables: BTreeMap<String, String>,
    pub(super) exported: BTreeSet<String>,
    pub(super) functions: BTreeMap<String, Rc<Command>>,
    /// For each function that is running, the earlier values of its local variables.
    pub(super) hidden: Vec<Vec<(String, Option<String>)>>,
    /// `$0` comes first.
    pub(super) arguments: Vec<String>,
    /// By descriptor. One that is not here is `/dev/null`.
    pub(super) streams: BTreeMap<usize, Stream>,
    pub(super) folder: String,
    pub(super) umask: u32,
    pub(super) on_exit: String,
    /// How far `getopts` is into the current argument.
    pub(super) option_offset: usize,
}

pub(super) struct Shell<'a> {
    pub(super) machine: &'a mut Machine,
    pub(super) system: &'a mut dyn System,
    pub(super) scope: Scope,
    pub(super) status: u8,
    pub(super) report: Report,
    /// A program that is not followed fails here, and succeeds elsewhere.
    pub(super) is_in_condition: bool,
    /// How often such a program was called.
    pub(super) guesses: usize,
    pub(super) depth: usize,
    pub(super) parsed: HashMap<String, Rc<Script>>,
    steps: usize,
}

impl<'a> Shell<'a> {
    pub(super) fn new(machine: &'a mut Machine, system: &'a mut dyn System) -> Self {
        let scope = Scope { folder: "/".into(), umask: 0o022, ..Scope::default() };
        let (status, report, is_in_condition, guesses, depth, parsed, steps) = Default::default();
        Self { machine, system, scope, status, report, is_in_condition, guesses, depth, parsed, steps }
    }

    /// Counts a step that handles this many bytes, and ends a script that would not end by itself.
    pub(super) fn spend(&mut self, bytes: usize) -> Flow<()> {
        self.steps += 1 + bytes / BYTES_PER_STEP;
        if self.steps > MAX_STEPS || bytes > MAX_TEXT {
            Err(Stop::Fault("it does not come to an end".into()))
        } else {
            Ok(())
        }
    }

    pub(super) fn path(&self, name: &str) -> String {
        absolute(&self.scope.folder, name)
    }

    pub(super) fn variable(&self, name: &str) -> Option<&str> {
        self.scope.variables.get(name).map(String::as_str)
    }

    pub(super) fn set(&mut self, name: &str, value: impl Into<String>) {
        self.scope.variables.insert(name.to_owned(), value.into());
    }

    pub(super) fn restore(&mut self, variables: Vec<(String, Option<String>)>) {
        for (name, value) in variables.into_iter().rev() {
            match value {
                Some(value) => self.set(&name, value),
                None => drop(self.scope.variables.remove(&name)),
            }
        }
    }

    pub(super) fn take_input(&mut self) -> String {
        self.scope.streams.get(&0).map(Stream::take).unwrap_or_default()
    }

    /// Puts back what a command did not read.
    pub(super) fn leave_input(&mut self, rest: String) {
        if let Some(Stream::Text(text)) = self.scope.streams.get(&0) {
            text.replace(rest);
        }
    }

    pub(super) fn print(&mut self, text: &str) -> Flow<()> {
        let length = match self.scope.streams.get(&1) {
            Some(Stream::Text(pipe)) => {
                pipe.borrow_mut().push_str(text);
                if pipe.borrow().len() > MAX_TEXT { MAX_TEXT + 1 } else { text.len() }
            }
            Some(Stream::File(path)) if !text.is_empty() => {
                let whole = self.machine.read(path).unwrap_or_default() + text;
                self.machine.write(path, &whole, 0o666 & !self.scope.umask);
                whole.len()
            }
            _ => 0,
        };
        self.spend(length)
    }

    /// Whether the script uses the next program's output, or only tries whether it works.
    pub(super) fn is_asking(&self) -> bool {
        let is_quiet = matches!(self.scope.streams.get(&2), Some(Stream::File(path)) if path == "/dev/null");
        matches!(self.scope.streams.get(&1), Some(Stream::Text(_))) || self.is_in_condition && is_quiet
    }

    /// What a program does that is not followed.
    pub(super) fn guess(&mut self) -> Flow {
        self.guesses += 1;
        self.print(&format!("{UNKNOWN}\n")).map(|()| u8::from(self.is_in_condition))
    }
}
