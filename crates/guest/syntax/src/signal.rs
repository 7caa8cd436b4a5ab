//! Signals, their names and sets of them. All our architectures number them alike.

use crate::number::decimal;
use crate::text::nth_item;

/// From 1 to [`LAST`], or 0 for no signal.
pub type Signal = u32;

pub const LAST: Signal = 64;

/// `RTMIN` as glibc, Docker and systemd count it. musl's is one higher.
pub const FIRST_REAL_TIME: Signal = 34;

pub const SIGKILL: Signal = 9;
pub const SIGCHLD: Signal = 17;
pub const SIGSTOP: Signal = 19;

pub const NAMES: &[u8] =
    b"HUP,INT,QUIT,ILL,TRAP,ABRT,BUS,FPE,KILL,USR1,SEGV,USR2,PIPE,ALRM,TERM,STKFLT,CHLD,CONT,STOP,\
TSTP,TTIN,TTOU,URG,XCPU,XFSZ,VTALRM,PROF,WINCH,IO,PWR,SYS";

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

/// The item for `signal` in a list with commas that starts at signal 1.
pub fn entry(list: &'static [u8], signal: Signal) -> Option<&'static [u8]> {
    nth_item(list, signal.checked_sub(1)? as usize)
}
