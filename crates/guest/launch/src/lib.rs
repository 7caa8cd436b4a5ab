//! Does what entrypoint scripts do, and then becomes the program.
//!
//! The public modules are what `doctor` must agree on with it.
#![no_std]

extern crate alloc;

mod environment;
pub mod files;
mod folders;
mod secrets;
pub mod trust;
mod user;

use alloc::ffi::CString;
use alloc::vec::Vec;
use environment::Environment;
use rustix::fs::Mode;
use rustix::io::Errno;
use scratchkit_bare::path::{Quoted, with_c_path};
use scratchkit_bare::report::Outcome;
use scratchkit_bare::{Invocation, complain, exec, output, text};
use scratchkit_syntax::launch::{Request, request};
use scratchkit_syntax::{expand, settings};
use settings::Settings;

const USAGE: &str = "Usage: scratchkit-launch [--settings FILE] [--keep N] -- PROGRAM [ARGUMENT...]

Prepares what the image's [launch] section asks for, and then becomes PROGRAM.
  --settings FILE  read FILE in place of /etc/scratchkit/launch
  --keep N         ignore all but the first N words after --
SCRATCHKIT_TRUST adds places with certificates to trust, separated by colons.
";

pub fn main(invocation: Invocation) -> u8 {
    let arguments: Vec<&[u8]> = invocation.args.iter().skip(1).map(|arg| arg.to_bytes()).collect();
    let (code, message) = match request(&arguments) {
        Ok(None) => return output::write_all(output::stdout(), USAGE.as_bytes()).is_err().into(),
        Ok(Some(request)) => launch(request, Environment::new(&invocation.env)).unwrap_or_else(|message| (1, message)),
        Err(message) => (2, text!(message, "\n", USAGE.trim_ascii_end())),
    };
    complain!("scratchkit-launch: ", message);
    code
}

/// Returns only if the program did not start, with the exit code and the reason.
fn launch(request: Request<'_>, mut env: Environment) -> Outcome<(u8, Vec<u8>)> {
    let unusable = |cause: Vec<u8>| text!("cannot use the settings ", Quoted(request.settings), ": ", cause);
    let file = files::read(request.settings, settings::MAX_SIZE).map_err(|errno| unusable(text!(errno)))?;
    let settings = Settings::decode(&file).ok_or_else(|| unusable(text!("they are damaged; build the image again")))?;
    let words = request.command(&settings.default_command);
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
        strings.iter().map(|string| with_c_path(string, |string| string.into())).collect()
    };
    let (args, entries) = (terminated(command), terminated(env.entries()));
    let [args, entries] = [&args, &entries].map(|list| list.iter().map(CString::as_c_str).collect::<Vec<_>>());
    exec::search_and_exec(args[0], &args, &entries, env.get(b"PATH"))
}
