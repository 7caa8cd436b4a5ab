//! Runs a simple command. The order is dash's: the words, the redirections, and then the assignments.

use crate::TROUBLE;
use crate::expand::Mode;
use crate::shell::Shell;
use alloc::vec::Vec;
use scratchkit_bare::{raw, text};
use scratchkit_syntax::script_sh::built_ins::{self, BuiltIn};
use scratchkit_syntax::script_sh::tree::{Redirection, Word};
use scratchkit_syntax::text::split_at_first;

impl Shell<'_> {
    pub(crate) fn simple(
        &mut self,
        assignments: &[Word],
        words: &[Word],
        redirections: &[Redirection],
        is_last: bool,
    ) -> u8 {
        let fields = self.command_fields(words);
        let words = Vec::from_iter(fields.iter().map(Vec::as_slice));
        let built_in = self.identify(&words);
        let is_special = built_in.is_some_and(BuiltIn::is_special);
        let Some(mut streams) = self.redirect(redirections) else {
            return if is_special { raw::exit(TROUBLE) } else { TROUBLE };
        };
        if built_in == Some(BuiltIn::Exec) {
            streams.keep();
        }

        let is_lasting = words.is_empty() || is_special && (built_in != Some(BuiltIn::Exec) || words.len() == 1);
        let mut saved = Vec::new();
        for assignment in assignments {
            let assignment = self.text(assignment, Mode::Whole);
            let (name, value) = split_at_first(&assignment, b'=');
            if is_lasting {
                self.variables.set(name, value.unwrap_or_default());
            } else {
                saved.push(self.variables.save(name));
                self.variables.export(name, value);
            }
        }
        let status = match built_in {
            Some(built_in) => self.built_in(built_in, &words),
            None if words.is_empty() => 0,
            None if is_last => self.become_program(&words),
            None => self.run_program(&words),
        };
        while let Some(variable) = saved.pop() {
            self.variables.restore(variable);
        }
        status
    }

    fn command_fields(&mut self, words: &[Word]) -> Vec<Vec<u8>> {
        let mut fields = Vec::<Vec<u8>>::new();
        for word in words {
            let assigns = fields.first().is_some_and(|name| name == b"export") && word.assigned_name().is_some();
            match self.fields(word, if assigns { Mode::Whole } else { Mode::Split }) {
                Ok(mut more) => fields.append(&mut more),
                Err(message) => self.give_up(&message),
            }
        }
        fields
    }

    /// A variable may have brought what the parser would have refused.
    fn identify(&self, words: &[&[u8]]) -> Option<BuiltIn> {
        let known = Vec::from_iter(words.iter().copied().map(Some));
        built_ins::identify(&known, self.program.is_file, &|name| self.variables.find_program(name).is_some())
            .unwrap_or_else(|refusal| self.give_up(&text!(refusal.cause, ": ", refusal.cure)))
    }
}
