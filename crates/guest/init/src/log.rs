//! Messages in tini's format and on tini's streams, because people search their logs for them.

use rustix::io::Result;
use scratchkit_bare::output::{Piece, join, stderr, stdout, write_all};
use scratchkit_bare::{raw, text};

/// Each level shows from the verbosity that is its number.
#[derive(Clone, Copy)]
pub enum Level {
    Fatal,
    Warn,
    Info,
    Debug,
    Trace,
}

/// `log!(verbosity, Warn, pieces...)`, or `log!(Fatal, pieces...)`.
macro_rules! log {
    (Fatal, $($piece:expr),+) => { $crate::log::log!(0, Fatal, $($piece),+) };
    ($verbosity:expr, $level:ident, $($piece:expr),+) => {
        $crate::log::write($verbosity, $crate::log::Level::$level, &[$(&$piece),+])
    };
}
pub(crate) use log;

#[inline(never)]
pub fn write(verbosity: u32, level: Level, pieces: &[&dyn Piece]) {
    if level as u32 > verbosity {
        return;
    }
    let label = [b"FATAL", b"WARN ", b"INFO ", b"DEBUG", b"TRACE"][level as usize].as_slice();
    let stream = if matches!(level, Level::Fatal | Level::Warn) { stderr() } else { stdout() };
    // A full or closed log must not end the container.
    let _ = write_all(stream, &text!("[", label, " tini (", own_pid(), ")] ", join(pieces), "\n"));
}

/// Ends the process as tini does when a system call fails.
pub fn or_die<T>(result: Result<T>, what: &str) -> T {
    result.unwrap_or_else(|errno| {
        log!(Fatal, what, ": ", errno);
        raw::exit(1)
    })
}

pub fn own_pid() -> i32 {
    rustix::process::getpid().as_raw_pid()
}
