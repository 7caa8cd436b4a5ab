//! The options of the command line, of a `#!` line and of `set`.

use super::{Outcome, Refusal};

const KNOWN: &str = "only -e, -u, -x, -E and -o pipefail are";

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// `-e`
    pub exits_on_failure: bool,
    /// `-u`
    pub refuses_unset: bool,
    /// `-o pipefail`
    pub fails_with_pipe: bool,
}

/// What the command line asks for.
pub struct Request<'a> {
    pub options: Options,
    /// `-n`
    pub only_checks: bool,
    pub source: Source<'a>,
    /// `$0` and the arguments. A string may come without any.
    pub arguments: &'a [&'a [u8]],
}

pub enum Source<'a> {
    String(&'a [u8]),
    File(&'a [u8]),
    /// Nothing follows `-c`.
    NoString,
    /// It was asked to read commands from its input, by this option or by having no operand.
    Input(Option<&'a [u8]>),
}

/// Reads the arguments after `sh`.
pub fn request<'a>(words: &'a [&'a [u8]]) -> Outcome<Request<'a>> {
    let (mut options, mut has_string, mut only_checks, mut interactive) = (Options::default(), false, false, None);
    let operands = options.read(words, &mut |letter, word| {
        match letter {
            b'c' => has_string = true,
            b'n' => only_checks = true,
            b'i' | b'l' | b's' | b'-' => interactive = Some(word),
            _ => return false,
        }
        true
    });
    let operands = if interactive.is_some() { &[] } else { operands?.unwrap_or_default() };
    let (source, arguments) = match operands {
        [string, rest @ ..] if has_string => (Source::String(string), rest),
        [file, ..] => (Source::File(file), operands),
        [] if has_string && interactive.is_none() => (Source::NoString, operands),
        [] => (Source::Input(interactive), operands),
    };
    Ok(Request { options, only_checks, source, arguments })
}

impl Options {
    /// Applies the words after `set`, and returns the new arguments if they name any.
    pub fn set<'a>(&mut self, words: &'a [&'a [u8]]) -> Outcome<Option<&'a [&'a [u8]]>> {
        self.read(words, &mut |_, _| false)
    }

    /// `other` is given each further letter behind a `-`, with its word, and tells whether it knows that option.
    fn read<'a>(
        &mut self,
        mut words: &'a [&'a [u8]],
        other: &mut dyn FnMut(u8, &'a [u8]) -> bool,
    ) -> Outcome<Option<&'a [&'a [u8]]>> {
        while let [word @ [sign @ (b'-' | b'+'), letters @ ..], rest @ ..] = words {
            words = rest;
            // Linux leaves the CR of a `#!` line in its last word.
            let (letters, is_on) = (letters.trim_ascii_end(), *sign == b'-');
            match letters {
                b"-" if is_on => return Ok(Some(words)),
                b"" if is_on => break,
                _ => {}
            }
            for &letter in letters {
                let name: &[u8] = match (letter, words) {
                    (b'e', _) => b"errexit",
                    (b'u', _) => b"nounset",
                    (b'x' | b'E', _) => continue,
                    (b'o', [name, rest @ ..]) => {
                        words = rest;
                        name
                    }
                    _ if is_on && other(letter, word) => continue,
                    _ => return Err(Refusal::unsupported("the option", &[*sign, letter], KNOWN)),
                };
                match name {
                    b"errexit" => self.exits_on_failure = is_on,
                    b"nounset" => self.refuses_unset = is_on,
                    b"pipefail" => self.fails_with_pipe = is_on,
                    // A trace would hold passwords, and there is no trap to inherit.
                    b"xtrace" | b"errtrace" => {}
                    _ => return Err(Refusal::unsupported("the option", name, KNOWN)),
                }
            }
        }
        Ok(Some(words).filter(|words| !words.is_empty()))
    }
}
