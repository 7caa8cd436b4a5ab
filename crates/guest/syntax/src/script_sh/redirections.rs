//! Redirections, and the bodies of here-documents.

use super::Outcome;
use super::parser::Parser;
use super::tree::{Access, Redirection, Target, Word};
use super::unquoted::Role;
use super::words::End;
use crate::text::split_at_first;
use alloc::vec::Vec;

const STREAMS: &str = "use files, and the streams 0, 1 and 2, as in 2>&1";

/// A here-document whose body has not been read yet.
pub(super) struct Announced {
    at: usize,
    index: usize,
    delimiter: Vec<u8>,
    is_quoted: bool,
    strips_tabs: bool,
}

impl Parser<'_> {
    /// Skips blanks, and reads a redirection if one comes next.
    pub(super) fn redirection(&mut self, redirections: &mut Vec<Redirection>) -> Outcome<bool> {
        self.skip_blanks();
        let start = self.at;
        let digits = self.take_while(|byte| byte.is_ascii_digit());
        let takes_both = digits.is_empty() && self.sees("&>") && self.take("&");
        let stream = match (&digits[..], self.peek()) {
            ([], Some(sign @ (b'<' | b'>'))) => u8::from(sign == b'>'),
            ([digit @ b'0'..=b'2'], Some(b'<' | b'>')) => digit - b'0',
            (_, Some(sign @ (b'<' | b'>'))) => {
                return Err(self.unsupported("a stream above 2 before", &[sign], STREAMS));
            }
            _ => {
                self.at = start;
                return Ok(false);
            }
        };
        redirections.push(Redirection { stream, target: self.target()? });
        if takes_both {
            redirections.push(Redirection { stream: 2, target: Target::Stream(1) });
        }
        Ok(true)
    }

    fn target(&mut self) -> Outcome<Target> {
        if let Some(operator) = ["<&", "<>", ">|", "<(", ">("].into_iter().find(|operator| self.sees(operator)) {
            return Err(self.unsupported("the redirection", operator.as_bytes(), STREAMS));
        }
        if self.take("<<") {
            return self.document();
        }
        if self.take(">&") {
            return match self.required_word(Role::Whole)?.literal().as_deref() {
                Some([digit @ (b'1' | b'2')]) => Ok(Target::Stream(digit - b'0')),
                _ => Err(self.unsupported("anything but 1 or 2 after", b">&", STREAMS)),
            };
        }
        let access = match () {
            () if self.take(">>") => Access::Append,
            () if self.take(">") => Access::Write,
            () => {
                self.take("<");
                Access::Read
            }
        };
        self.skip_blanks();
        let is_number = self.next_spelling().iter().all(u8::is_ascii_digit);
        let path = self.required_word(Role::Argument)?;
        // In `> 2>&1`, the number belongs to the second redirection.
        if is_number && matches!(self.peek(), Some(b'<' | b'>')) {
            return Err(self.malformed(self.at, "no file follows a redirection", "name one"));
        }
        Ok(Target::File(access, path))
    }

    fn document(&mut self) -> Outcome<Target> {
        if !self.is_file {
            return Err(self.unsupported("in a -c string, the here-document", b"<<", "put the commands into a file"));
        }
        let (at, index, mut body) = (self.at, self.documents.len(), Word::default());
        if self.take("<") {
            body = self.required_word(Role::Whole)?;
            body.push(b"\n", true);
        } else {
            let (strips_tabs, word) = (self.take("-"), self.required_word(Role::Whole)?);
            let Some(delimiter) = word.literal() else {
                return Err(self.unsupported("in a here-document's delimiter,", b"$", "use a plain word"));
            };
            let is_quoted = word.0.iter().any(|part| part.is_quoted);
            self.announced.push(Announced { at, index, delimiter, is_quoted, strips_tabs });
        }
        self.documents.push(body);
        Ok(Target::Document(index))
    }

    /// Reads the bodies that start here, at the beginning of a line.
    pub(super) fn read_documents(&mut self) -> Outcome {
        self.is_in_document = true;
        for announced in core::mem::take(&mut self.announced) {
            self.documents[announced.index] = self.body_of(&announced)?;
        }
        self.is_in_document = false;
        Ok(())
    }

    fn body_of(&mut self, announced: &Announced) -> Outcome<Word> {
        let mut body = Word::default();
        while !self.rest().is_empty() {
            while announced.strips_tabs && self.rest().starts_with(b"\t") {
                self.at += 1;
            }
            let line = split_at_first(self.rest(), b'\n').0;
            if line == announced.delimiter {
                self.at += line.len() + 1;
                return Ok(body);
            }
            if announced.is_quoted {
                body.push(line, true);
                self.at += line.len() + 1;
            } else {
                self.parts(&mut body, End::Line, true)?;
            }
            body.push(b"\n", true);
        }
        // A shell would take the rest of the script for the text, and not run it.
        let cure = "put its delimiter alone on a line; `<<-` allows tabs before it, but no spaces";
        Err(self.malformed(announced.at, "the here-document is not closed", cure))
    }
}
