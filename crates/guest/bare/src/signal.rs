//! Signals by number and by name. All our architectures number them alike.

use crate::text;
use alloc::vec::Vec;
use scratchkit_syntax::signal::{FIRST_REAL_TIME, NAMES, entry};

pub use linux_raw_sys::general::{
    SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGSTOP, SIGTERM, SIGTSTP, SIGTTIN, SIGTTOU, SIGUSR1, SIGUSR2,
};

pub use scratchkit_syntax::signal::{LAST, Signal, SignalSet, parse};

const DESCRIPTIONS: &[u8] = b"Hangup,Interrupt,Quit,Illegal instruction,Trace/breakpoint trap,Aborted,Bus error,\
Floating point exception,Killed,User defined signal 1,Segmentation fault,User defined signal 2,Broken pipe,\
Alarm clock,Terminated,Stack fault,Child exited,Continued,Stopped (signal),Stopped,Stopped (tty input),\
Stopped (tty output),Urgent I/O condition,CPU time limit exceeded,File size limit exceeded,Virtual timer expired,\
Profiling timer expired,Window changed,I/O possible,Power failure,Bad system call";

/// The signals by which an engine or a terminal asks a process to end.
pub const STOP_REQUESTS: [Signal; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];

/// The name without `SIG`, or the number of a signal that has none.
pub fn name(signal: Signal) -> Vec<u8> {
    match (entry(NAMES, signal), signal) {
        (Some(name), _) => text!(name),
        (_, FIRST_REAL_TIME) => text!("RTMIN"),
        (_, LAST) => text!("RTMAX"),
        (_, FIRST_REAL_TIME..LAST) => text!("RTMIN+", signal - FIRST_REAL_TIME),
        _ => text!(signal),
    }
}

/// The wording of `strsignal`.
pub fn description(signal: Signal) -> Vec<u8> {
    match (entry(DESCRIPTIONS, signal), signal) {
        (Some(description), _) => text!(description),
        (_, FIRST_REAL_TIME..=LAST) => text!("Real-time signal ", signal - FIRST_REAL_TIME),
        _ => text!("Unknown signal ", signal),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_reads_back() {
        for signal in 0..=LAST {
            assert_eq!(parse(&name(signal)), Some(signal));
        }
    }

    #[test]
    fn spellings() {
        for (spelling, signal) in [("term", 15), ("SigWinch", 28), ("SYS", 31), ("sigrtmin+3", 37), ("RTMAX-1", 63)] {
            assert_eq!(parse(spelling.as_bytes()), Some(signal), "{spelling}");
        }
        for wrong in ["", "SIG", "65", "-1", "SIG15", "RTMIN+31", "RTMAX-31", "RTMIN+", "4294967311", "HUP,INT"] {
            assert_eq!(parse(wrong.as_bytes()), None, "{wrong}");
        }
    }
}
