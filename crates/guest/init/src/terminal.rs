//! Job control. The child has its own process group, but the shell that started us knows only ours.

use crate::log::own_pid;
use core::time::Duration;
use rustix::fd::{AsRawFd, BorrowedFd};
use rustix::io::Errno;
use scratchkit_bare::raw;
use scratchkit_bare::signal::{SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, Signal, SignalSet};

/// Our controlling terminal.
#[derive(Clone, Copy)]
pub struct Terminal(BorrowedFd<'static>);

impl Terminal {
    pub fn find() -> Option<Self> {
        let streams = [raw::stdin(), raw::stdout(), raw::stderr()];
        streams.into_iter().find(|stream| raw::foreground_group(*stream).is_ok()).map(Self)
    }

    /// If not, another stage of a pipeline may be reading it, and the child gets it only once it tries to use it.
    pub fn is_input(self) -> bool {
        self.0.as_raw_fd() == 0
    }

    /// Whether our group is in the foreground.
    pub fn is_ours(self) -> bool {
        let group = raw::process_group();
        // Groups outside our PID namespace all read as 0. Then an empty read tells: it fails in the background.
        raw::foreground_group(self.0) == Ok(group) && (group != 0 || rustix::io::read(self.0, &mut [0u8; 0]).is_ok())
    }

    pub fn give_to(self, group: i32) {
        // This fails after a hang-up, when there is nothing left to give.
        let _ = raw::set_foreground_group(self.0, group);
    }

    /// Lends the terminal again after `fg`, but not after `bg`.
    pub fn lend_if_ours(self, child: i32) {
        if self.is_input() && self.is_ours() {
            self.give_to(child);
        }
    }

    /// Takes the terminal back from the child or a job that is gone, but never from the shell.
    pub fn take_back(self, child: i32) {
        if let Ok(holder @ 2..) = raw::foreground_group(self.0)
            && (holder == child || raw::kill(-holder, 0) == Err(Errno::SRCH))
        {
            self.give_to(raw::process_group());
        }
    }

    /// Makes our job stop and go on with the child. `passed_on` says that the stop came through us.
    pub fn follow_stop(self, child: i32, signal: Signal, passed_on: bool) {
        match signal {
            SIGTTIN | SIGTTOU if self.is_ours() => self.give_to(child),
            SIGTSTP | SIGTTIN | SIGTTOU if suspend(signal, passed_on) => self.lend_if_ours(child),
            // No shell could undo this Ctrl-Z, so it must not freeze the terminal.
            SIGTSTP if !passed_on => {}
            _ => return,
        }
        let _ = raw::kill(-child, SIGCONT);
    }
}

/// Stops until continued. Returns false at once where the kernel refuses: for PID 1, and with no shell above us.
fn suspend(signal: Signal, only_us: bool) -> bool {
    let us = own_pid();
    if us == 1 {
        return false;
    }
    // The terminal would have stopped our whole job, such as a script that waits for us.
    let _ = raw::kill(if only_us { us } else { 0 }, signal);
    let _ = raw::set_blocked(SignalSet::all_but(signal));
    let _ = raw::set_blocked(SignalSet::ALL);
    raw::take_signal(SignalSet::only(SIGCONT), Some(Duration::ZERO)).is_ok()
}
