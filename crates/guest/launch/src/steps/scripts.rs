//! The step `scripts`: the files of a folder, in order.

use super::Context;
use crate::environment::Environment;
use crate::files::{self, kind};
use crate::process::{self, Child, Streams};
use alloc::vec::Vec;
use rustix::fs::OFlags;
use rustix::io::{self, Errno};
use scratchkit_bare::path::{self, Quoted};
use scratchkit_bare::report::Outcome;
use scratchkit_bare::{complain, exec, text};
use scratchkit_syntax::script::{self, Script};
use scratchkit_syntax::step::{DECOMPRESSOR, Order, Scripts};
use scratchkit_syntax::text::has_ending;

const COMPRESSED: [&[u8]; 3] = [b".gz", b".xz", b".zst"];
/// Has the path of a file that is not compressed, for the command that reads it.
const VARIABLE: &[u8] = b"SCRIPT";

pub(super) fn run(scripts: &Scripts<'_>, context: &Context<'_>) -> Outcome {
    let folder = context.env.expand(scripts.folder)?;
    let names = match files::visible_names(&folder) {
        Err(Errno::NOENT) => return Ok(()),
        names => names.map_err(|errno| text!("the folder ", Quoted(&folder), " ", files::unreadable(errno, 0)))?,
    };
    let mut keyed: Vec<(Vec<u8>, Vec<u8>)> = Vec::new();
    for name in names {
        let key = if scripts.order == Order::Dictionary { dictionary_key(&name) } else { Vec::new() };
        keyed.insert(keyed.partition_point(|(other, _)| *other <= key), (key, name));
    }
    for (_, name) in keyed {
        let file = path::join(&folder, &name);
        run_file(scripts, &file, context).map_err(|cause| text!("cannot run ", Quoted(&file), ": ", cause))?;
    }
    Ok(())
}

/// As glibc's `en_US` sorts ASCII: by letters and digits alone, and then small letters before capitals.
fn dictionary_key(name: &[u8]) -> Vec<u8> {
    let counted = || name.iter().filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii());
    counted()
        .map(u8::to_ascii_lowercase)
        .chain([0])
        .chain(counted().map(|byte| byte.is_ascii_uppercase().into()))
        .collect()
}

fn run_file(scripts: &Scripts<'_>, file: &[u8], context: &Context<'_>) -> Outcome {
    let compression = COMPRESSED.iter().find(|ending| has_ending(file, ending));
    let plain = &file[..file.len() - compression.map_or(0, |ending| ending.len())];
    if scripts.refused.iter().any(|ending| has_ending(plain, ending)) {
        return Err(text!("this image does not run that kind of file; take it out of the folder"));
    }
    let reader = scripts.readers.iter().find(|(ending, _)| has_ending(plain, ending));
    if reader.is_none() && !has_ending(file, b".sh") {
        complain!("scratchkit-launch: ignoring ", Quoted(file));
        return Ok(());
    }
    complain!("scratchkit-launch: running ", Quoted(file));
    let opened = files::open(file, OFlags::RDONLY).map_err(|errno| text!("it ", files::unreadable(errno, 0)))?;
    if !rustix::fs::fstat(&opened).is_ok_and(|stat| kind(&stat).is_file()) {
        return Err(text!("it is not a file; Docker mounts a folder where the file on the host is missing"));
    }
    let mut head = [0; script::HEAD];
    let length = io::pread(&opened, &mut head, 0).map_err(|errno| text!(errno))?;
    if matches!(head, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
        return Err(text!("it is saved as UTF-16: save it as UTF-8"));
    }

    let mut env = context.env.clone();
    let Some((_, command)) = reader else {
        return Child::start(&shell_command(file, &head[..length], &env), &env, Streams::default())?.wait();
    };
    env.set(VARIABLE, if compression.is_some() { b"" } else { file });
    let command = Context { command: context.command, env: &mut env }.words(command)?;
    match compression {
        Some(_) => process::run_piped(&[text!(DECOMPRESSOR), file.to_vec()], &command, context.env, Streams::default()),
        None => Child::start(&command, context.env, Streams { input: Some(&opened), ..Streams::default() })?.wait(),
    }
}

/// A script goes to the interpreter that it names, if the image has that. Otherwise `sh` runs it, or says why not.
///
/// With `-e` and `pipefail`, a program that this image lacks stops the script, and does not leave a part of it undone.
fn shell_command(file: &[u8], head: &[u8], env: &Environment) -> Vec<Vec<u8>> {
    let is_present = |program: &[u8]| {
        path::name(program) != b"sh"
            && exec::candidates(program, env.get(b"PATH")).iter().any(|candidate| files::stat(candidate).is_ok())
    };
    let named = Script::parse(head).and_then(Result::ok).map(|script| match script.argument {
        Some(program) if script.uses_env() => alloc::vec![program, file],
        _ => [&[script.interpreter], &script.arguments(file)[..]].concat(),
    });
    let command = named.filter(|command| is_present(command[0]));
    command
        .unwrap_or_else(|| alloc::vec![b"/bin/sh", b"-e", b"-o", b"pipefail", file])
        .iter()
        .map(|word| word.to_vec())
        .collect()
}
