//! The order of commands: lists, branches, loops, functions, subshells and redirections.

use super::state::{Flow, Scope, Shell, Stop, Stream};
use crate::pattern;
use crate::syntax::{self, Command, Redirection, Target, Word};
use std::mem;
use std::rc::Rc;

const MAX_DEPTH: usize = 1000;
/// A loop that runs longer waits for an answer that a real system would give.
const MAX_ROUNDS: usize = 20_000;

impl Shell<'_> {
    pub(super) fn run_text(&mut self, text: &str) -> Flow {
        self.spend(text.len())?;
        let script = self.parsed.entry(text.to_owned()).or_insert_with(|| Rc::new(syntax::parse(text))).clone();
        let status = self.run_all(&script.commands)?;
        script.fault.clone().map_or(Ok(status), |fault| Err(Stop::Fault(fault)))
    }

    /// In a new shell, which has only the exported variables.
    pub(super) fn run_as_program(&mut self, text: &str, arguments: Vec<String>) -> Flow {
        self.subshell(|shell| {
            let Scope { mut variables, exported, streams, folder, umask, .. } = mem::take(&mut shell.scope);
            variables.retain(|name, _| exported.contains(name));
            variables.extend([("IFS", " \t\n"), ("OPTIND", "1")].map(|(name, value)| (name.into(), value.into())));
            shell.scope = Scope { variables, exported, streams, folder, umask, arguments, ..Scope::default() };
            shell.as_condition(false, |shell| shell.run_text(text))
        })
    }

    pub(super) fn subshell(&mut self, work: impl FnOnce(&mut Self) -> Flow) -> Flow {
        self.spend(self.scope.variables.values().map(String::len).sum())?;
        let outer = self.scope.clone();
        self.scope.on_exit.clear();
        let status = match work(self) {
            Ok(status) | Err(Stop::Exit(status) | Stop::Return(status)) => status,
            Err(Stop::Break(_) | Stop::Continue(_)) => 0,
            Err(fault) => return Err(fault),
        };
        let on_exit = mem::take(&mut self.scope.on_exit);
        if let Err(fault @ Stop::Fault(_)) = self.run_text(&on_exit) {
            return Err(fault);
        }
        self.scope = outer;
        Ok(status)
    }

    /// The output of a subshell. `input` replaces its standard input.
    pub(super) fn capture(&mut self, command: &Command, input: Option<String>) -> Flow<String> {
        let output = Stream::of(String::new());
        self.status = self.subshell(|shell| {
            shell
                .scope
                .streams
                .extend(input.map(|text| (0, Stream::of(text))).into_iter().chain([(1, output.clone())]));
            shell.run(command)
        })?;
        Ok(output.take())
    }

    fn as_condition(&mut self, is_condition: bool, work: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let outer = mem::replace(&mut self.is_in_condition, is_condition);
        let status = work(self);
        self.is_in_condition = outer;
        status
    }

    fn holds(&mut self, condition: &Command) -> Flow<bool> {
        Ok(self.as_condition(true, |shell| shell.run(condition))? == 0)
    }

    fn run_all(&mut self, commands: &[Command]) -> Flow {
        commands.iter().try_fold(0, |_, command| self.run(command))
    }

    pub(super) fn run(&mut self, command: &Command) -> Flow {
        self.status = self.nested(|shell| shell.step(command))?;
        Ok(self.status)
    }

    pub(super) fn nested(&mut self, work: impl FnOnce(&mut Self) -> Flow) -> Flow {
        self.spend(0)?;
        if self.depth == MAX_DEPTH {
            return Err(Stop::Fault("it calls itself without end".into()));
        }
        self.depth += 1;
        let status = work(self);
        self.depth -= 1;
        status
    }

    fn step(&mut self, command: &Command) -> Flow {
        match command {
            Command::Simple { assignments, words } => self.simple(assignments, words),
            Command::Redirected(command, redirections) => self.redirected(command, redirections),
            Command::Sequence(commands) => self.run_all(commands),
            Command::Chain(first, others) => {
                others.iter().try_fold(self.run(first)?, |status, (after_success, next)| {
                    if (status == 0) == *after_success { self.run(next) } else { Ok(status) }
                })
            }
            Command::Not(command) => Ok(u8::from(self.run(command)? == 0)),
            Command::Pipeline(commands) => {
                let output = commands.iter().try_fold(None, |input, command| self.capture(command, input).map(Some))?;
                self.print(&output.unwrap_or_default()).map(|()| self.status)
            }
            Command::Subshell(command) => self.subshell(|shell| shell.run(command)),
            Command::If { branches, otherwise } => {
                for (condition, body) in branches {
                    if self.holds(condition)? {
                        return self.run(body);
                    }
                }
                self.run(otherwise)
            }
            Command::Loop { goes_on_after_success, condition, body } => self.repeat(body, |shell| {
                // Waiting for a program that is not followed would never end.
                let guesses = shell.guesses;
                Ok(shell.holds(condition)? == *goes_on_after_success && shell.guesses == guesses)
            }),
            Command::For { name, words, body } => {
                let mut values = self.fields(words)?.into_iter();
                self.repeat(body, |shell| Ok(values.next().map(|value| shell.set(name, value)).is_some()))
            }
            Command::Case(word, arms) => {
                let subject = self.string(word)?;
                for (patterns, body) in arms {
                    for pattern in patterns {
                        if pattern::matches(&self.pattern(pattern)?, &subject) {
                            return self.run(body);
                        }
                    }
                }
                Ok(0)
            }
            Command::Function(name, body) => {
                self.scope.functions.insert(name.clone(), body.clone());
                Ok(0)
            }
            Command::Condition(words) => self.double_brackets(words),
        }
    }

    fn repeat(&mut self, body: &Command, mut goes_on: impl FnMut(&mut Self) -> Flow<bool>) -> Flow {
        let mut status = 0;
        for _ in 0..MAX_ROUNDS {
            if !goes_on(self)? {
                return Ok(status);
            }
            status = match self.run(body) {
                Err(Stop::Break(0 | 1)) => return Ok(0),
                Err(Stop::Continue(0 | 1)) => 0,
                Err(Stop::Break(levels)) => return Err(Stop::Break(levels - 1)),
                Err(Stop::Continue(levels)) => return Err(Stop::Continue(levels - 1)),
                other => other?,
            };
        }
        Err(Stop::Fault("a loop does not come to an end".into()))
    }

    fn simple(&mut self, assignments: &[(String, Word)], words: &[Word]) -> Flow {
        let (status_before, words) = (self.status, self.fields(words)?);
        let (mut earlier, mut status) = (Vec::new(), 0);
        for (name, value) in assignments {
            self.status = status_before;
            let text = self.string(value)?;
            status = if has_command(value) { self.status } else { status };
            earlier.push((name.clone(), self.scope.variables.insert(name.clone(), text)));
        }
        if words.is_empty() {
            return Ok(status);
        }
        let names = assignments.iter().map(|(name, _)| name);
        let newly_exported = Vec::from_iter(names.filter(|name| self.scope.exported.insert((*name).clone())));
        self.status = status_before;
        let status = match self.scope.functions.get(&words[0]).cloned() {
            Some(body) => self.call_function(&body, &words[1..]),
            None => self.run_words(&words),
        };
        self.scope.exported.retain(|name| !newly_exported.contains(&name));
        self.restore(earlier);
        status
    }

    fn call_function(&mut self, body: &Command, arguments: &[String]) -> Flow {
        let inner = [&self.scope.arguments[..1], arguments].concat();
        let outer = mem::replace(&mut self.scope.arguments, inner);
        self.scope.hidden.push(Vec::new());
        let status = self.run(body);
        let hidden = self.scope.hidden.pop().unwrap_or_default();
        self.restore(hidden);
        self.scope.arguments = outer;
        if let Err(Stop::Return(status)) = status { Ok(status) } else { status }
    }

    fn redirected(&mut self, command: &Command, redirections: &[Redirection]) -> Flow {
        let outer = self.scope.streams.clone();
        let is_open = redirections.iter().try_fold(true, |is_open, one| Ok(is_open && self.redirect(one)?))?;
        let status = if is_open { self.run(command) } else { Ok(2) };
        // `exec` alone keeps its redirections.
        let is_exec = matches!(command, Command::Simple { words, .. }
            if matches!(&words[..], [word] if matches!(&word[..], [syntax::Part::Plain(name)] if name == "exec")));
        if !is_exec {
            self.scope.streams = outer;
        }
        status
    }

    /// Returns whether the file could be opened.
    fn redirect(&mut self, Redirection { descriptor, target }: &Redirection) -> Flow<bool> {
        let stream = match target {
            Target::Text(text) => Some(Stream::of(self.string(text.get().unwrap_or(&Word::new()))?)),
            Target::Descriptor(word) => {
                self.string(word)?.parse().ok().and_then(|it| self.scope.streams.get(&it).cloned())
            }
            Target::Read(word) => {
                let name = self.string(word)?;
                let Some(text) = self.machine.read(&self.path(&name)) else { return Ok(false) };
                Some(Stream::of(text))
            }
            Target::Write(word) | Target::Append(word) => {
                let name = self.string(word)?;
                let path = self.path(&name);
                let is_kept = matches!(target, Target::Append(_)) && self.machine.find(&path).is_some();
                if !is_kept && !self.machine.write(&path, "", 0o666 & !self.scope.umask) {
                    return Ok(false);
                }
                if path == "/dev/stdout" { self.scope.streams.get(&1).cloned() } else { Some(Stream::File(path)) }
            }
        };
        self.scope.streams.remove(descriptor);
        self.scope.streams.extend(stream.map(|stream| (*descriptor, stream)));
        Ok(true)
    }
}

fn has_command(word: &Word) -> bool {
    word.iter().any(|part| match part {
        syntax::Part::Command(_) => true,
        syntax::Part::DoubleQuoted(inner) => has_command(inner),
        _ => false,
    })
}
