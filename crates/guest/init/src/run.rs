//! The init's life, from its start to its exit code.

use crate::log::{log, or_die, own_pid};
use crate::options::Options;
use crate::supervisor::Supervisor;
use crate::terminal::Terminal;
use crate::{child, grace};
use rustix::process;
use scratchkit_bare::{Invocation, raw};

const NOT_A_REAPER: &str = "Tini is not running as PID 1 and isn't registered as a child subreaper.
Zombie processes will not be re-parented to Tini, so zombie reaping won't work.
To fix the problem, use the -s option or set the environment variable TINI_SUBREAPER to register Tini as a child \
subreaper, or run Tini as PID 1.";

/// Runs the command, and returns our exit code.
pub fn run(options: &Options, invocation: &Invocation) -> u8 {
    let inherited = child::take_over_signals();
    if options.parent_death_signal != 0 {
        or_die(raw::set_parent_death_signal(options.parent_death_signal), "Failed to set up parent death signal");
    }
    become_reaper(options);
    let terminal = Terminal::find();
    if terminal.is_none() {
        log!(options.verbosity, Debug, "tcsetpgrp failed: no tty (ok to proceed)");
    }
    let child = child::spawn(options, invocation, &inherited, terminal);

    let mut supervisor = Supervisor::new(options, child, terminal);
    let exit_code = supervisor.wait_for_child();
    if !options.grace.is_zero() {
        grace::wind_down(&mut supervisor);
    }
    if let Some(terminal) = terminal {
        terminal.take_back(child);
    }
    log!(options.verbosity, Trace, "Exiting: child has exited");
    exit_code
}

fn become_reaper(options: &Options) {
    // A grace period has to see the orphans that it waits for. PID 1 gets them anyway, and qemu refuses the call.
    if options.subreaper || !options.grace.is_zero() && own_pid() != 1 {
        or_die(process::set_child_subreaper(Some(process::Pid::INIT)), "Failed to register as child subreaper");
        log!(options.verbosity, Trace, "Registered as child subreaper");
    } else if own_pid() != 1 && !matches!(process::child_subreaper(), Ok(Some(_))) {
        log!(options.verbosity, Warn, NOT_A_REAPER);
    }
}
