//! The tool `script-sh`: a `sh` for health checks, wrappers and the scripts that set a database up.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod built_ins;
mod expand;
mod flow;
mod pattern;
mod processes;
mod redirect;
mod shell;
mod simple;
mod variables;

use alloc::vec::Vec;
use rustix::fs::{self, OFlags};
use scratchkit_bare::report::{Context, Outcome};
use scratchkit_bare::{Invocation, complain, files, text};
use scratchkit_syntax::script_sh::options::{self, Request, Source};
use scratchkit_syntax::script_sh::{self, MAX_FILE_SIZE, Refusal};
use scratchkit_syntax::sh;
use scratchkit_tools::sh::NO_SHELL;
use shell::Shell;
use variables::Variables;

/// The exit code of a refusal, and of what else a shell counts as its own error.
const TROUBLE: u8 = 2;

pub fn main(invocation: Invocation) -> u8 {
    run(&invocation).unwrap_or_else(|message| {
        complain!("sh: ", message);
        TROUBLE
    })
}

fn run(invocation: &Invocation) -> Outcome<u8> {
    let words = Vec::from_iter(invocation.args.iter().map(|word| word.to_bytes()));
    let (own_name, words) = words.split_first().map_or((&b"sh"[..], &[][..]), |(name, words)| (*name, words));
    let Request { mut options, only_checks, source, arguments } =
        options::request(words).map_err(|refusal| explain(b"", &refusal))?;
    let variables = Variables::inherit(&invocation.env);
    let is_present = |name: &[u8]| variables.find_program(name).is_some();
    let (label, program) = match source {
        Source::String(string) => (Vec::new(), script_sh::parse_string(string, &is_present)),
        Source::File(path) => {
            let label = text!(shell::printable(path), ": ");
            (label, script_sh::parse_file(&read(path)?, own_name, &mut options, &is_present))
        }
        Source::NoString => return Err(sh::Refusal::NoString.cause()),
        Source::Input(None) => return Err(text!(NO_SHELL)),
        Source::Input(option) => {
            return Err(text!(sh::Refusal::Interactive(option.map(<[u8]>::to_vec)).cause(), ": ", NO_SHELL));
        }
    };
    let program = program.map_err(|refusal| explain(&label, &refusal))?;
    if only_checks {
        return Ok(0);
    }
    let arguments = if arguments.is_empty() { &[own_name] } else { arguments };
    Ok(Shell::new(&program, label, options, variables, arguments)?.run())
}

fn explain(label: &[u8], Refusal { line, cause, cure }: &Refusal) -> Vec<u8> {
    let line = if *line == 0 { Vec::new() } else { text!("line ", line, ": ") };
    text!(label, line, cause, ": ", cure, "\nNothing was run: ", script_sh::SIGNATURE, ".")
}

/// Stops one byte past the limit, which is enough for the parser to refuse it.
fn read(path: &[u8]) -> Outcome<Vec<u8>> {
    let file = files::open(path, OFlags::RDONLY | OFlags::NONBLOCK, 0).context("cannot open", path)?;
    let stat = fs::fstat(&file).context("cannot read", path)?;
    // A pipe or a terminal, as /dev/stdin may be, would bring commands from the input after all.
    if !files::kind(&stat).is_file() {
        return Err(text!(shell::printable(path), " is not a regular file: name a script"));
    }
    let (mut bytes, mut length) = (alloc::vec![0; stat.st_size.min(MAX_FILE_SIZE as i64 + 1) as usize], 0);
    while let count @ 1.. = rustix::io::read(&file, &mut bytes[length..]).context("cannot read", path)? {
        length += count;
    }
    bytes.truncate(length);
    Ok(bytes)
}
