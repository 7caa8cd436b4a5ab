//! Running a program for its output, as `$(PROGRAM 2>&1)` does.

use alloc::vec::Vec;
use core::ffi::CStr;
use rustix::io::{self, retry_on_intr};
use rustix::pipe::{PipeFlags, pipe_with};
use rustix::stdio::{dup2_stderr, dup2_stdout};
use scratchkit_bare::path::Quoted;
use scratchkit_bare::report::Outcome;
use scratchkit_bare::signal::SIGCHLD;
use scratchkit_bare::{raw, text};
use scratchkit_tools::start::{become_program, exit_code};

pub(crate) struct Captured {
    pub(crate) code: u8,
    /// Both streams, without final line ends.
    pub(crate) output: Vec<u8>,
}

pub(crate) fn capture(tool: &str, words: &[&[u8]], env: &[&CStr]) -> Outcome<Captured> {
    run(tool, words, env).map_err(|errno| text!("cannot run ", Quoted(words[0]), ": ", errno))
}

fn run(tool: &str, words: &[&[u8]], env: &[&CStr]) -> io::Result<Captured> {
    // While SIGCHLD is ignored, the kernel discards exit codes.
    raw::set_ignored(SIGCHLD, false)?;
    let (reader, writer) = pipe_with(PipeFlags::CLOEXEC)?;
    let child = raw::fork()?;
    if child == 0 {
        if dup2_stdout(&writer).and_then(|()| dup2_stderr(&writer)).is_err() {
            raw::exit(126);
        }
        become_program(tool, words, env);
    }
    drop(writer);
    let (mut output, mut piece) = (Vec::new(), [0; 4096]);
    while let length @ 1.. = retry_on_intr(|| io::read(&reader, &mut piece))? {
        output.extend_from_slice(&piece[..length]);
    }
    while output.pop_if(|last| *last == b'\n').is_some() {}
    Ok(Captured { code: exit_code(child)?, output })
}
