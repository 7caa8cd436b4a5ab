//! Parses commands, from a whole script down to a simple command with its redirections.

use super::cursor::{Document, Parsed, Parser, ends_word, is_name};
use super::tree::{Command, Operator, Part, Redirection, Target, Word};
use std::cell::OnceCell;
use std::rc::Rc;

const CLOSING: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];

impl Parser<'_> {
    pub(super) fn whole(&mut self, commands: &mut Vec<Command>) -> Parsed<()> {
        self.commands(commands)?;
        if self.rest.is_empty() { Ok(()) } else { self.fault("a command") }
    }

    pub(super) fn list(&mut self) -> Parsed<Command> {
        let mut commands = Vec::new();
        self.nested(|parser| parser.commands(&mut commands)).map(|()| Command::Sequence(commands))
    }

    fn list_until(&mut self, keyword: &str) -> Parsed<Command> {
        let list = self.list()?;
        self.expect(keyword).map(|()| list)
    }

    fn commands(&mut self, commands: &mut Vec<Command>) -> Parsed<()> {
        loop {
            self.skip_lines()?;
            if self.rest.is_empty() || self.rest.starts_with([')', ';']) || CLOSING.contains(&self.keyword()) {
                return Ok(());
            }
            commands.push(self.chain()?);
            if !self.rest.starts_with(";;") && !self.eat(";") {
                self.eat("&");
            }
        }
    }

    fn chain(&mut self) -> Parsed<Command> {
        let (first, mut others) = (self.pipeline()?, Vec::new());
        while let Some(after_success) = self.eat("&&").then_some(true).or_else(|| self.eat("||").then_some(false)) {
            self.skip_lines()?;
            others.push((after_success, self.pipeline()?));
        }
        Ok(if others.is_empty() { first } else { Command::Chain(first.into(), others) })
    }

    fn pipeline(&mut self) -> Parsed<Command> {
        let (is_negated, mut commands) = (self.eat_keyword("!"), vec![self.command()?]);
        while !self.rest.starts_with("||") && self.eat("|") {
            self.skip_lines()?;
            commands.push(self.command()?);
        }
        let pipeline = if commands.len() == 1 { commands.remove(0) } else { Command::Pipeline(commands) };
        Ok(if is_negated { Command::Not(pipeline.into()) } else { pipeline })
    }

    fn command(&mut self) -> Parsed<Command> {
        let mut redirections = Vec::new();
        let command = match self.compound()? {
            Some(command) => command,
            None => self.simple(&mut redirections)?,
        };
        while self.redirection(&mut redirections)? {}
        Ok(if redirections.is_empty() { command } else { Command::Redirected(command.into(), redirections) })
    }

    fn compound(&mut self) -> Parsed<Option<Command>> {
        let keyword = self.keyword();
        Ok(Some(match keyword {
            "" if self.eat("(") => Command::Subshell(self.list_until(")")?.into()),
            "{" if self.eat(keyword) => self.list_until("}")?,
            "if" if self.eat(keyword) => self.branches()?,
            "for" if self.eat(keyword) => self.for_loop()?,
            "case" if self.eat(keyword) => self.case()?,
            "[[" if self.eat(keyword) => self.condition()?,
            "while" | "until" if self.eat(keyword) => Command::Loop {
                goes_on_after_success: keyword == "while",
                condition: self.list_until("do")?.into(),
                body: self.list_until("done")?.into(),
            },
            "function" if self.eat(keyword) => self.function()?,
            _ if !keyword.contains(['=', '$', '"', '\'', '`'])
                && !keyword.is_empty()
                && self.rest[keyword.len()..].trim_start_matches([' ', '\t']).starts_with('(') =>
            {
                self.function()?
            }
            _ => return Ok(None),
        }))
    }

    fn function(&mut self) -> Parsed<Command> {
        let name = self.keyword();
        self.eat(name);
        self.skip_blanks();
        if self.eat("(") {
            self.expect(")")?;
        }
        self.skip_lines()?;
        Ok(Command::Function(name.to_owned(), Rc::new(self.nested(Self::command)?)))
    }

    fn branches(&mut self) -> Parsed<Command> {
        let mut branches = vec![(self.list_until("then")?, self.list()?)];
        while self.eat_keyword("elif") {
            branches.push((self.list_until("then")?, self.list()?));
        }
        self.eat_keyword("else");
        Ok(Command::If { branches, otherwise: self.list_until("fi")?.into() })
    }

    fn for_loop(&mut self) -> Parsed<Command> {
        let name = self.keyword();
        if !is_name(name) {
            return self.fault("a variable's name");
        }
        self.eat(name);
        self.skip_lines()?;
        let mut words = vec![vec![Part::DoubleQuoted(vec![Part::Parameter("@".into(), Operator::None)])]];
        if self.eat_keyword("in") {
            words.clear();
            while let Some(word) = Some(self.word()?).filter(|word| !word.is_empty()) {
                words.push(word);
            }
        }
        self.eat(";");
        self.skip_lines()?;
        self.expect("do")?;
        Ok(Command::For { name: name.to_owned(), words, body: self.list_until("done")?.into() })
    }

    fn case(&mut self) -> Parsed<Command> {
        let (word, mut arms) = (self.word()?, Vec::new());
        self.skip_lines()?;
        self.expect("in")?;
        self.skip_lines()?;
        while !self.eat_keyword("esac") {
            self.eat("(");
            let mut patterns = vec![self.word()?];
            while self.expect("|").is_ok() {
                patterns.push(self.word()?);
            }
            self.expect(")")?;
            arms.push((patterns, self.list()?));
            self.eat(";;");
            self.skip_lines()?;
        }
        Ok(Command::Case(word, arms))
    }

    fn condition(&mut self) -> Parsed<Command> {
        let mut words = Vec::new();
        loop {
            self.skip_lines()?;
            if self.eat_keyword("]]") {
                return Ok(Command::Condition(words));
            }
            match self.condition_word()? {
                word if word.is_empty() => return self.fault("`]]`"),
                word => words.push(word),
            }
        }
    }

    fn simple(&mut self, redirections: &mut Vec<Redirection>) -> Parsed<Command> {
        let (mut assignments, mut words) = (Vec::new(), Vec::<Word>::new());
        loop {
            if self.redirection(redirections)? {
                continue;
            }
            let is_declaration = matches!(words.first().map(|word| &word[..]),
                Some([Part::Plain(name)]) if matches!(&**name, "local" | "export" | "readonly" | "declare"));
            let assigned = self.keyword().split_once('=').filter(|_| words.is_empty() || is_declaration);
            match assigned.map(|(name, _)| (name.trim_end_matches('+'), name)).filter(|(name, _)| is_name(name)) {
                Some((name, written)) => {
                    self.rest = &self.rest[written.len() + 1..];
                    let mut value = self.value()?;
                    if written != name {
                        value.insert(0, Part::Parameter(name.to_owned(), Operator::None));
                    }
                    if is_declaration {
                        // Its value is not split into fields.
                        words.push(vec![Part::Quoted(format!("{name}=")), Part::DoubleQuoted(value)]);
                    } else {
                        assignments.push((name.to_owned(), value));
                    }
                }
                None => match self.word()? {
                    word if word.is_empty() => break,
                    word => words.push(word),
                },
            }
        }
        if assignments.is_empty() && words.is_empty() && redirections.is_empty() {
            return self.fault("a command");
        }
        let mut plain =
            words.iter().map_while(|word| if let [Part::Plain(name)] = &word[..] { Some(name) } else { None });
        self.command_names.extend(plain.find(|name| *name != "exec").cloned());
        Ok(Command::Simple { assignments, words })
    }

    /// Returns whether there was one.
    fn redirection(&mut self, redirections: &mut Vec<Redirection>) -> Parsed<bool> {
        self.skip_blanks();
        let start = self.rest;
        let number = self.take_while(|c| c.is_ascii_digit()).parse().ok();
        let operators = ["<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">", "&>>", "&>"];
        let Some(operator) = operators.into_iter().find(|operator| self.eat(operator)) else {
            self.rest = start;
            return Ok(false);
        };
        self.skip_blanks();
        let written = self.rest.split(ends_word).next().unwrap_or_default();
        let word = self.word()?;
        if word.is_empty() {
            return self.fault("a file's name");
        }
        let target = match operator {
            "<<<" => Target::Text(Rc::new(OnceCell::from(vec![Part::DoubleQuoted(word), Part::Quoted("\n".into())]))),
            "<<" | "<<-" => {
                let (text, end) = (Rc::new(OnceCell::new()), written.replace(['\'', '"', '\\'], ""));
                let (strips_tabs, is_quoted) = (operator == "<<-", end != written);
                self.documents.push(Document { end, strips_tabs, is_quoted, text: text.clone() });
                Target::Text(text)
            }
            "<&" | ">&" => Target::Descriptor(word),
            "<" | "<>" => Target::Read(word),
            ">>" | "&>>" => Target::Append(word),
            _ => Target::Write(word),
        };
        redirections
            .push(Redirection { descriptor: number.unwrap_or(usize::from(!operator.starts_with('<'))), target });
        Ok(true)
    }
}
