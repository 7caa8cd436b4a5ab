//! Lists, pipelines and commands.

use super::parser::{Parser, ends_word};
use super::tree::{Command, Kind, List, Pipeline, Redirection, When, Word};
use super::unquoted::{self, Role};
use super::{Outcome, Refusal, built_ins, is_among};
use alloc::boxed::Box;
use alloc::vec::Vec;

const ENDS_OF_LISTS: &str = "then elif else fi esac }";
const CHECK_SYNTAX: &str = "look for a missing `;`, quote or keyword";

impl Parser<'_> {
    pub(super) fn program(&mut self) -> Outcome<List> {
        let list = self.list()?;
        if self.peek().is_some() {
            return Err(self.unexpected());
        }
        // One that the last line announces has no body.
        self.read_documents()?;
        Ok(list)
    }

    fn list(&mut self) -> Outcome<List> {
        let (mut list, mut when) = (List::new(), When::Always);
        loop {
            self.skip_lines()?;
            let is_at_end = self.peek().is_none() || self.sees(";;") || is_among(&self.next_spelling(), ENDS_OF_LISTS);
            if is_at_end && when == When::Always {
                return Ok(list);
            }
            list.push(self.pipeline(when)?);
            when = match () {
                () if self.take("&&") => When::AfterSuccess,
                () if self.take("||") => When::AfterFailure,
                () if self.sees("\n") || !self.sees(";;") && self.take(";") => When::Always,
                () => return Ok(list),
            };
        }
    }

    fn pipeline(&mut self, when: When) -> Outcome<Pipeline> {
        let (is_negated, mut commands) = (self.take_keyword("!"), Vec::new());
        loop {
            commands.push(self.command()?);
            if self.sees("|&") {
                return Err(self.unsupported("the pipe", b"|&", "write `2>&1 |`"));
            }
            if self.sees("||") || !self.take("|") {
                return Ok(Pipeline { when, is_negated, commands });
            }
            self.skip_lines()?;
        }
    }

    fn command(&mut self) -> Outcome<Command> {
        self.skip_blanks();
        let (at, mut redirections) = (self.at, Vec::new());
        let kind = if self.take_keyword("{") {
            let list = self.body()?;
            self.expect("}", at)?;
            Kind::Group(list)
        } else if self.take_keyword("if") {
            self.branches(at)?
        } else if self.take_keyword("case") {
            self.arms(at)?
        } else {
            self.refuse_keyword()?;
            self.simple(&mut redirections)?
        };
        while self.redirection(&mut redirections)? {}
        Ok(Command { at, kind, redirections })
    }

    fn refuse_keyword(&mut self) -> Outcome {
        let word = self.next_spelling();
        let (construct, cure) = match &word[..] {
            b"[[" => ("the test", "write `[ ... ]` with quoted variables, or `case` for a pattern"),
            b"function" => ("the keyword", "write the function's commands out"),
            word if is_among(word, "for while until select") => ("the loop", "write the commands out"),
            word if is_among(word, "time coproc") => ("the keyword", "leave it out"),
            word if is_among(word, ENDS_OF_LISTS) || is_among(word, "! do done in") => return Err(self.unexpected()),
            _ => return Ok(()),
        };
        Err(self.unsupported(construct, &word, cure))
    }

    fn inner_list(&mut self) -> Outcome<List> {
        self.descend()?;
        let list = self.list()?;
        self.ascend();
        Ok(list)
    }

    fn body(&mut self) -> Outcome<List> {
        let list = self.inner_list()?;
        if list.is_empty() { Err(self.unexpected()) } else { Ok(list) }
    }

    fn branches(&mut self, at: usize) -> Outcome<Kind> {
        let mut lists = Vec::new();
        while lists.is_empty() || self.take_keyword("elif") {
            lists.push(self.body()?);
            self.expect("then", at)?;
            lists.push(self.body()?);
        }
        if self.take_keyword("else") {
            lists.push(self.body()?);
        }
        self.expect("fi", at)?;
        Ok(Kind::If(lists))
    }

    fn arms(&mut self, at: usize) -> Outcome<Kind> {
        let (subject, mut arms) = (self.required_word(Role::Whole)?, Vec::new());
        self.skip_lines()?;
        self.expect("in", at)?;
        loop {
            self.skip_lines()?;
            if self.peek().is_none() || self.next_spelling() == b"esac" {
                break;
            }
            self.take("(");
            let mut patterns = Vec::new();
            while patterns.is_empty() || self.take("|") {
                patterns.push(self.required_word(Role::Whole)?);
                self.skip_blanks();
            }
            if !self.take(")") {
                return Err(self.unexpected());
            }
            arms.push((patterns, self.inner_list()?));
            if !self.take(";;") {
                break;
            }
        }
        self.expect("esac", at)?;
        Ok(Kind::Case { subject, arms })
    }

    fn simple(&mut self, redirections: &mut Vec<Redirection>) -> Outcome<Kind> {
        let (at, mut assignments, mut words) = (self.at, 0, Vec::<Word>::new());
        let mut literals = Vec::<Option<Vec<u8>>>::new();
        loop {
            while self.redirection(redirections)? {}
            if self.peek().is_none_or(ends_word) {
                break;
            }
            let (start, word) = (self.at, self.word()?);
            let may_assign = literals.first().is_none_or(|name| name.as_deref() == Some(b"export"));
            let role = unquoted::role(&word, may_assign).map_err(|refusal| self.place(start, refusal))?;
            self.check_word(start, &word, role)?;
            if literals.is_empty() && role == Role::Assignment {
                assignments += 1;
            } else {
                literals.push(word.literal());
            }
            words.push(word);
        }
        if self.sees("(") && words.len() == 1 {
            return Err(match assignments {
                0 => self.unsupported("the function", b"()", "write its commands out"),
                _ => self.unsupported("the array", b"=(", "keep the list in the arguments, with `set --`"),
            });
        }
        if words.is_empty() && redirections.is_empty() {
            return Err(self.unexpected());
        }
        let literals = Vec::from_iter(literals.iter().map(Option::as_deref));
        built_ins::identify(&literals, self.is_file, self.is_present).map_err(|refusal| self.place(at, refusal))?;
        Ok(Kind::Simple { assignments, words })
    }

    pub(super) fn required_word(&mut self, role: Role) -> Outcome<Word> {
        self.skip_blanks();
        if self.peek().is_none_or(ends_word) {
            return Err(self.unexpected());
        }
        let (start, word) = (self.at, self.word()?);
        self.check_word(start, &word, role)?;
        Ok(word)
    }

    fn check_word(&self, start: usize, word: &Word, role: Role) -> Outcome {
        unquoted::check(word, role, self.is_file).map_err(|refusal| self.place(start, refusal))
    }

    /// `start` is where the command that needs the keyword begins.
    fn expect(&mut self, keyword: &str, start: usize) -> Outcome {
        match self.take_keyword(keyword) {
            true => Ok(()),
            false if self.peek().is_some() => Err(self.unexpected()),
            false => {
                Err(self.place(start, Refusal::about("this command lacks its", keyword.as_bytes(), "", CHECK_SYNTAX)))
            }
        }
    }

    fn unexpected(&mut self) -> Box<Refusal> {
        let word = self.next_spelling();
        let refusal = match self.peek() {
            Some(b'(') if self.sees("((") => {
                Refusal::unsupported("the arithmetic", b"((", "compare with `[ A -lt B ]`")
            }
            Some(b'(') => {
                Refusal::unsupported("the subshell", b"(", "group with `{ ...; }`, or quote it if it is plain text")
            }
            Some(b'&') if !self.sees("&&") => Refusal::unsupported(
                "the background operator",
                b"&",
                "use a second container, or quote it if it is plain text",
            ),
            None | Some(b'\n') => Refusal::new("the command is not complete", CHECK_SYNTAX),
            Some(byte) if word.is_empty() => Refusal::about("unexpected", &[byte], "", CHECK_SYNTAX),
            _ if is_among(&word, ENDS_OF_LISTS) || is_among(&word, "! do done in") => {
                Refusal::about("unexpected", &word, "", CHECK_SYNTAX)
            }
            _ => Refusal::new("unexpected word", CHECK_SYNTAX),
        };
        self.place(self.at, refusal)
    }
}
