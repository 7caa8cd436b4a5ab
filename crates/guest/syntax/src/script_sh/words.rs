//! Quotes and parameters.

use super::parser::{Parser, ends_word};
use super::tree::{Form, Part, Word};
use super::{Outcome, built_ins, is_among};
use crate::expand::{is_in_name, is_name};
use crate::text::join;
use alloc::vec::Vec;

/// It bounds the memory that a script takes.
const MAX_WORDS: u32 = 200_000;
const ESCAPE_IT: &str = "put a backslash before the `$` if it is plain text";
const NO_SUBSTITUTION: &str = "pass the value in a variable, or put a backslash before it if it is plain text";
const SET_BY_SHELLS: &str = "LINENO OPTIND PPID";
const SET_BY_BASH: &str = "BASH BASHPID BASH_SOURCE BASH_VERSINFO BASH_VERSION EPOCHREALTIME EPOCHSECONDS EUID FUNCNAME \
    GROUPS HOSTTYPE MACHTYPE OSTYPE PIPESTATUS RANDOM SECONDS SHELLOPTS SHLVL SRANDOM UID _";

/// What ends a run of parts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum End {
    Blank,
    Quote,
    Brace,
    /// That of a here-document.
    Line,
}

impl Parser<'_> {
    pub(super) fn word(&mut self) -> Outcome<Word> {
        self.word_count += 1;
        if self.word_count > MAX_WORDS {
            return Err(self.malformed(
                self.at,
                "the script has more than 200000 words",
                "put data into a here-document",
            ));
        }
        let mut word = Word::default();
        self.parts(&mut word, End::Blank, false)?;
        Ok(word)
    }

    pub(super) fn parts(&mut self, word: &mut Word, end: End, is_quoted: bool) -> Outcome {
        let start = self.at;
        loop {
            let byte = match (self.peek(), end) {
                (None, End::Blank | End::Line) => return Ok(()),
                (Some(byte), End::Blank) if ends_word(byte) => return Ok(()),
                (Some(byte), _) if byte != b'\n' || end == End::Line || !self.is_in_document => byte,
                (_, End::Quote) => return Err(self.malformed(start, "a double quote is not closed", "close it")),
                _ => return Err(self.malformed(start, "a '${' is not closed", "add the `}`")),
            };
            self.at += 1;
            match (byte, end) {
                (b'"', End::Quote) | (b'}', End::Brace) | (b'\n', End::Line) => return Ok(()),
                (b'\\', _) => self.escaped(word, end, is_quoted)?,
                (b'\'', _) if !is_quoted => self.single_quoted(word)?,
                (b'"', End::Blank | End::Brace) if self.take("\"") => word.push(b"", true),
                (b'"', End::Blank | End::Brace) => self.parts(word, End::Quote, true)?,
                (b'`', _) => return Err(self.unsupported("the command substitution", b"`", NO_SUBSTITUTION)),
                (b'$', _) => self.dollar(word, is_quoted)?,
                _ => word.push(&[byte], is_quoted),
            }
        }
    }

    fn escaped(&mut self, word: &mut Word, end: End, is_quoted: bool) -> Outcome {
        let Some(&next) = self.rest().first() else {
            return Err(self.malformed(self.at, "the text ends in a backslash", "remove it"));
        };
        let is_special =
            matches!((next, end), (b'$' | b'`' | b'\\', _) | (b'"', End::Quote) | (b'"' | b'}', End::Brace));
        let escapes = is_special || !is_quoted;
        self.at += usize::from(escapes);
        word.push(&[if escapes { next } else { b'\\' }], true);
        Ok(())
    }

    fn single_quoted(&mut self, word: &mut Word) -> Outcome {
        let (text, Some(_)) = crate::text::split_at_first(self.rest(), b'\'') else {
            return Err(self.malformed(self.at, "a single quote is not closed", "close it"));
        };
        word.push(text, true);
        self.at += text.len() + 1;
        Ok(())
    }

    fn dollar(&mut self, word: &mut Word, is_quoted: bool) -> Outcome {
        let next = self.peek().unwrap_or(b' ');
        let spelling = [b'$', next];
        match next {
            b'(' if self.sees("((") => return Err(self.unsupported("the arithmetic", b"$((", "write the result out")),
            b'[' => return Err(self.unsupported("the arithmetic", &spelling, ESCAPE_IT)),
            b'(' => return Err(self.unsupported("the command substitution", &spelling, NO_SUBSTITUTION)),
            b'$' | b'!' | b'-' => return Err(self.unsupported("the parameter", &spelling, ESCAPE_IT)),
            b'\'' | b'"' if !is_quoted => return Err(self.unsupported("the quoting", &spelling, "use plain quotes")),
            _ => {}
        }
        let has_braces = self.take("{");
        let name = self.name(has_braces)?;
        if name.is_empty() && !has_braces {
            word.push(b"$", is_quoted);
            return Ok(());
        }
        let is_plain = !has_braces || !name.is_empty() && self.take("}");
        let form = if is_plain { Form::Parameter } else { self.choice(&name, is_quoted)? };
        word.0.push(Part { text: name, is_quoted, form });
        Ok(())
    }

    fn name(&mut self, has_braces: bool) -> Outcome<Vec<u8>> {
        let name = match self.peek() {
            Some(b'0'..=b'9') if has_braces => self.take_while(|byte| byte.is_ascii_digit()),
            Some(byte @ (b'0'..=b'9' | b'@' | b'*' | b'#' | b'?')) => {
                self.at += 1;
                [byte].to_vec()
            }
            _ => self.take_while(|byte| is_in_name(&byte)),
        };
        // A file may have been written for bash.
        if is_among(&name, SET_BY_SHELLS) || self.is_file && is_among(&name, SET_BY_BASH) {
            return Err(self.unsupported("the shell's own variable", &name, "pass the value under another name"));
        }
        Ok(name)
    }

    fn choice(&mut self, name: &[u8], is_quoted: bool) -> Outcome<Form> {
        let has_colon = self.take(":");
        let is_argument = name.first().is_some_and(u8::is_ascii_digit);
        let sign = match self.peek() {
            Some(b'=') if is_name(name) => b'=',
            Some(sign @ (b'-' | b'?' | b'+')) if is_name(name) || is_argument => sign,
            other => {
                let sign = other.filter(u8::is_ascii_punctuation);
                let shown = if is_name(name) || is_argument { b"NAME" } else { name };
                let spelling = join!("${", shown, if has_colon { ":" } else { "" }, sign.as_slice());
                let cure = "only ${NAME} is, and a variable or an argument with :- := :? or :+";
                return Err(self.unsupported("the expansion", &spelling, cure));
            }
        };
        if sign == b'=' {
            built_ins::check_variable(name).map_err(|refusal| self.place(self.at, refusal))?;
        }
        self.at += 1;
        let (start, mut word) = (self.at, Word::default());
        self.descend()?;
        self.parts(&mut word, End::Brace, is_quoted)?;
        self.ascend();
        // A message is shown as written: expanded, it could put a secret into the log.
        if sign == b'?' {
            let message = word.literal().unwrap_or_else(|| self.text[start..self.at - 1].to_vec());
            word.0.clear();
            word.push(&message, true);
        }
        Ok(Form::Choice { sign, has_colon, word })
    }
}
