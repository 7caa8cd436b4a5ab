//! `sh -c`, as a word splitter: quotes, backslash, `"$@"`, `&&`, `exec` and redirections.

mod redirect;
mod signals;

pub use redirect::apply as redirect;
pub use signals::Signals;

use crate::start::become_program;
use alloc::vec::Vec;
use scratchkit_bare::path::Quoted;
use scratchkit_bare::report::Outcome;
use scratchkit_bare::{Invocation, complain, exec, files, raw, text};
use scratchkit_syntax::sh::{self, Command, Refusal};

/// The answer to someone who wants to type commands.
pub const NO_SHELL: &str = "\
this image has no shell. This program only splits the words of `sh -c 'COMMAND && COMMAND'`.
To look around, start a container that has one beside it:
    kubectl debug -it POD --image=busybox --target=CONTAINER
This container's files are then under /proc/1/root.";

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
    let commands = sh::commands(&args, &is_present).map_err(explain)?;
    let signals = Signals::hold().map_err(|errno| text!("cannot wait for signals: ", errno))?;
    for (number, command @ Command { is_exec, words, .. }) in commands.iter().enumerate() {
        if words.is_empty() {
            continue;
        }
        if let Some(code) = signals.stop_code() {
            return Ok(code);
        }
        // The last command replaces this process, so that signals reach it.
        if *is_exec || number + 1 == commands.len() {
            start(command, invocation, &signals);
        }
        if let code @ 1.. = run_child(command, invocation, &signals)
            .map_err(|errno| text!("cannot run ", Quoted(&words[0]), ": ", errno))?
        {
            return Ok(code);
        }
    }
    Ok(0)
}

fn explain(refusal: Refusal) -> Vec<u8> {
    let cause = refusal.cause();
    match refusal {
        Refusal::Interactive(None) => text!(NO_SHELL),
        Refusal::Interactive(_) | Refusal::Script(_) => text!(cause, ": ", NO_SHELL),
        Refusal::Option(_) | Refusal::NoString => cause,
        Refusal::Malformed(_) | Refusal::Unsupported { .. } => {
            let cure = refusal.cure().map(|cure| text!(": ", cure)).unwrap_or_default();
            text!(cause, cure, "\nNothing was run: ", sh::SIGNATURE, ".")
        }
    }
}

fn start(command: &Command, invocation: &Invocation, signals: &Signals) -> ! {
    signals.release();
    if let Err(message) = command.redirections.iter().try_for_each(redirect::apply) {
        complain!("sh: ", message);
        raw::exit(2);
    }
    become_program("sh", &command.words, &invocation.env)
}

fn run_child(command: &Command, invocation: &Invocation, signals: &Signals) -> rustix::io::Result<u8> {
    let child = raw::fork()?;
    if child == 0 {
        start(command, invocation, signals);
    }
    signals.wait_for(child)
}
