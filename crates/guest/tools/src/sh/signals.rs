//! Stopping as PID 1, for which the kernel drops every signal that is neither handled nor blocked.

use crate::start::code_of;
use core::time::Duration;
use rustix::io::Result;
use rustix::process::{self, WaitOptions};
use scratchkit_bare::raw;
use scratchkit_bare::signal::{SIGCHLD, SIGINT, SIGQUIT, SIGUSR1, SIGUSR2, STOP_REQUESTS, SignalSet};

pub struct Signals {
    /// What we were started with, and what each command must get.
    inherited: SignalSet,
    /// These end the chain. Any process but PID 1 simply dies of them, so there it is empty.
    stops: SignalSet,
    held: SignalSet,
}

impl Signals {
    pub fn hold() -> Result<Self> {
        let inherited = raw::set_blocked(SignalSet::ALL)?;
        let (mut stops, mut held) = (SignalSet(0), SignalSet::only(SIGCHLD));
        if process::getpid().is_init() {
            for signal in STOP_REQUESTS {
                // One that was ignored, as under nohup, stays so.
                if raw::set_ignored(signal, false)? {
                    raw::set_ignored(signal, true)?;
                } else {
                    stops.0 |= SignalSet::only(signal).0;
                }
            }
            held.0 |= stops.0 | SignalSet::only(SIGUSR1).0 | SignalSet::only(SIGUSR2).0;
        }
        // While SIGCHLD is ignored, the kernel discards exit codes.
        raw::set_ignored(SIGCHLD, false)?;
        raw::set_blocked(SignalSet(inherited.0 | held.0))?;
        Ok(Self { inherited, stops, held })
    }

    pub fn release(&self) {
        // It has worked before, with the same arguments.
        let _ = raw::set_blocked(self.inherited);
    }

    /// Our exit code, if we were asked to stop between two commands.
    pub fn stop_code(&self) -> Option<u8> {
        raw::take_signal(self.stops, Some(Duration::ZERO)).ok().map(|(signal, _)| 128 + signal as u8)
    }

    /// Passes signals on until `child` ends. After a request to stop, the code is never 0, so no other command starts.
    pub(super) fn wait_for(&self, child: i32) -> Result<u8> {
        let mut code = [None];
        let stop_code = self.wait_for_all(&[child], &mut code)?;
        Ok(code[0].filter(|code| *code != 0).unwrap_or(stop_code))
    }

    /// Passes signals on until each child has its code. Returns 128 plus the signal of a request to stop, or else 0.
    pub fn wait_for_all(&self, children: &[i32], codes: &mut [Option<u8>]) -> Result<u8> {
        let mut stop_code = 0;
        loop {
            // As PID 1, this also collects orphans.
            while let Some((pid, status)) = process::wait(WaitOptions::NOHANG)? {
                if let Some((_, code)) = children.iter().zip(&mut *codes).find(|(it, _)| **it == pid.as_raw_pid()) {
                    *code = Some(code_of(status));
                }
                if codes.iter().all(Option::is_some) {
                    return Ok(stop_code);
                }
            }
            let Ok((signal, sender)) = raw::take_signal(self.held, None) else { continue };
            if STOP_REQUESTS.contains(&signal) {
                stop_code = 128 + signal as u8;
            }
            // A key of the terminal has reached the child already.
            if !matches!((signal, sender), (SIGCHLD, _) | (SIGINT | SIGQUIT, None)) {
                for (child, _) in children.iter().zip(&*codes).filter(|(_, code)| code.is_none()) {
                    let _ = raw::kill(*child, signal);
                }
            }
        }
    }
}
