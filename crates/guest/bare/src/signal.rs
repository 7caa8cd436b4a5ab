//! Signals by number and by name. All our architectures number them alike.

use crate::number::decimal;
use crate::text;
use alloc::vec::Vec;

pub use linux_raw_sys::general::{SIGCHLD, SIGCONT, SIGINT, SIGKILL, SIGSTOP, SIGTERM, SIGTSTP, SIGTTIN, SIGTTOU};

/// From 1 to [`LAST`], or 0 for no signal.
pub type Signal = u32;

pub const LAST: Signal = 64;

/// `RTMIN` as glibc, Docker and systemd count it. musl's is one higher.
const FIRST_REAL_TIME: Signal = 34;

// Both lists start at signal 1. One string costs far less space than a table of pointers.
const NAMES: &[u8] = b"HUP,INT,QUIT,ILL,TRAP,ABRT,BUS,FPE,KILL,USR1,SEGV,USR2,PIPE,ALRM,TERM,STKFLT,CHLD,CONT,STOP,\
TSTP,TTIN,TTOU,URG,XCPU,XFSZ,VTALRM,PROF,WINCH,IO,PWR,SYS";
const DESCRIPTIONS: &[u8] = b"Hangup,Interrupt,Quit,Illegal instruction,Trace/breakpoint trap,Aborted,Bus error,\
Floating point exception,Killed,User defined signal 1,Segmentation fault,User defined signal 2,Broken pipe,\
Alarm clock,Terminated,Stack fault,Child exited,Continued,Stopped (signal),Stopped,Stopped (tty input),\
Stopped (tty output),Urgent I/O condition,CPU time limit exceeded,File size limit exceeded,Virtual timer expired,\
Profiling timer expired,Window changed,I/O possible,Power failure,Bad system call";

/// The kernel's mask: signal 1 is the lowest bit.
#[derive(Clone, Copy)]
pub struct SignalSet(pub u64);

impl SignalSet {
    pub const ALL: Self = Self(u64::MAX);

    pub const fn only(signal: Signal) -> Self {
        Self(1 << (signal - 1))
    }

    pub const fn all_but(signal: Signal) -> Self {
        Self(!Self::only(signal).0)
    }
}

/// Reads a number, or a name in any case with or without `SIG`, such as `term` or `SIGRTMIN+3`.
pub fn parse(spelling: &[u8]) -> Option<Signal> {
    if let Some(number) = decimal(spelling) {
        return (number <= LAST).then_some(number);
    }
    let upper = spelling.to_ascii_uppercase();
    let bare = upper.strip_prefix(b"SIG").unwrap_or(&upper);
    let real_time = match bare {
        b"RTMIN" => FIRST_REAL_TIME,
        b"RTMAX" => LAST,
        [b'R', b'T', b'M', b'I', b'N', b'+', offset @ ..] => FIRST_REAL_TIME.checked_add(decimal(offset)?)?,
        [b'R', b'T', b'M', b'A', b'X', b'-', offset @ ..] => LAST.checked_sub(decimal(offset)?)?,
        _ => return (1..FIRST_REAL_TIME).find(|signal| entry(NAMES, *signal) == Some(bare)),
    };
    (FIRST_REAL_TIME..=LAST).contains(&real_time).then_some(real_time)
}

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

fn entry(list: &'static [u8], signal: Signal) -> Option<&'static [u8]> {
    list.split(|byte| *byte == b',').nth(signal.checked_sub(1)? as usize)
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
