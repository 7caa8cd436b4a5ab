//! A PID-1 init that stands in for tini.
#![no_std]

use scratchkit_bare::{Invocation, complain, raw};

pub fn main(invocation: Invocation) -> u8 {
    let [_, command @ ..] = invocation.args.as_slice() else { return 1 };
    let command = command.strip_prefix(&[c"--"]).unwrap_or(command);
    let Some(program) = command.first() else { return 1 };
    complain!("exec ", program, " failed: ", raw::execve(program, command, &invocation.env));
    127
}
