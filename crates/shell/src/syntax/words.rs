//! Parses words, with their quotes and substitutions, and here-documents.

use super::cursor::{Parsed, Parser, ends_word, is_name_character};
use super::tree::{Command, Operator, Part, Word};
use crate::text::unescape;

#[derive(Clone, Copy, PartialEq)]
enum Context {
    Bare,
    DoubleQuotes,
    /// In a here-document, or in arithmetic: quotes are plain characters.
    Document,
}

impl Parser<'_> {
    /// It is empty where no word starts.
    pub(super) fn word(&mut self) -> Parsed<Word> {
        self.skip_blanks();
        self.parts(Context::Bare, &ends_word)
    }

    /// The same after the `=` of an assignment.
    pub(super) fn value(&mut self) -> Parsed<Word> {
        if self.eat("(") {
            self.balanced()?;
            return Ok(vec![Part::Unknown]);
        }
        self.parts(Context::Bare, &ends_word)
    }

    /// In `[[ ]]`, operators are words, and a regular expression may hold them.
    pub(super) fn condition_word(&mut self) -> Parsed<Word> {
        self.parts(Context::Bare, &|c| " \t\n;".contains(c))
    }

    /// Passes blanks and line ends, and reads the here-documents that start there.
    pub(super) fn skip_lines(&mut self) -> Parsed<()> {
        self.skip_blanks();
        while self.eat("\n") {
            for document in std::mem::take(&mut self.documents) {
                let mut text = String::new();
                while !self.rest.is_empty() {
                    let line = self.take_while(|c| c != '\n');
                    let line = if document.strips_tabs { line.trim_start_matches('\t') } else { line };
                    self.eat("\n");
                    if line == document.end {
                        break;
                    }
                    text.extend([line, "\n"]);
                }
                let word = if document.is_quoted { vec![Part::Quoted(text)] } else { self.document(&text)? };
                document.text.get_or_init(|| vec![Part::DoubleQuoted(word)]);
            }
            self.skip_blanks();
        }
        Ok(())
    }

    fn document(&self, text: &str) -> Parsed<Word> {
        Parser::new(text, self.depth + 1).parts(Context::Document, &|_| false)
    }

    fn parts(&mut self, context: Context, is_end: &dyn Fn(char) -> bool) -> Parsed<Word> {
        let mut word = Word::new();
        while let Some(c) = self.peek().filter(|c| !is_end(*c)) {
            self.next();
            let part = match c {
                '\\' if self.eat("\n") => continue,
                '\\' if self.peek().is_some_and(|next| is_escapable(next, context) || is_end(next)) => {
                    Part::Quoted(String::from_iter(self.next()))
                }
                '\'' if context == Context::Bare => Part::Quoted(self.single_quoted()?),
                '"' if context != Context::Document => {
                    let inner = self.nested(|parser| parser.parts(Context::DoubleQuotes, &|c| c == '"'))?;
                    self.expect("\"").map(|()| Part::DoubleQuoted(inner))?
                }
                '`' => self.backquoted(context)?,
                '$' => self.nested(|parser| parser.substitution(context))?,
                _ => Part::Plain(c.into()),
            };
            match (word.last_mut(), part) {
                (Some(Part::Plain(text)), Part::Plain(more)) => *text += &more,
                (_, part) => word.push(part),
            }
        }
        Ok(word)
    }

    fn single_quoted(&mut self) -> Parsed<String> {
        let text = self.take_while(|c| c != '\'');
        self.expect("'").map(|()| text.to_owned())
    }

    fn backquoted(&mut self, context: Context) -> Parsed<Part> {
        let mut text = String::new();
        while !self.eat("`") {
            let Some(c) = self.next() else { return self.fault("a closing backquote") };
            let is_escaped = |next| "$`\\".contains(next) || next == '"' && context == Context::DoubleQuotes;
            text.extend(if c == '\\' && self.peek().is_some_and(is_escaped) { self.next() } else { Some(c) });
        }
        let (mut inner, mut commands) = (Parser::new(&text, self.depth + 1), Vec::new());
        inner.whole(&mut commands)?;
        self.command_names.append(&mut inner.command_names);
        Ok(Part::Command(Command::Sequence(commands)))
    }

    /// What follows a `$`.
    fn substitution(&mut self, context: Context) -> Parsed<Part> {
        if self.eat("((") {
            let text = self.balanced()?;
            self.expect(")")?;
            return Ok(Part::Arithmetic(self.document(&text)?));
        }
        if self.eat("(") {
            let list = self.list()?;
            return self.expect(")").map(|()| Part::Command(list));
        }
        if self.eat("{") {
            let part = self.braced(if context == Context::Bare { context } else { Context::DoubleQuotes })?;
            return self.expect("}").map(|()| part);
        }
        if context == Context::Bare && self.eat("'") {
            return Ok(Part::Quoted(unescape(&self.single_quoted()?)));
        }
        Ok(match self.peek() {
            Some('0'..='9' | '@' | '*' | '#' | '?' | '$' | '!' | '-') => {
                Part::Parameter(String::from_iter(self.next()), Operator::None)
            }
            Some(c) if is_name_character(c) => {
                Part::Parameter(self.take_while(is_name_character).into(), Operator::None)
            }
            _ => Part::Plain("$".into()),
        })
    }

    fn braced(&mut self, context: Context) -> Parsed<Part> {
        let is_length = !self.rest.starts_with("#}") && self.eat("#");
        let name = match self.take_while(is_name_character) {
            "" => String::from_iter(self.next()),
            name => name.to_owned(),
        };
        let until_brace = |parser: &mut Self, context| parser.parts(context, &|c| c == '}');
        let has_colon = self.eat(":");
        let operator = match self.peek() {
            Some('}') if is_length => Operator::Length,
            Some('}') => Operator::None,
            Some(sign @ ('-' | '=' | '+' | '?')) => {
                self.next();
                Operator::Alternative { sign, has_colon, word: until_brace(self, context)? }
            }
            Some(sign @ ('#' | '%')) => {
                self.next();
                let is_longest = self.eat(&sign.to_string());
                Operator::Trim { is_suffix: sign == '%', is_longest, pattern: until_brace(self, Context::Bare)? }
            }
            Some('/') => {
                self.next();
                let (is_global, pattern) = (self.eat("/"), self.parts(Context::Bare, &|c| c == '}' || c == '/')?);
                self.eat("/");
                Operator::Replace { is_global, pattern, replacement: until_brace(self, Context::Bare)? }
            }
            _ => return until_brace(self, context).map(|_| Part::Unknown),
        };
        Ok(Part::Parameter(name, operator))
    }

    /// The text up to the parenthesis that closes one which was just read.
    pub(super) fn balanced(&mut self) -> Parsed<String> {
        let (mut text, mut open) = (String::new(), 0_usize);
        loop {
            match self.next() {
                None => return self.fault("`)`"),
                Some(')') if open == 0 => return Ok(text),
                Some(c) => {
                    open = open + usize::from(c == '(') - usize::from(c == ')');
                    text.push(c);
                }
            }
        }
    }
}

fn is_escapable(c: char, context: Context) -> bool {
    context == Context::Bare || "$`\\".contains(c) || c == '"' && context == Context::DoubleQuotes
}
