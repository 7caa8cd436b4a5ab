//! Puts the values of parameters into words, and splits them into fields.

use crate::shell::Shell;
use alloc::vec::Vec;
use scratchkit_bare::number::decimal;
use scratchkit_bare::report::Outcome;
use scratchkit_bare::text;
use scratchkit_syntax::script_sh::tree::{Form, Part, Word};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    /// Unquoted values are split at blanks.
    Split,
    Whole,
    /// One text, in which a backslash marks what was quoted.
    Pattern,
}

struct Fields {
    mode: Mode,
    done: Vec<Vec<u8>>,
    /// Quotes start a field even if they hold nothing.
    current: Option<Vec<u8>>,
}

impl Fields {
    fn add(&mut self, text: &[u8], is_quoted: bool) {
        if is_quoted {
            self.current.get_or_insert_default();
        }
        for &byte in text {
            if self.mode == Mode::Split && !is_quoted && matches!(byte, b' ' | b'\t' | b'\n') {
                self.end();
                continue;
            }
            let field = self.current.get_or_insert_default();
            if self.mode == Mode::Pattern && is_quoted {
                field.push(b'\\');
            }
            field.push(byte);
        }
    }

    fn end(&mut self) {
        if let Some(field) = self.current.take() {
            self.done.push(field);
        }
    }
}

impl Shell<'_> {
    pub(crate) fn fields(&mut self, word: &Word, mode: Mode) -> Outcome<Vec<Vec<u8>>> {
        let mut fields = Fields { mode, done: Vec::new(), current: None };
        self.add_word(word, &mut fields)?;
        fields.end();
        Ok(fields.done)
    }

    pub(crate) fn try_text(&mut self, word: &Word, mode: Mode) -> Outcome<Vec<u8>> {
        Ok(self.fields(word, mode)?.pop().unwrap_or_default())
    }

    /// An error ends the script.
    pub(crate) fn text(&mut self, word: &Word, mode: Mode) -> Vec<u8> {
        self.try_text(word, mode).unwrap_or_else(|message| self.give_up(&message))
    }

    fn add_word(&mut self, word: &Word, fields: &mut Fields) -> Outcome {
        for part @ Part { text, is_quoted, form } in &word.0 {
            match (form, &text[..]) {
                (Form::Text, _) => fields.add(text, *is_quoted),
                (Form::Parameter, b"@" | b"*") => self.add_arguments(text == b"@", *is_quoted, fields),
                (Form::Parameter, name) => match self.value(name) {
                    None if self.options.refuses_unset => return Err(text!(name, ": parameter not set")),
                    value => fields.add(&value.unwrap_or_default(), *is_quoted),
                },
                (Form::Choice { sign, has_colon, word }, _) => {
                    self.add_choice(part, *sign, *has_colon, word, fields)?
                }
            }
        }
        Ok(())
    }

    fn add_arguments(&self, keeps_apart: bool, is_quoted: bool, fields: &mut Fields) {
        fields.add(b"", is_quoted && !keeps_apart);
        for (index, argument) in self.arguments.iter().skip(1).enumerate() {
            match index {
                0 => {}
                _ if keeps_apart && fields.mode == Mode::Split => fields.end(),
                _ => fields.add(b" ", is_quoted),
            }
            fields.add(argument, is_quoted);
        }
    }

    fn add_choice(&mut self, part: &Part, sign: u8, has_colon: bool, word: &Word, fields: &mut Fields) -> Outcome {
        let name = &part.text;
        fields.add(b"", part.is_quoted);
        match (sign, self.value(name).filter(|value| !has_colon || !value.is_empty())) {
            (b'+', Some(_)) | (b'-', None) => self.add_word(word, fields)?,
            (b'+', None) => {}
            (_, Some(value)) => fields.add(&value, part.is_quoted),
            (b'=', None) => {
                let value = self.try_text(word, Mode::Whole)?;
                self.variables.set(name, &value);
                fields.add(&value, part.is_quoted);
            }
            (_, None) => {
                return Err(match word.literal().filter(|message| !message.is_empty()) {
                    Some(message) => text!(name, ": ", message),
                    None => text!(name, ": parameter not set", if has_colon { " or null" } else { "" }),
                });
            }
        }
        Ok(())
    }

    fn value(&self, name: &[u8]) -> Option<Vec<u8>> {
        match name {
            b"?" => Some(text!(u32::from(self.status))),
            b"#" => Some(text!(self.arguments.len() as u32 - 1)),
            [b'0'..=b'9', ..] => self.arguments.get(decimal(name)? as usize).cloned(),
            _ => self.variables.get(name).map(<[u8]>::to_vec),
        }
    }
}
