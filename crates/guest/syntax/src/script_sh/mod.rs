//! What the tool `script-sh` accepts: a part of the shell's language that has no loop and reads no command's output.

pub mod built_ins;
mod file;
mod grammar;
pub mod options;
mod parser;
mod redirections;
mod refusal;
pub mod tree;
mod unquoted;
mod words;

pub use file::{MAX_FILE_SIZE, parse_file};
pub use refusal::Refusal;

use alloc::boxed::Box;
use alloc::vec::Vec;
use parser::Parser;
use tree::Program;

/// Every version of `script-sh` holds this text, so it tells that program from a real shell.
pub const SIGNATURE: &str = "this sh runs only simple scripts, and is no full shell";

/// Tells whether a program of that name is on PATH.
pub type IsPresent<'a> = &'a dyn Fn(&[u8]) -> bool;

/// The box keeps every result small, and with it the program.
type Outcome<T = ()> = Result<T, Box<Refusal>>;

/// Reads the string after `-c`.
pub fn parse_string(text: &[u8], is_present: IsPresent<'_>) -> Outcome<Program> {
    parse(text.to_vec(), false, is_present)
}

fn parse(text: Vec<u8>, is_file: bool, is_present: IsPresent<'_>) -> Outcome<Program> {
    let mut parser = Parser::new(&text, is_file, is_present);
    let (list, documents) = (parser.program()?, parser.documents);
    Ok(Program { list, documents, is_file, text })
}

fn is_among(word: &[u8], names: &str) -> bool {
    names.as_bytes().split(|byte| *byte == b' ').any(|name| name == word)
}

fn line_at(text: &[u8], at: usize) -> u32 {
    text.iter().take(at).fold(1, |line, byte| line + u32::from(*byte == b'\n'))
}
