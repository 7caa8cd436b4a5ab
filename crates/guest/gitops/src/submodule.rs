//! `git submodule`. git's own is a script that only sorts its arguments, and leaves the work to `submodule--helper`.

use crate::arguments;
use crate::capture::capture;
use alloc::vec::Vec;
use scratchkit_bare::path::Quoted;
use scratchkit_bare::report::{Outcome, Report};
use scratchkit_bare::{Invocation, text};
use scratchkit_tools::start::become_program;

const NAME: &str = "git submodule";
/// The helper has more, which are internal.
const COMMANDS: &str = "absorbgitdirs add deinit foreach init set-branch set-url status summary sync update";
/// Options whose value may be the next word.
const TAKE_A_VALUE: &str = "-b --branch --depth --filter -j --jobs -n --name --ref-format --reference --summary-limit";

pub fn main(invocation: Invocation) -> u8 {
    Report::run(NAME, &invocation, |_, _| {
        let words = helper_command(&arguments(&invocation))?;
        let inside = capture(NAME, &[b"git", b"rev-parse", b"--is-inside-work-tree"], &invocation.env)?;
        if inside.code != 0 {
            return Err(inside.output);
        }
        if inside.output.rsplit(|byte| *byte == b'\n').next() != Some(b"true") {
            return Err(text!("it works only inside a working tree"));
        }
        // The URLs in .gitmodules are a stranger's. With this, git refuses `file:` and other unsafe transports for them.
        let mut env = invocation.env.clone();
        env.retain(|entry| !entry.to_bytes().starts_with(b"GIT_PROTOCOL_FROM_USER="));
        env.push(c"GIT_PROTOCOL_FROM_USER=0");
        become_program(NAME, &words, &env)
    })
}

fn is_among(word: &[u8], list: &str) -> bool {
    list.split(' ').any(|known| known.as_bytes() == word)
}

fn helper_command<'a>(args: &[&'a [u8]]) -> Outcome<Vec<&'a [u8]>> {
    let general = args.iter().take_while(|arg| is_among(arg, "-q --quiet --cached")).count();
    let mut rest = &args[general..];
    let command = rest.split_off_first().copied().unwrap_or(b"status");
    if !is_among(command, COMMANDS) {
        return Err(text!(Quoted(command), " is not one of its commands: ", COMMANDS));
    }
    let mut words: Vec<&[u8]> = alloc::vec![b"git", b"submodule--helper", command];
    let is_ever_quiet = !is_among(command, "absorbgitdirs summary");
    words.extend(args[..general].iter().filter(|option| is_ever_quiet || **option == b"--cached"));
    // Options end at the first operand, so that those of `foreach git log -1` are the inner command's.
    while let Some((&option, after)) = rest.split_first().filter(|(word, _)| word.starts_with(b"-")) {
        rest = after;
        match (command, option) {
            (_, b"--") => break,
            (b"update", b"-v" | b"--verbose") => {}
            (b"update", b"-i") => words.push(b"--init"),
            _ if is_among(option, TAKE_A_VALUE) => {
                let value = rest.split_off_first().ok_or_else(|| text!("option ", Quoted(option), " needs a value"))?;
                words.extend([option, value]);
            }
            _ => words.push(option),
        }
    }
    words.push(b"--");
    // git puts shell code in front of a lone command, to set a variable that this one does not use.
    if command == b"foreach" && matches!(rest, [only] if !only.contains(&b'$')) {
        words.extend([b"sh".as_slice(), b"-c"]);
    }
    Ok([&words[..], rest].concat())
}
