//! Does what entrypoint scripts do, and then becomes the program.
//!
//! The public modules are what the builder and `doctor` must agree on with it.
#![no_std]

extern crate alloc;

mod environment;
pub mod expand;
pub mod files;
mod folders;
pub mod pattern;
mod secrets;
pub mod settings;
pub mod trust;
mod user;

use alloc::ffi::CString;
use alloc::vec::Vec;
use core::ffi::CStr;
use environment::Environment;
use rustix::fs::Mode;
use rustix::io::Errno;
use scratchkit_bare::options::{self, Spec, Takes};
use scratchkit_bare::path::Quoted;
use scratchkit_bare::{Invocation, complain, exec, number, output, text};
use settings::Settings;

/// The error is a message that names the cause and the cure.
pub type Outcome<T = ()> = Result<T, Vec<u8>>;

const USAGE: &str = "Usage: scratchkit-launch [--settings FILE] [--keep N] -- PROGRAM [ARGUMENT...]

Prepares what the image's [launch] section asks for, and then becomes PROGRAM.
  --settings FILE  read FILE in place of /etc/scratchkit/launch
  --keep N         ignore all but the first N words after --
SCRATCHKIT_TRUST adds places with certificates to trust, separated by colons.
";

#[derive(Clone, Copy)]
enum Flag {
    Settings,
    Keep,
    Help,
}

struct Request {
    settings: &'static [u8],
    words: Vec<&'static [u8]>,
}

pub fn main(invocation: Invocation) -> u8 {
    let (code, message) = match request(invocation.args.get(1..).unwrap_or_default()) {
        Ok(None) => return output::write_all(output::stdout(), USAGE.as_bytes()).is_err().into(),
        Ok(Some(request)) => launch(request, Environment::new(&invocation.env)).unwrap_or_else(|message| (1, message)),
        Err(message) => (2, text!(message, "\n", USAGE.trim_ascii_end())),
    };
    complain!("scratchkit-launch: ", message);
    code
}

/// Nothing stands for `--help`.
fn request(mut args: &[&'static CStr]) -> Outcome<Option<Request>> {
    const FLAGS: [Spec<Flag>; 3] = [
        Spec("", "settings", Takes::Value, Flag::Settings),
        Spec("", "keep", Takes::Value, Flag::Keep),
        Spec("h", "help", Takes::Nothing, Flag::Help),
    ];
    let mut ours: &[&CStr] = &[];
    if args.first().is_some_and(|first| first.to_bytes().starts_with(b"-")) {
        let end = args.iter().position(|arg| *arg == c"--").map_or(args.len(), |at| at + 1);
        (ours, args) = args.split_at(end);
    }
    let line = options::parse(&FLAGS, ours)?;
    if !line.operands.is_empty() {
        return Err(text!("put -- between the options and the program"));
    }
    let words = args.iter().map(|arg| arg.to_bytes()).collect();
    let mut request = Request { settings: settings::PATH.as_bytes(), words };
    for (flag, value) in line.options {
        let value = value.unwrap_or_default();
        match flag {
            Flag::Settings => request.settings = value,
            Flag::Keep => {
                request.words.truncate(number::decimal(value).ok_or_else(|| text!("--keep takes a number"))? as usize)
            }
            Flag::Help => return Ok(None),
        }
    }
    Ok(Some(request))
}

/// Returns only if the program did not start, with the exit code and the reason.
fn launch(request: Request, mut env: Environment) -> Outcome<(u8, Vec<u8>)> {
    let unusable = |cause: Vec<u8>| text!("cannot use the settings ", Quoted(request.settings), ": ", cause);
    let file = files::read(request.settings, settings::MAX_SIZE).map_err(|errno| unusable(text!(errno)))?;
    let settings = Settings::decode(&file).ok_or_else(|| unusable(text!("they are damaged; build the image again")))?;
    let mut words = request.words;
    if words.first().is_none_or(|first| first.starts_with(b"-")) {
        words.splice(0..0, settings.default_command.iter().copied());
    }
    let Some(&program) = words.first() else {
        return Ok((2, text!("no program to run: give the container a command")));
    };

    // Whatever may need root comes first.
    secrets::load(&settings.secrets, &mut env)?;
    let certificates = trust::collect(&settings.trust, &env)?;
    folders::create(&settings.folders, settings.user.as_ref())?;
    if let Some(user) = &settings.user {
        user::leave_root(user, &mut env)?;
    }
    trust::publish(&certificates, &mut env)?;
    if let Some(umask) = settings.umask {
        rustix::process::umask(Mode::from_raw_mode(umask));
    }

    let mut command = Vec::new();
    for (at, word) in words.iter().enumerate() {
        let word = if settings.expand { expand::expand(word, &|name| env.get(name)) } else { Ok(word.to_vec()) };
        command.push(word.map_err(|cause| text!("word ", at as u32 + 1, " of the command: ", cause))?);
    }
    let failure = run(&command, &env);
    // The diagnosis quotes the expanded name.
    let names_secret = settings.secrets.iter().any(|name| program.windows(name.len()).any(|part| part == *name));
    let cause = failure.cause.filter(|_| !names_secret).map(|cause| text!("\n", cause)).unwrap_or_default();
    let code = if failure.errno == Errno::NOENT { 127 } else { 126 };
    Ok((code, text!("cannot run ", Quoted(program), ": ", failure.errno, cause)))
}

fn run(command: &[Vec<u8>], env: &Environment) -> exec::Failure {
    let terminated = |strings: &[Vec<u8>]| -> Vec<CString> {
        strings.iter().map(|string| exec::with_c_path(string, |string| string.into())).collect()
    };
    let (args, entries) = (terminated(command), terminated(env.entries()));
    let [args, entries] = [&args, &entries].map(|list| list.iter().map(CString::as_c_str).collect::<Vec<_>>());
    exec::search_and_exec(args[0], &args, &entries, env.get(b"PATH"))
}
