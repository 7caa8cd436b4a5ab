//! Starting the main child.

use crate::log::{log, or_die, own_pid};
use crate::options::Options;
use crate::terminal::Terminal;
use rustix::io::Errno;
use rustix::process::{Pid, setpgid};
use scratchkit_bare::signal::{SIGCHLD, SignalSet};
use scratchkit_bare::{Invocation, exec, raw};

/// The signal state that we were started with, which the child must get.
pub struct Inherited {
    blocked: SignalSet,
    ignores_children: bool,
}

/// Blocks every signal. A blocked signal is queued even if it is ignored, and even for PID 1.
pub fn take_over_signals() -> Inherited {
    Inherited {
        blocked: or_die(raw::set_blocked(SignalSet::ALL), "sigprocmask failed"),
        // While SIGCHLD is ignored, the kernel throws exit codes away.
        ignores_children: or_die(raw::set_ignored(SIGCHLD, false), "sigaction failed"),
    }
}

/// Starts the command in a process group of its own, and returns its id.
pub fn spawn(options: &Options, invocation: &Invocation, inherited: &Inherited, terminal: Option<Terminal>) -> i32 {
    let Some(program) = options.command.first() else { raw::exit(1) };
    let terminal_to_lend = terminal.filter(|terminal| terminal.is_input() && terminal.is_ours());
    let child = or_die(raw::fork(), "fork failed");
    if child != 0 {
        // Both sides make the group, so that it exists before either needs it. Ours fails once the child has run exec.
        let _ = setpgid(Pid::from_raw(child), None);
        log!(options.verbosity, Info, "Spawned child process '", program, "' with pid '", child, "'");
        return child;
    }

    or_die(setpgid(None, None), "setpgid failed");
    if let Some(terminal) = terminal_to_lend {
        terminal.give_to(own_pid());
    }
    or_die(raw::set_ignored(SIGCHLD, inherited.ignores_children), "sigaction failed");
    or_die(raw::set_blocked(inherited.blocked), "sigprocmask failed");

    let failure = exec::search_and_exec(program, &options.command, &invocation.env, invocation.var(b"PATH"));
    // From the background, or into a closed pipe, the report would otherwise stop or kill us.
    let _ = raw::set_blocked(SignalSet::ALL);
    log!(Fatal, "exec ", program, " failed: ", failure.errno);
    if let Some(cause) = &failure.cause {
        log!(Fatal, cause);
    }
    raw::exit(match failure.errno {
        Errno::NOENT => 127,
        Errno::ACCESS => 126,
        _ => 1,
    })
}
