//! Turns words into text: parameters, substitutions, the splitting into fields, and file names.

use super::state::{Flow, Shell, Stop};
use crate::pattern;
use crate::syntax::{Operator, Part, Word};
use crate::text::UNKNOWN;

#[derive(Clone, Copy, PartialEq)]
enum Piece {
    Quoted(char),
    /// It may be part of a pattern.
    Plain(char),
    /// It may also separate fields.
    Expanded(char),
    /// A field is here, even if it is empty.
    Quotes,
    /// Between two of the arguments of `$@`.
    Boundary,
}

impl Shell<'_> {
    pub(super) fn string(&mut self, word: &Word) -> Flow<String> {
        Ok(plain_text(&self.pieces(word)?))
    }

    pub(super) fn pattern(&mut self, word: &Word) -> Flow<String> {
        Ok(pattern_text(&self.pieces(word)?))
    }

    pub(super) fn fields(&mut self, words: &[Word]) -> Flow<Vec<String>> {
        let mut fields = Vec::new();
        for word in words {
            let pieces = self.pieces(word)?;
            for field in split(&pieces, self.variable("IFS").unwrap_or(" \t\n")) {
                let is_pattern = field
                    .iter()
                    .any(|it| matches!(it, Piece::Plain('*' | '?' | '[') | Piece::Expanded('*' | '?' | '[')));
                let paths = if is_pattern { self.glob(&pattern_text(&field)) } else { Vec::new() };
                fields.extend(if paths.is_empty() { vec![plain_text(&field)] } else { paths });
            }
        }
        Ok(fields)
    }

    fn glob(&self, pattern: &str) -> Vec<String> {
        let (mut paths, mut parts) = (vec![String::new()], pattern.split('/').peekable());
        while let Some(part) = parts.next() {
            let slash = if parts.peek().is_some() { "/" } else { "" };
            let is_match =
                |name: &String| pattern::matches(part, name) && (!name.starts_with('.') || part.starts_with('.'));
            let names_in = |folder: &String| match part {
                "" | "." | ".." => vec![part.to_owned()],
                _ => self.machine.list(&self.path(&format!("{folder}."))).into_iter().filter(is_match).collect(),
            };
            let longer =
                paths.iter().flat_map(|it| names_in(it).into_iter().map(move |name| format!("{it}{name}{slash}")));
            paths = longer.collect();
        }
        paths.retain(|path| !path.ends_with('/') || self.machine.is_folder(&self.path(path)));
        paths
    }

    fn pieces(&mut self, word: &Word) -> Flow<Vec<Piece>> {
        let mut pieces = Vec::new();
        self.expand(word, Piece::Plain, Piece::Expanded, &mut pieces)?;
        Ok(pieces)
    }

    /// `written` marks the word's own characters, and `expanded` those of its substitutions.
    fn expand(
        &mut self,
        word: &Word,
        written: fn(char) -> Piece,
        expanded: fn(char) -> Piece,
        out: &mut Vec<Piece>,
    ) -> Flow<()> {
        for part in word {
            match part {
                Part::Plain(text) => out.extend(text.chars().map(written)),
                Part::Quoted(text) => out.extend(text.chars().map(Piece::Quoted).chain([Piece::Quotes])),
                Part::DoubleQuoted(inner) => {
                    let is_all_arguments = matches!(&inner[..], [Part::Parameter(name, Operator::None)] if name == "@");
                    out.extend((!is_all_arguments).then_some(Piece::Quotes));
                    self.expand(inner, Piece::Quoted, Piece::Quoted, out)?;
                }
                Part::Parameter(name, Operator::None) if name == "@" => {
                    for (place, argument) in self.scope.arguments[1..].iter().enumerate() {
                        out.extend((place > 0).then_some(Piece::Boundary));
                        out.extend(argument.chars().map(expanded));
                        out.extend((expanded(' ') == Piece::Quoted(' ')).then_some(Piece::Quotes));
                    }
                }
                Part::Parameter(name, Operator::Alternative { sign, has_colon, word }) => {
                    match (sign, self.parameter(name).filter(|value| !has_colon || !value.is_empty())) {
                        ('+', None) => {}
                        ('+', Some(_)) | ('-', None) => self.expand(word, expanded, expanded, out)?,
                        (_, Some(value)) => out.extend(value.chars().map(expanded)),
                        ('=', None) => {
                            let value = self.string(word)?;
                            out.extend(value.chars().map(expanded));
                            self.set(name, value);
                        }
                        (_, None) => return Err(Stop::Exit(2)),
                    }
                }
                Part::Parameter(name, operator) => out.extend(self.edited(name, operator)?.chars().map(expanded)),
                Part::Command(command) => {
                    out.extend(self.capture(command, None)?.trim_end_matches('\n').chars().map(expanded))
                }
                Part::Arithmetic(word) => {
                    let expression = self.string(word)?;
                    out.extend(
                        self.calculate(&expression).map_or(UNKNOWN.into(), |it| it.to_string()).chars().map(expanded),
                    );
                }
                Part::Unknown => out.push(Piece::Quoted(UNKNOWN)),
            }
            self.spend(out.len())?;
        }
        Ok(())
    }

    fn parameter(&self, name: &str) -> Option<String> {
        let arguments = &self.scope.arguments;
        match name {
            "?" => Some(self.status.to_string()),
            "#" => Some((arguments.len() - 1).to_string()),
            "*" | "@" => Some(arguments[1..].join(" ")),
            // Scripts name temporary files after it.
            "$" => Some("1".to_owned()),
            "RANDOM" | "SRANDOM" => Some(UNKNOWN.into()),
            "PWD" => Some(self.scope.folder.clone()),
            _ => name.parse().map_or_else(|_| self.scope.variables.get(name), |it: usize| arguments.get(it)).cloned(),
        }
    }

    fn edited(&mut self, name: &str, operator: &Operator) -> Flow<String> {
        let value = self.parameter(name).unwrap_or_default();
        if matches!(operator, Operator::None) {
            return Ok(value);
        }
        if value.contains(UNKNOWN) {
            return Ok(UNKNOWN.into());
        }
        // Each place in the value is tried against the rest of it.
        self.spend(value.len().saturating_pow(2) / 64)?;
        let mut cuts = Vec::from_iter(value.char_indices().map(|(at, _)| at).chain([value.len()]));
        Ok(match operator {
            Operator::Trim { is_suffix, is_longest, pattern } => {
                let pattern = self.pattern(pattern)?;
                if is_suffix != is_longest {
                    cuts.reverse();
                }
                let halves = cuts.into_iter().map(|at| value.split_at(at));
                let mut halves = halves.map(|(start, end)| if *is_suffix { (end, start) } else { (start, end) });
                halves.find(|(cut, _)| pattern::matches(&pattern, cut)).map_or(&*value, |(_, kept)| kept).to_owned()
            }
            Operator::Replace { is_global, pattern, replacement } => {
                let (pattern, replacement) = (self.pattern(pattern)?, self.string(replacement)?);
                let (mut result, mut done) = (String::new(), 0);
                for start in cuts.iter().copied() {
                    let mut ends =
                        cuts.iter().rev().take_while(|end| **end > start && start >= done && (*is_global || done == 0));
                    if let Some(end) = ends.find(|end| pattern::matches(&pattern, &value[start..**end])) {
                        result.extend([&value[done..start], &replacement]);
                        done = *end;
                    }
                }
                result + &value[done..]
            }
            _ => value.chars().count().to_string(),
        })
    }
}

fn split(pieces: &[Piece], separators: &str) -> Vec<Vec<Piece>> {
    let (mut fields, mut field, mut is_after_blank) = (Vec::new(), Vec::new(), false);
    for piece in pieces {
        let is_blank = match piece {
            Piece::Expanded(c) if separators.contains(*c) => c.is_ascii_whitespace(),
            Piece::Boundary => true,
            _ => {
                field.push(*piece);
                continue;
            }
        };
        // Blanks around another separator belong to it.
        if !field.is_empty() || !is_blank && !is_after_blank {
            fields.push(std::mem::take(&mut field));
            is_after_blank = is_blank;
        }
        is_after_blank &= is_blank;
    }
    fields.extend((!field.is_empty()).then_some(field));
    fields
}

fn character(piece: &Piece) -> Option<char> {
    match piece {
        Piece::Quoted(c) | Piece::Plain(c) | Piece::Expanded(c) => Some(*c),
        Piece::Boundary => Some(' '),
        Piece::Quotes => None,
    }
}

fn plain_text(pieces: &[Piece]) -> String {
    pieces.iter().filter_map(character).collect()
}

fn pattern_text(pieces: &[Piece]) -> String {
    let escape = |piece: &Piece| matches!(piece, Piece::Quoted('*' | '?' | '[' | ']' | '\\')).then_some('\\');
    pieces.iter().flat_map(|piece| escape(piece).into_iter().chain(character(piece))).collect()
}
