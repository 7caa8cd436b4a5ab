//! The commands that change the shell itself.

use super::state::{Flow, Shell, Stop};
use crate::machine::Machine;
use crate::options::Options;
use crate::text::UNKNOWN;
use std::mem;

impl Shell<'_> {
    /// A command that is no function. `words` are not empty.
    pub(super) fn run_words(&mut self, words: &[String]) -> Flow {
        let (name, arguments) = (words[0].as_str(), &words[1..]);
        let first = arguments.first().map(String::as_str);
        let number = |default: usize| first.and_then(|text| text.parse().ok()).unwrap_or(default);
        match name {
            "break" => Err(Stop::Break(number(1))),
            "continue" => Err(Stop::Continue(number(1))),
            "return" => Err(Stop::Return(number(self.status.into()) as u8)),
            "exit" => Err(Stop::Exit(number(self.status.into()) as u8)),
            "exec" if first.is_some() => Err(Stop::Exit(self.run_program(arguments)?)),
            ":" | "exec" | "wait" | "hash" | "unalias" | "ulimit" | "shopt" => Ok(0),
            "alias" => match first.and_then(|definition| definition.split_once('=')) {
                Some((name, text)) => self.run_text(&format!("{name}() {{ command {text} \"$@\"; }}")),
                None => Ok(0),
            },
            "eval" => self.run_text(&arguments.join(" ")),
            "." | "source" => self.source(first.unwrap_or_default()),
            "local" | "declare" | "typeset" | "export" | "readonly" => Ok(self.declare(name, arguments)),
            "unset" => {
                self.scope.variables.retain(|name, _| !arguments.contains(name));
                Ok(0)
            }
            "set" => Ok(self.set_arguments(arguments)),
            "shift" if number(1) >= self.scope.arguments.len() => Ok(1),
            "shift" => {
                self.scope.arguments.drain(1..=number(1));
                Ok(0)
            }
            "cd" => Ok(self.change_folder(arguments.last().map_or("/root", String::as_str))),
            "pwd" => self.print(&format!("{}\n", self.scope.folder)).map(|()| 0),
            "umask" if first.is_none() => self.print(&format!("{:04o}\n", self.scope.umask)).map(|()| 0),
            "umask" => {
                self.scope.umask = first.and_then(|it| u32::from_str_radix(it, 8).ok()).unwrap_or(self.scope.umask);
                Ok(0)
            }
            "trap" => {
                if arguments.iter().skip(1).any(|event| event == "0" || event == "EXIT") {
                    self.scope.on_exit = first.filter(|action| *action != "-").unwrap_or_default().to_owned();
                }
                Ok(0)
            }
            "read" => Ok(self.read(arguments)),
            "getopts" if arguments.len() >= 2 => Ok(self.getopts(arguments)),
            _ => self.run_program(words),
        }
    }

    fn source(&mut self, name: &str) -> Flow {
        let Some(text) = self.machine.read(&self.path(name)) else { return Ok(1) };
        match self.run_text(&text) {
            Err(Stop::Return(status)) => Ok(status),
            other => other,
        }
    }

    fn declare(&mut self, verb: &str, arguments: &[String]) -> u8 {
        for argument in arguments.iter().filter(|argument| !argument.starts_with('-')) {
            let (name, value) =
                argument.split_once('=').map_or((&**argument, None), |(name, value)| (name, Some(value)));
            if verb == "export" {
                self.scope.exported.insert(name.to_owned());
            } else if let Some(hidden) = self.scope.hidden.last_mut().filter(|_| verb != "readonly") {
                hidden.push((name.to_owned(), self.scope.variables.get(name).cloned()));
            }
            value.into_iter().for_each(|value| self.set(name, value));
        }
        0
    }

    /// The shell's options have no effect here.
    fn set_arguments(&mut self, mut words: &[String]) -> u8 {
        while let [flag, rest @ ..] = words
            && flag.starts_with(['-', '+'])
            && flag != "--"
        {
            words = if flag.ends_with('o') { rest.get(1..).unwrap_or_default() } else { rest };
        }
        if let Some(first) = words.first() {
            self.scope.arguments.splice(1.., words[usize::from(first == "--")..].iter().cloned());
        }
        0
    }

    fn change_folder(&mut self, name: &str) -> u8 {
        let Some((folder, _)) = self.machine.find(&self.path(name)).filter(|(_, entry)| entry.is_folder()) else {
            return 1;
        };
        let former = mem::replace(&mut self.scope.folder, Machine::spell(&folder));
        self.set("OLDPWD", former);
        0
    }

    fn read(&mut self, arguments: &[String]) -> u8 {
        let (options, mut input) = (Options::parse(arguments, "p"), self.take_input());
        let is_raw = options.has("r");
        let end = input.match_indices('\n').map(|(at, _)| at).find(|at| is_raw || !input[..*at].ends_with('\\'));
        let mut line: String = input.drain(..end.map_or(input.len(), |end| end + 1)).collect();
        self.leave_input(input);
        line = if is_raw { line } else { hide_escaped(&line) };
        let separators = self.variable("IFS").unwrap_or(" \t\n").to_owned();
        let is_blank = |c: char| c.is_ascii_whitespace() && separators.contains(c);
        let mut rest = line.trim_end_matches('\n').trim_matches(is_blank);
        for (place, name) in options.operands.iter().enumerate() {
            let is_last = place + 1 == options.operands.len();
            let (value, after) = rest.split_once(|c| !is_last && separators.contains(c)).unwrap_or((rest, ""));
            // Unknown text may have any number of fields.
            rest = if value.contains(UNKNOWN) { value } else { after.trim_start_matches(is_blank) };
            self.set(name, String::from_iter(value.chars().map(reveal)));
        }
        u8::from(end.is_none())
    }

    fn getopts(&mut self, arguments: &[String]) -> u8 {
        let (known, name) = (&arguments[0], &arguments[1]);
        let words = if arguments.len() > 2 { arguments[1..].to_vec() } else { self.scope.arguments.clone() };
        let mut index: usize = self.variable("OPTIND").and_then(|it| it.parse().ok()).unwrap_or(1);
        let word = words.get(index).map_or("", String::as_str);
        let mut letters = word.strip_prefix('-').unwrap_or_default().chars().skip(self.scope.option_offset);
        let Some(letter) = letters.next().filter(|_| word != "--") else {
            self.set("OPTIND", (index + usize::from(word == "--")).to_string());
            return 1;
        };
        let (rest, takes_value) = (String::from_iter(letters), known.contains(&format!("{letter}:")));
        self.scope.option_offset += 1;
        if rest.is_empty() || takes_value {
            (index, self.scope.option_offset) = (index + 1, 0);
        }
        if takes_value {
            self.set("OPTARG", if rest.is_empty() { words.get(index).unwrap_or(&rest) } else { &rest });
            index += usize::from(rest.is_empty());
        }
        self.set(name, if known.contains(letter) { letter } else { '?' });
        self.set("OPTIND", index.to_string());
        0
    }
}

/// Above every byte, so that an escaped character separates no fields.
const HIDDEN: u32 = 0x100;

fn hide_escaped(line: &str) -> String {
    let (mut hidden, mut chars) = (String::new(), line.chars());
    while let Some(c) = chars.next() {
        let hide = |c: char| if c == UNKNOWN { Some(c) } else { char::from_u32(u32::from(c) + HIDDEN) };
        hidden.extend(if c == '\\' { chars.next().filter(|c| *c != '\n').and_then(hide) } else { Some(c) });
    }
    hidden
}

fn reveal(c: char) -> char {
    u32::from(c).checked_sub(HIDDEN).and_then(|code| u8::try_from(code).ok()).map_or(c, char::from)
}
