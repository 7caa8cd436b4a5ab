//! The step `run`.

use super::Context;
use crate::environment::Environment;
use crate::files::{self, MAX_TEXT};
use crate::process::{self, Child, Streams};
use alloc::vec::Vec;
use rustix::fd::{AsFd, OwnedFd};
use rustix::fs::{SeekFrom, seek};
use scratchkit_bare::output::{stderr, write_all};
use scratchkit_bare::path::Quoted;
use scratchkit_bare::report::Outcome;
use scratchkit_bare::text;
use scratchkit_syntax::step::{Input, Run};

pub(super) fn run(run: &Run<'_>, context: &mut Context<'_>) -> Outcome {
    let command = context.words(&run.command)?;
    let (output, errors) = (process::memory(b"")?, process::memory(b"")?);
    let streams = Streams {
        input: None,
        output: (run.is_quiet || !run.capture.is_empty()).then_some(&output),
        errors: run.is_quiet.then_some(&errors),
    };
    let outcome = if run.input_command.is_empty() {
        let input = process::memory(&input(&run.input, context.env)?)?;
        Child::start(&command, context.env, Streams { input: Some(&input), ..streams })?.wait()
    } else {
        process::run_piped(&context.words(&run.input_command)?, &command, context.env, streams)
    };
    if outcome.is_err() {
        // There is nowhere left to report a failure of standard error.
        let _ = write_all(stderr(), &written(&errors)?);
        return outcome;
    }
    let output = if run.capture.is_empty() { Vec::new() } else { written(&output)? };
    for (name, label) in &run.capture {
        let value = output.split(|byte| *byte == b'\n').find_map(|line| value_behind(label, line));
        context.env.set(name, value.ok_or_else(|| text!(Quoted(&command[0]), " printed no value for ", name))?);
    }
    Ok(())
}

fn input(parts: &[Input<'_>], env: &Environment) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::new();
    for part in parts {
        bytes.extend(match part {
            Input::Text(text) => env.expand(text)?,
            Input::Template(path) => env.expand(&files::read_text(&env.expand(path)?)?)?,
            Input::File(path) => files::read_text(&env.expand(path)?)?,
        });
    }
    Ok(bytes)
}

fn written(file: &OwnedFd) -> Outcome<Vec<u8>> {
    let bytes = seek(file, SeekFrom::Start(0)).and_then(|_| files::read_open(file.as_fd(), MAX_TEXT));
    bytes.map_err(|errno| text!("a step's output ", files::unreadable(errno, MAX_TEXT)))
}

/// The rest of a line that starts with `label` and a blank. Without a label, any line that is not empty.
fn value_behind<'line>(label: &[u8], line: &'line [u8]) -> Option<&'line [u8]> {
    let rest = line.strip_prefix(label).filter(|rest| label.is_empty() || matches!(rest, [b' ' | b'\t', ..]))?;
    Some(rest.trim_ascii()).filter(|value| !value.is_empty() && !value.contains(&0))
}
