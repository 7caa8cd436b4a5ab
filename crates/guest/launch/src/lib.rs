//! Does what entrypoint scripts do, and then becomes the program.
//!
//! The public modules are what `doctor` must agree on with it.
#![no_std]

extern crate alloc;

mod account;
mod data;
mod environment;
pub mod files;
mod folders;
mod process;
mod secrets;
mod steps;
mod store;
mod tree;
pub mod trust;
mod user;

use alloc::vec::Vec;
use environment::Environment;
use rustix::fs::Mode;
use rustix::io::Errno;
use scratchkit_bare::path::Quoted;
use scratchkit_bare::report::Outcome;
use scratchkit_bare::{Invocation, complain, output, text};
use scratchkit_syntax::launch::{Command, Request, request};
use scratchkit_syntax::settings::{self, Settings};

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
    let Command { words, is_prepared } = request.command(&settings.choice);
    let Some(&program) = words.first() else {
        return Ok((2, text!("no program to run: give the container a command")));
    };
    if is_prepared {
        prepare(&settings, &words, &mut env)?;
    }
    let command = expanded(&settings, &words, &env)?;
    if is_prepared && settings.unset_secrets {
        settings.secrets.iter().for_each(|name| env.remove(name));
    }

    let failure = process::replace(&command, &env);
    // The diagnosis quotes the expanded name.
    let names_secret = settings.secrets.iter().any(|name| program.windows(name.len()).any(|part| part == *name));
    let cause = failure.cause.filter(|_| !names_secret).map(|cause| text!("\n", cause)).unwrap_or_default();
    let code = if failure.errno == Errno::NOENT { 127 } else { 126 };
    Ok((code, text!("cannot run ", Quoted(program), ": ", failure.errno, cause)))
}

fn prepare(settings: &Settings<'_>, words: &[&[u8]], env: &mut Environment) -> Outcome {
    let user = settings.user.as_ref().map(|user| user.ids);
    // Whatever may need root comes first.
    secrets::load(&settings.secrets, env)?;
    env.join_aliases(&settings.aliases);
    let certificates = trust::collect(&settings.trust, env)?;
    let command = |env: &Environment| expanded(settings, words, env);
    let data = settings.data.as_ref().map(|data| data::Folder::open(data, user, &command, env)).transpose()?;
    settings.folders.iter().try_for_each(|folder| folders::create(folder, user))?;
    if let Some(user) = &settings.user {
        user::leave_root(user, env)?;
    }

    let mut written = settings.folders.iter().filter(|folder| folder.is_written);
    written.try_for_each(|folder| folders::check_writable(folder.path, user))?;
    if let Some(account) = &settings.account {
        account::provide(account, env)?;
    }
    trust::publish(&certificates, env)?;
    if let Some(umask) = settings.umask {
        rustix::process::umask(Mode::from_raw_mode(umask));
    }
    steps::run(&settings.steps, &command, env)?;
    data.map_or(Ok(()), |data| data.make_ready(&command, env))
}

fn expanded(settings: &Settings<'_>, words: &[&[u8]], env: &Environment) -> Outcome<Vec<Vec<u8>>> {
    let mut command = Vec::new();
    for (at, word) in words.iter().enumerate() {
        let word = if settings.expand { env.expand(word) } else { Ok(word.to_vec()) };
        command.push(word.map_err(|cause| text!("word ", at as u32 + 1, " of the command: ", cause))?);
    }
    Ok(command)
}
