//! `NAME_FILE` into `NAME`. No message holds a value.

use crate::environment::Environment;
use crate::files;
use scratchkit_bare::path::Quoted;
use scratchkit_bare::report::Outcome;
use scratchkit_bare::{text, without_mark};

/// Linux allows 128 KiB for a variable with its name.
const MAX_SIZE: usize = 127 << 10;

pub(crate) fn load(names: &[&[u8]], env: &mut Environment) -> Outcome {
    for name in names {
        let file_variable = text!(name, "_FILE");
        let Some(path) = env.get(&file_variable) else { continue };
        if env.get(name).is_some() {
            return Err(text!("both ", name, " and ", file_variable, " are set: unset one of them"));
        }
        let refuse = |cause: &[u8]| {
            // What is not a path may be the secret itself, put into the wrong variable.
            let shown = if path.starts_with(b"/") { text!(" ", Quoted(path)) } else { text!() };
            text!("the file", shown, " that ", file_variable, " names ", cause)
        };
        let bytes = files::read(path, MAX_SIZE).map_err(|errno| refuse(&files::unreadable(errno, MAX_SIZE)))?;
        if bytes.contains(&0) {
            return Err(refuse(b"holds a zero byte, which a variable cannot: save it as UTF-8, or encode it"));
        }
        let mut value = without_mark(&bytes);
        while let [start @ .., b'\r', b'\n'] | [start @ .., b'\n'] = value {
            value = start;
        }
        env.set(name, value);
        // A program that knows the convention itself would refuse to see both.
        env.remove(&file_variable);
    }
    Ok(())
}
