//! The main loop: take a signal, pass it on, reap.

use crate::log::{log, or_die, own_pid};
use crate::options::Options;
use crate::terminal::Terminal;
use core::time::Duration;
use rustix::io::Errno;
use rustix::process::{self, WaitOptions, WaitStatus};
use scratchkit_bare::raw;
use scratchkit_bare::signal::{self, SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, Signal, SignalSet};

pub struct Supervisor<'a> {
    pub options: &'a Options,
    pub child: i32,
    terminal: Option<Terminal>,
    /// Whether we passed on a TSTP that the child has not obeyed yet.
    stop_passed_on: bool,
    /// Set once the child is reaped, after which its id may be another process's.
    exit_code: Option<u8>,
}

impl<'a> Supervisor<'a> {
    pub fn new(options: &'a Options, child: i32, terminal: Option<Terminal>) -> Self {
        Self { options, child, terminal, stop_passed_on: false, exit_code: None }
    }

    /// Passes signals on and reaps until the main child has ended, and returns our exit code.
    pub fn wait_for_child(&mut self) -> u8 {
        loop {
            if let Some(signal) = self.next_signal(None) {
                self.pass_on(signal);
            }
            // After any signal: a storm of lower-numbered ones could keep SIGCHLD waiting for ever.
            self.reap();
            if let Some(code) = self.exit_code {
                return code;
            }
        }
    }

    /// Sleeps until a signal comes, and returns what to pass on for it, if anything.
    pub fn next_signal(&self, patience: Option<Duration>) -> Option<Signal> {
        let signal = loop {
            let (signal, sender) = match raw::take_signal(SignalSet::ALL, patience) {
                Err(Errno::AGAIN | Errno::INTR) => return None,
                result => or_die(result, "Unexpected error in sigtimedwait"),
            };
            // Our own log raises SIGPIPE when its reader is gone. To return would log more, without end.
            if sender != Some(own_pid()) {
                break signal;
            }
        };
        match (self.options.rewrites.get(signal as usize)?, signal) {
            (_, SIGCHLD) => {
                log!(self.options.verbosity, Debug, "Received SIGCHLD");
                None
            }
            (Some(0), _) | (None, SIGTTIN | SIGTTOU) => None,
            (Some(rewritten), _) => Some((*rewritten).into()),
            (None, _) => Some(signal),
        }
    }

    fn pass_on(&mut self, signal: Signal) {
        log!(self.options.verbosity, Debug, "Passing signal: '", signal::description(signal), "'");
        if matches!(signal, SIGTSTP | SIGCONT) {
            self.stop_passed_on = signal == SIGTSTP;
        }
        if let (SIGCONT, Some(terminal)) = (signal, self.terminal) {
            terminal.lend_if_ours(self.child);
        }
        match raw::kill(if self.options.signal_group { -self.child } else { self.child }, signal) {
            Ok(()) => {}
            Err(Errno::SRCH) => log!(self.options.verbosity, Warn, "Child was dead when forwarding signal"),
            Err(errno) => {
                log!(Fatal, "Unexpected error when forwarding signal: '", errno, "'");
                raw::exit(1)
            }
        }
    }

    /// Reaps until no zombie is left, since one SIGCHLD may stand for many. Returns whether children still live.
    pub fn reap(&mut self) -> bool {
        let verbosity = self.options.verbosity;
        loop {
            let result = process::wait(WaitOptions::NOHANG | WaitOptions::UNTRACED);
            if matches!(result, Err(Errno::CHILD)) {
                log!(verbosity, Trace, "No child to wait");
                return false;
            }
            let Some((pid, status)) = or_die(result, "Error while waiting for pids") else {
                log!(verbosity, Trace, "No child to reap");
                return true;
            };
            let pid = pid.as_raw_pid();
            let is_main = pid == self.child && self.exit_code.is_none();
            if let Some(signal) = status.stopping_signal() {
                if let (true, Some(terminal)) = (is_main, self.terminal) {
                    terminal.follow_stop(pid, signal as Signal, core::mem::take(&mut self.stop_passed_on));
                }
                continue;
            }
            log!(verbosity, Debug, "Reaped child with pid: '", pid, "'");
            if is_main {
                self.exit_code = Some(self.exit_code_for(status));
            } else if self.options.warn_on_reap {
                log!(verbosity, Warn, "Reaped zombie process with pid=", pid);
            }
        }
    }

    fn exit_code_for(&self, status: WaitStatus) -> u8 {
        let verbosity = self.options.verbosity;
        let code = if let Some(signal) = status.terminating_signal() {
            let description = signal::description(signal as Signal);
            log!(verbosity, Info, "Main child exited with signal (with signal '", description, "')");
            128 + signal
        } else {
            let code = status.exit_status().unwrap_or(1);
            log!(verbosity, Info, "Main child exited normally (with status '", code, "')");
            code
        } as u8;
        if self.options.expected_codes[usize::from(code)] { 0 } else { code }
    }
}
