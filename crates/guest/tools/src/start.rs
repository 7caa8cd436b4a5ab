//! Becoming another program, and waiting for one, as a shell does.

use alloc::ffi::CString;
use alloc::vec::Vec;
use core::ffi::CStr;
use rustix::io::Errno;
use rustix::process::{self, WaitOptions, WaitStatus};
use scratchkit_bare::path::Quoted;
use scratchkit_bare::{complain, exec, raw};

/// `words` is not empty. If it cannot start, the process ends with 127 or 126, as a shell does.
pub fn become_program(tool: &str, words: &[impl AsRef<[u8]>], env: &[&CStr]) -> ! {
    let owned: Vec<CString> = words.iter().map(|word| CString::new(word.as_ref()).unwrap_or_default()).collect();
    let args: Vec<&CStr> = owned.iter().map(CString::as_c_str).collect();
    let path = env.iter().find_map(|entry| entry.to_bytes().strip_prefix(b"PATH="));
    let failure = exec::search_and_exec(args[0], &args, env, path);
    complain!(tool, ": ", Quoted(args[0].to_bytes()), ": ", failure.errno);
    if let Some(cause) = failure.cause {
        complain!(tool, ": ", cause);
    }
    raw::exit(if matches!(failure.errno, Errno::NOENT | Errno::NOTDIR) { 127 } else { 126 })
}

/// Waits for `child`.
pub fn exit_code(child: i32) -> rustix::io::Result<u8> {
    loop {
        // As PID 1, this also collects orphans.
        if let Some((_, status)) = process::wait(WaitOptions::empty())?.filter(|(pid, _)| pid.as_raw_pid() == child) {
            return Ok(code_of(status));
        }
    }
}

/// A signal gives 128 and its number.
pub(crate) fn code_of(status: WaitStatus) -> u8 {
    status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
}
