//! `sh -c`, as a word splitter: quotes, backslash, `"$@"`, `&&` and `exec`.

mod split;

use crate::start::{become_program, exit_code};
use alloc::vec::Vec;
use scratchkit_bare::path::Quoted;
use scratchkit_bare::report::Outcome;
use scratchkit_bare::signal::SIGCHLD;
use scratchkit_bare::{Invocation, complain, exec, files, raw, text};
use split::{Command, is_among, refusal};

const NO_SHELL: &str = "\
this image has no shell. This program only splits the words of `sh -c 'COMMAND && COMMAND'`.
To look around, start a container that has one beside it:
    kubectl debug -it POD --image=busybox --target=CONTAINER
This container's files are then under /proc/1/root.";

/// These act on a shell's own state, so no program can stand in for them.
const BUILT_INS: &str = ". : alias bg break cd chdir command continue eval exit export fg getopts hash jobs local read \
    readonly return set shift source times trap type ulimit umask unalias unset wait";
/// A shell has these built in. Here they work only if the image has the program.
const USUALLY_BUILT_IN: &str = "echo false kill printf pwd test true";

pub fn main(invocation: Invocation) -> u8 {
    run(&invocation).unwrap_or_else(|message| {
        complain!("sh: ", message);
        2
    })
}

fn run(invocation: &Invocation) -> Outcome<u8> {
    let args: Vec<&[u8]> = invocation.args.iter().skip(1).map(|arg| arg.to_bytes()).collect();
    let is_present = |name: &[u8]| {
        exec::candidates(name, invocation.var(b"PATH")).iter().any(|file| files::status(file, true).is_ok())
    };
    let commands = accept(&args, &is_present)?;
    for (number, command) in commands.iter().enumerate() {
        let (is_exec, words) = behind_exec(command);
        if words.is_empty() {
            continue;
        }
        // The last command replaces this process, so that signals reach it.
        if is_exec || number + 1 == commands.len() {
            become_program("sh", words, &invocation.env);
        }
        if let code @ 1.. =
            run_child(words, invocation).map_err(|errno| text!("cannot run ", Quoted(&words[0]), ": ", errno))?
        {
            return Ok(code);
        }
    }
    Ok(0)
}

/// For the builder: what `sh` would start first, or why it would refuse `args`.
pub fn first_command(args: &[&[u8]], is_present: &dyn Fn(&[u8]) -> bool) -> Outcome<Vec<Vec<u8>>> {
    Ok(accept(args, is_present)?.first().map(|command| behind_exec(command).1.to_vec()).unwrap_or_default())
}

fn accept(args: &[&[u8]], is_present: &dyn Fn(&[u8]) -> bool) -> Outcome<Vec<Command>> {
    let (script, arguments) = command_string(args)?;
    let checked = split::split(script, arguments).and_then(|commands| {
        commands.iter().try_for_each(|command| refuse_built_in(command, is_present)).map(|()| commands)
    });
    checked.map_err(|message| text!(message, "\nNothing was run: this sh is a word splitter, not a shell."))
}

/// The string after `-c`, and the arguments after `$0`.
fn command_string<'a>(mut args: &'a [&'a [u8]]) -> Outcome<(&'a [u8], &'a [&'a [u8]])> {
    let mut has_string = false;
    while let [[b'-', letters @ ..], rest @ ..] = args {
        args = rest;
        if matches!(letters, b"" | b"-") {
            break;
        }
        // With only && between commands and no variables, -e and -u ask for what happens anyway.
        match letters.iter().find(|letter| !b"ceu".contains(letter)) {
            Some(b'i' | b'l' | b's' | b'-') => {
                return Err(text!("option ", Quoted(&text!("-", letters)), " is not supported: ", NO_SHELL));
            }
            Some(letter) => return Err(text!("option ", Quoted(&[b'-', *letter]), " is not supported")),
            None => has_string |= letters.contains(&b'c'),
        }
    }
    match (has_string, args) {
        (true, [script, rest @ ..]) => Ok((script, rest.get(1..).unwrap_or_default())),
        (true, []) => Err(text!("-c needs a command")),
        (false, [file, ..]) => Err(text!("cannot run the script ", Quoted(file), ": ", NO_SHELL)),
        (false, []) => Err(text!(NO_SHELL)),
    }
}

fn behind_exec(command: &Command) -> (bool, &[Vec<u8>]) {
    let is_exec = command.first().is_some_and(|first| first == b"exec");
    (is_exec, &command[usize::from(is_exec)..])
}

fn refuse_built_in(command: &Command, is_present: &dyn Fn(&[u8]) -> bool) -> Outcome {
    match behind_exec(command) {
        (true, [option, ..]) if option.starts_with(b"-") => Err(refusal("exec's option", option, "leave it out")),
        (false, [name, ..]) if is_among(name, BUILT_INS) => Err(refusal(
            "the built-in",
            name,
            "the container's settings or [launch] set the folder, variables and umask",
        )),
        (false, [name, ..]) if is_among(name, USUALLY_BUILT_IN) && !is_present(name) => {
            Err(refusal("the built-in", name, "leave it out, or add a program of that name"))
        }
        _ => Ok(()),
    }
}

fn run_child(words: &[Vec<u8>], invocation: &Invocation) -> rustix::io::Result<u8> {
    // While SIGCHLD is ignored, the kernel discards exit codes.
    raw::set_ignored(SIGCHLD, false)?;
    let child = raw::fork()?;
    if child == 0 {
        become_program("sh", words, &invocation.env);
    }
    exit_code(child)
}
