//! The grace period: after the main child, the remaining processes get TERM and time to finish.

use crate::log::{log, own_pid};
use crate::supervisor::Supervisor;
use alloc::vec::Vec;
use core::mem::MaybeUninit;
use core::time::Duration;
use rustix::fs::{self, Mode, OFlags, RawDir};
use scratchkit_bare::diagnosis::read_at;
use scratchkit_bare::number::decimal;
use scratchkit_bare::signal::{SIGCONT, SIGKILL, SIGTERM, Signal};
use scratchkit_bare::{raw, text};

/// How often we look at processes whose end sends us no signal.
const POLL: Duration = Duration::from_millis(20);
/// How long a subreaper goes on killing: a process may be another user's, or stuck in the kernel.
const KILL_PATIENCE: Duration = Duration::from_secs(2);

pub fn wind_down(supervisor: &mut Supervisor<'_>) {
    let (is_pid_1, child) = (own_pid() == 1, supervisor.child);
    let signal_rest = |signals: &[Signal]| {
        // To any process but PID 1, the target -1 means far more than its own descendants.
        let targets = if is_pid_1 { Some(alloc::vec![-1]) } else { descendants() };
        for target in targets.as_deref().unwrap_or(&[-child]) {
            // A process may end at any moment; one that we may not signal is waited for all the same.
            signals.iter().for_each(|signal| _ = raw::kill(*target, *signal));
        }
    };
    let mut deadline = raw::now() + supervisor.options.grace;
    let mut killing = false;
    // A stopped process acts on TERM only once it goes on.
    signal_rest(&[SIGTERM, SIGCONT]);
    loop {
        let has_children = supervisor.reap();
        // What `docker exec` starts is in our namespace without being our child.
        if !(has_children || is_pid_1 && raw::kill(-1, 0).is_ok()) {
            return;
        }
        let Some(left) = deadline.checked_sub(raw::now()) else {
            if killing {
                return;
            }
            log!(supervisor.options.verbosity, Warn, "The grace period is over: killing the remaining processes");
            if is_pid_1 {
                return;
            }
            killing = true;
            deadline = raw::now() + KILL_PATIENCE;
            continue;
        };
        if killing {
            signal_rest(&[SIGKILL]);
        }
        if let Some(signal) = supervisor.next_signal(Some(if has_children && !killing { left } else { POLL })) {
            signal_rest(&[signal]);
        }
    }
}

/// All processes below us, or nothing if `/proc` does not show our PID namespace.
fn descendants() -> Option<Vec<i32>> {
    let us = own_pid();
    if pid_and_parent(b"self")?.0 != us {
        return None;
    }
    let proc = fs::open(c"/proc", OFlags::RDONLY | OFlags::DIRECTORY, Mode::empty()).ok()?;
    let mut buffer = [MaybeUninit::uninit(); 4096];
    let mut entries = RawDir::new(proc, &mut buffer);
    let mut processes = Vec::new();
    while let Some(Ok(entry)) = entries.next() {
        let name = entry.file_name().to_bytes();
        if let Some(process) = decimal(name).and_then(|_| pid_and_parent(name)) {
            processes.push(process);
        }
    }
    let (mut found, mut parent, mut visited) = (Vec::new(), us, 0);
    loop {
        for (pid, _) in processes.iter().filter(|process| process.1 == parent && process.0 != us) {
            found.push(*pid);
        }
        let Some(next) = found.get(visited) else { return Some(found) };
        (parent, visited) = (*next, visited + 1);
    }
}

fn pid_and_parent(process: &[u8]) -> Option<(i32, i32)> {
    // The line starts `PID (NAME) STATE PARENT`, and the name may hold any character.
    let stat = read_at(&text!("/proc/", process, "/stat"), 0, 256);
    let number = |text: &[u8], index| Some(decimal(text.split(|byte| *byte == b' ').nth(index)?)? as i32);
    Some((number(&stat, 0)?, number(stat.rsplit(|byte| *byte == b')').next()?, 2)?))
}
