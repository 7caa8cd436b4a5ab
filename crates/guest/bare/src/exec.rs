//! Starting a program by name, as `execvp` does.

use crate::diagnosis::{self, exists};
use crate::path::with_c_path;
use crate::{raw, text};
use alloc::vec::Vec;
use core::ffi::CStr;
use rustix::io::Errno;

/// What is searched when `PATH` is unset.
pub const DEFAULT_PATH: &[u8] = b"/bin:/usr/bin";

/// Why a program did not start.
pub struct Failure {
    pub errno: Errno,
    /// The cause and its cure, where there is more to say than `errno` does.
    pub cause: Option<Vec<u8>>,
}

/// The files that `program` may mean, in order. `path` is the value of `PATH`.
pub fn candidates(program: &[u8], path: Option<&[u8]>) -> Vec<Vec<u8>> {
    let folders = if is_searched(program) { path.unwrap_or(DEFAULT_PATH) } else { b"" };
    let mut files = Vec::new();
    for folder in folders.split(|byte| *byte == b':') {
        files.push(text!(folder, if folder.is_empty() { "" } else { "/" }, program));
    }
    files
}

/// Replaces the process with `program`, found through `path`. `args` starts with the name that the program sees.
///
/// A text file with no `#!` line goes to `/bin/sh`. Unlike with `execvp`, a binary file never does.
pub fn search_and_exec(program: &CStr, args: &[&CStr], env: &[&CStr], path: Option<&[u8]>) -> Failure {
    let program = program.to_bytes();
    let (mut errno, mut denied, mut cause) = (Errno::NOENT, false, None);
    for file in &candidates(program, path) {
        errno = exec_file(file, args, env);
        denied |= errno == Errno::ACCESS;
        let keep_looking = matches!(
            errno,
            Errno::ACCESS | Errno::NOENT | Errno::NOTDIR | Errno::STALE | Errno::NODEV | Errno::TIMEDOUT
        );
        if !keep_looking {
            return Failure { errno, cause: diagnosis::why_not_runnable(file) };
        }
        if cause.is_none() && (exists(file) || !is_searched(program)) {
            cause = diagnosis::why_not_runnable(file);
        }
    }
    if cause.is_none() && is_searched(program) {
        let cure = if program.contains(&b' ') { "give each argument as its own word" } else { "give its full path" };
        cause = Some(text!("'", program, "' is not in PATH (", path.unwrap_or(DEFAULT_PATH), "): add it, or ", cure));
    }
    Failure { errno: if denied { Errno::ACCESS } else { errno }, cause }
}

fn is_searched(program: &[u8]) -> bool {
    !program.is_empty() && !program.contains(&b'/')
}

fn exec_file(file: &[u8], args: &[&CStr], env: &[&CStr]) -> Errno {
    with_c_path(file, |c_file| {
        let errno = raw::execve(c_file, args, env);
        if errno == Errno::NOEXEC && diagnosis::is_text(file) {
            let mut shell_args = alloc::vec![c"/bin/sh", c_file];
            shell_args.extend_from_slice(args.get(1..).unwrap_or_default());
            // Without a shell, the file's own error says more.
            let _ = raw::execve(c"/bin/sh", &shell_args, env);
        }
        errno
    })
}
