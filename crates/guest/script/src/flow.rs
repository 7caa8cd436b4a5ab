//! Which command runs next, and when a failure ends the script.

use crate::expand::Mode;
use crate::pattern;
use crate::shell::Shell;
use alloc::vec::Vec;
use scratchkit_bare::raw;
use scratchkit_syntax::script_sh::tree::{Command, Kind, List, Pipeline, When, Word};

/// What surrounds a command.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    /// The script looks at its status, so `-e` does not.
    pub(crate) is_tested: bool,
    /// Nothing is left to do after it, so a program can replace this process.
    pub(crate) is_last: bool,
}

const CONDITION: Place = Place { is_tested: true, is_last: false };

impl Shell<'_> {
    pub(crate) fn run(&mut self) -> u8 {
        self.list(&self.program.list, Place { is_tested: false, is_last: !self.program.is_file })
    }

    fn list(&mut self, list: &[Pipeline], place: Place) -> u8 {
        for (index, pipeline) in list.iter().enumerate() {
            if pipeline.when == if self.status == 0 { When::AfterFailure } else { When::AfterSuccess } {
                continue;
            }
            if let Some(code) = self.signals.stop_code() {
                raw::exit(code);
            }
            let place = match list.get(index + 1) {
                _ if pipeline.is_negated => CONDITION,
                Some(next) => Place { is_tested: place.is_tested || next.when != When::Always, is_last: false },
                None => place,
            };
            let status = match &pipeline.commands[..] {
                [command] => self.command(command, place),
                commands => {
                    let status = self.pipe(commands, place);
                    self.judge(status, place)
                }
            };
            self.status = if pipeline.is_negated { u8::from(status == 0) } else { status };
        }
        if list.is_empty() { 0 } else { self.status }
    }

    pub(crate) fn command(&mut self, command: &Command, place: Place) -> u8 {
        self.at = command.at;
        if let Kind::Simple { assignments, words } = &command.kind {
            let (assignments, words) = words.split_at(*assignments);
            let status = self.simple(assignments, words, &command.redirections, place.is_last);
            return self.judge(status, place);
        }
        let Some(_streams) = self.redirect(&command.redirections) else { return self.judge(crate::TROUBLE, place) };
        let chosen = match &command.kind {
            Kind::Group(list) => Some(list),
            Kind::If(lists) => self.choose_branch(lists),
            Kind::Case { subject, arms } => self.choose_arm(subject, arms),
            Kind::Simple { .. } => None,
        };
        chosen.map_or(0, |list| self.list(list, place))
    }

    fn choose_branch<'list>(&mut self, mut lists: &'list [List]) -> Option<&'list List> {
        while let [condition, branch, rest @ ..] = lists {
            if self.list(condition, CONDITION) == 0 {
                return Some(branch);
            }
            lists = rest;
        }
        lists.first()
    }

    fn choose_arm<'list>(&mut self, subject: &Word, arms: &'list [(Vec<Word>, List)]) -> Option<&'list List> {
        let subject = self.text(subject, Mode::Whole);
        let mut fits = |word| pattern::fits(&self.text(word, Mode::Pattern), &subject);
        arms.iter().find(|(patterns, _)| patterns.iter().any(&mut fits)).map(|(_, list)| list)
    }

    fn judge(&self, status: u8, place: Place) -> u8 {
        if status != 0 && self.options.exits_on_failure && !place.is_tested {
            raw::exit(status);
        }
        status
    }
}
