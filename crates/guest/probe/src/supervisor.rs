//! Tries all URLs at once, each in a child process, so that one clock covers whatever can hang.

use crate::attempt;
use crate::result::Result;
use crate::settings::Settings;
use crate::system::{describe, lossy, timespec};
use crate::target::Target;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::fd::{AsFd, OwnedFd};
use rustix::process::{self, Pid, Signal, WaitOptions};
use scratchkit_bare::output::write_all;
use scratchkit_bare::raw;
use scratchkit_bare::signal::SignalSet;

/// How often signals and retries are looked at.
const TICK: Duration = Duration::from_millis(50);
const PAUSE: Duration = Duration::from_millis(250);
/// When waiting, a try that hangs this long is replaced. The next gets twice the time, so a slow server still passes.
const FIRST_PATIENCE: Duration = Duration::from_secs(5);

/// A child reports in lines that start with one of these.
const STEP: char = '.';
const PASSED: char = '+';
const FAILED: char = '-';

pub fn run(settings: &Settings) -> Result<String> {
    let deadline = raw::now() + settings.timeout;
    // Taken by hand, because as a container's first process we would otherwise never get them.
    let stop =
        SignalSet(SignalSet::only(Signal::TERM.as_raw() as u32).0 | SignalSet::only(Signal::INT.as_raw() as u32).0);
    raw::set_blocked(stop).map_err(describe)?;
    // Were it ignored, the kernel would reap a child, and its id could be another process's when we kill it.
    raw::set_ignored(scratchkit_bare::signal::SIGCHLD, false).map_err(describe)?;

    let mut checks: Vec<_> = settings.targets.iter().map(Check::new).collect();
    let ending = loop {
        for check in &mut checks {
            if let Some(answer) = check.advance(settings) {
                return Ok(format!("{}: {answer}", check.target.origin));
            }
        }
        if checks.iter().all(|check| check.due.is_none()) {
            break String::new();
        }
        let Some(left) = deadline.checked_sub(raw::now()) else {
            break format!("timed out after {:?}: ", settings.timeout);
        };
        if raw::take_signal(stop, Some(Duration::ZERO)).is_ok() {
            break "stopped by a signal: ".into();
        }
        let children = checks.iter().filter_map(|check| check.child.as_ref());
        let mut pipes: Vec<_> = children.map(|child| PollFd::new(&child.pipe, PollFlags::IN)).collect();
        poll(&mut pipes, Some(&timespec(left.min(TICK)))).map_err(describe)?;
    };
    let reasons: Vec<_> = checks.iter().map(|check| format!("{}: {}", check.target.origin, check.reason())).collect();
    Err(ending + &reasons.join("; "))
}

struct Check<'a> {
    target: &'a Target,
    child: Option<Child>,
    /// When to start a try or, when waiting, to replace the running one. `None` once there will be no more.
    due: Option<Duration>,
    patience: Duration,
    last_failure: Option<String>,
}

impl<'a> Check<'a> {
    fn new(target: &'a Target) -> Self {
        Self { target, child: None, due: Some(Duration::ZERO), patience: FIRST_PATIENCE, last_failure: None }
    }

    /// Does what can be done without waiting, and returns the answer if the URL has passed.
    fn advance(&mut self, settings: &Settings) -> Option<String> {
        let now = raw::now();
        let is_due = now >= self.due?;
        let failure = match &mut self.child {
            None if !is_due => return None,
            None => {
                self.due = Some(now + self.patience);
                let started = Child::start(self.target, settings).map(|child| self.child = Some(child));
                format!("cannot start a process: {}", describe(started.err()?))
            }
            Some(child) => match child.outcome() {
                Some(Ok(answer)) => return Some(answer),
                Some(Err(reason)) => reason,
                None if is_due && settings.wait => {
                    self.patience *= 2;
                    child.step()
                }
                None => return None,
            },
        };
        (self.child, self.last_failure) = (None, Some(failure));
        self.due = settings.wait.then_some(now + PAUSE);
        None
    }

    /// A finished try says more than the one that the time limit cut short.
    fn reason(&self) -> String {
        self.last_failure.clone().or_else(|| self.child.as_ref().map(Child::step)).unwrap_or_default()
    }
}

/// Killed and reaped when dropped: the container's first process may not collect orphans.
struct Child {
    pid: i32,
    pipe: OwnedFd,
    report: Vec<u8>,
}

impl Child {
    fn start(target: &Target, settings: &Settings) -> rustix::io::Result<Self> {
        let (pipe, writer) = rustix::pipe::pipe()?;
        rustix::io::ioctl_fionbio(&pipe, true)?;
        let pid = raw::fork()?;
        if pid != 0 {
            return Ok(Self { pid, pipe, report: Vec::new() });
        }
        // If the parent is gone before this takes effect, the first report fails, for lack of a reader.
        let _ = process::set_parent_process_death_signal(Some(Signal::KILL));
        drop(pipe);
        let report = |kind: char, text: &str| {
            let line = format!("{kind}{}\n", text.replace(char::is_control, "?"));
            write_all(writer.as_fd(), line.as_bytes()).unwrap_or_else(|_| raw::exit(1));
        };
        match attempt::run(target, settings, &|step| report(STEP, step)) {
            Ok(answer) => report(PASSED, &answer),
            Err(reason) => report(FAILED, &reason),
        }
        raw::exit(0)
    }

    /// `None` while the child runs.
    fn outcome(&mut self) -> Option<Result<String>> {
        let mut chunk = [0; 512];
        while let length @ 1.. = rustix::io::read(&self.pipe, &mut chunk).ok()? {
            self.report.extend_from_slice(&chunk[..length]);
        }
        let line = self.last_line();
        let failure = || line.strip_prefix(FAILED).unwrap_or("the check was killed").into();
        Some(line.strip_prefix(PASSED).map(String::from).ok_or_else(failure))
    }

    fn step(&self) -> String {
        format!("still {}", self.last_line().strip_prefix(STEP).unwrap_or("running"))
    }

    fn last_line(&self) -> String {
        lossy(&self.report).lines().next_back().unwrap_or_default().into()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = raw::kill(self.pid, scratchkit_bare::signal::SIGKILL);
        let _ = process::waitpid(Pid::from_raw(self.pid), WaitOptions::empty());
    }
}
