//! The shell's language: that of POSIX, and the parts of bash's that scripts commonly use.

mod commands;
mod cursor;
mod tree;
mod words;

pub(crate) use cursor::is_name;
pub(crate) use tree::{Command, Operator, Part, Redirection, Target, Word};

use cursor::Parser;
use std::collections::BTreeSet;

/// The commands up to the first fault, since a shell runs those, and a script may end in data.
pub(crate) struct Script {
    pub(crate) commands: Vec<Command>,
    pub(crate) fault: Option<String>,
}

pub(crate) fn parse(text: &str) -> Script {
    let (mut parser, mut commands) = (Parser::new(text, 0), Vec::new());
    let fault = parser.whole(&mut commands).err();
    Script { commands, fault }
}

/// The plain words that `script` uses as the names of commands.
pub fn command_names(script: &str) -> BTreeSet<String> {
    let mut parser = Parser::new(script, 0);
    let _ = parser.whole(&mut Vec::new());
    parser.command_names
}
