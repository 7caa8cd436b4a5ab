//! What our `sh -c` accepts: words with quotes and backslashes, `"$@"`, `&&`, `exec` and redirections.

mod redirection;
mod refusal;
mod split;

pub use redirection::{Redirection, Target};
pub use refusal::Refusal;

use alloc::vec::Vec;
use split::{is_among, unsupported};

/// Every version of our `sh` holds this text, so it tells that program from a real shell.
pub const SIGNATURE: &str = "this sh is a word splitter, not a shell";

/// These act on a shell's own state, so no program can stand in for them.
const BUILT_INS: &str = ". : alias bg break cd chdir command continue eval exit export fg getopts hash jobs local read \
    readonly return set shift source times trap type ulimit umask unalias unset wait";
/// A shell has these built in. Here they work only if the image has the program.
const USUALLY_BUILT_IN: &str = "echo false kill printf pwd test true";

/// One of the commands that `&&` joins.
#[derive(Debug, PartialEq, Eq)]
pub struct Command {
    /// It stood behind `exec`, so the commands after it never run.
    pub is_exec: bool,
    pub words: Vec<Vec<u8>>,
    pub redirections: Vec<Redirection>,
}

/// Reads the arguments after `sh`. `is_present` tells whether a program of that name is on PATH.
pub fn commands(arguments: &[&[u8]], is_present: &dyn Fn(&[u8]) -> bool) -> Result<Vec<Command>, Refusal> {
    let (string, arguments) = command_string(arguments)?;
    let mut commands = Vec::new();
    for (mut words, redirections) in split::split(string, arguments)? {
        let is_exec = words.first().is_some_and(|first| first == b"exec");
        if is_exec {
            words.remove(0);
        }
        words.first().map_or(Ok(()), |name| refuse_built_in(name, is_exec, is_present))?;
        commands.push(Command { is_exec, words, redirections });
    }
    Ok(commands)
}

/// The words of the first program that `sh` would start, if any.
pub fn first_command(arguments: &[&[u8]], is_present: &dyn Fn(&[u8]) -> bool) -> Result<Vec<Vec<u8>>, Refusal> {
    let mut commands = commands(arguments, is_present)?.into_iter().map(|command| command.words);
    Ok(commands.find(|words| !words.is_empty()).unwrap_or_default())
}

/// The string after `-c`, and the arguments after `$0`.
fn command_string<'a>(mut args: &'a [&'a [u8]]) -> Result<(&'a [u8], &'a [&'a [u8]]), Refusal> {
    let mut has_string = false;
    while let [option @ [b'-', letters @ ..], rest @ ..] = args {
        args = rest;
        if matches!(letters, b"" | b"-") {
            break;
        }
        // With only && between commands and no variables, -e and -u ask for what happens anyway.
        match letters.iter().find(|letter| !b"ceu".contains(letter)) {
            Some(b'i' | b'l' | b's' | b'-') => return Err(Refusal::Interactive(Some(option.to_vec()))),
            Some(letter) => return Err(Refusal::Option([b'-', *letter].to_vec())),
            None => has_string |= letters.contains(&b'c'),
        }
    }
    match (has_string, args) {
        (true, [string, rest @ ..]) => Ok((string, rest.get(1..).unwrap_or_default())),
        (true, []) => Err(Refusal::NoString),
        (false, [file, ..]) => Err(Refusal::Script(file.to_vec())),
        (false, []) => Err(Refusal::Interactive(None)),
    }
}

fn refuse_built_in(name: &[u8], is_exec: bool, is_present: &dyn Fn(&[u8]) -> bool) -> Result<(), Refusal> {
    let (construct, cure) = match is_exec {
        true if name.starts_with(b"-") => ("exec's option", "leave it out"),
        false if is_among(name, BUILT_INS) => {
            ("the built-in", "the container's settings or [launch] set the folder, variables and umask")
        }
        false if is_among(name, USUALLY_BUILT_IN) && !is_present(name) => {
            ("the built-in", "leave it out, or add a program of that name")
        }
        _ => return Ok(()),
    };
    Err(unsupported(construct, name, cure))
}
