//! Starting programs.

use crate::environment::Environment;
use alloc::ffi::CString;
use alloc::vec::Vec;
use rustix::fd::OwnedFd;
use rustix::io::{self, Errno};
use rustix::process::{self, Pid, WaitOptions, WaitStatus};
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};
use scratchkit_bare::path::{Quoted, with_c_path};
use scratchkit_bare::report::Outcome;
use scratchkit_bare::signal::{self, SIGCHLD, SIGKILL, Signal};
use scratchkit_bare::{complain, exec, files, raw, text};

/// Returns only if the program did not start.
pub(crate) fn replace(command: &[Vec<u8>], env: &Environment) -> exec::Failure {
    let terminated = |strings: &[Vec<u8>]| -> Vec<CString> {
        strings.iter().map(|string| with_c_path(string, |string| string.into())).collect()
    };
    let (args, entries) = (terminated(command), terminated(env.entries()));
    let [args, entries] = [&args, &entries].map(|list| list.iter().map(CString::as_c_str).collect::<Vec<_>>());
    exec::search_and_exec(args[0], &args, &entries, env.get(b"PATH"))
}

/// Unlike a pipe it never fills, and unlike an argument no one can list it.
pub(crate) fn memory(bytes: &[u8]) -> Outcome<OwnedFd> {
    files::in_memory(bytes).map_err(|errno| text!("cannot keep a file in memory: ", errno))
}

/// Where a stream is not given, input is empty and output is ours.
#[derive(Clone, Copy, Default)]
pub(crate) struct Streams<'a> {
    pub(crate) input: Option<&'a OwnedFd>,
    pub(crate) output: Option<&'a OwnedFd>,
    pub(crate) errors: Option<&'a OwnedFd>,
}

pub(crate) struct Child {
    pid: i32,
    /// For messages. The arguments may hold secrets.
    program: Vec<u8>,
}

impl Child {
    pub(crate) fn start(command: &[Vec<u8>], env: &Environment, streams: Streams<'_>) -> Outcome<Self> {
        let program = text!(Quoted(command.first().ok_or_else(|| text!("a step's command is empty"))?));
        let nothing = memory(b"")?;
        // While SIGCHLD is ignored, the kernel discards exit codes.
        let pid = raw::set_ignored(SIGCHLD, false).and_then(|_| raw::fork());
        let pid = pid.map_err(|errno| text!("cannot start ", program, ": ", errno))?;
        if pid != 0 {
            return Ok(Self { pid, program });
        }
        // If we are killed, no step may go on writing while the next start clears its folder.
        let connected = raw::set_parent_death_signal(SIGKILL)
            .and_then(|()| dup2_stdin(streams.input.unwrap_or(&nothing)))
            .and_then(|()| streams.output.map_or(Ok(()), dup2_stdout))
            .and_then(|()| streams.errors.map_or(Ok(()), dup2_stderr));
        let failure = connected.map_or_else(|errno| exec::Failure { errno, cause: None }, |()| replace(command, env));
        let cause = failure.cause.map(|cause| text!("\n", cause)).unwrap_or_default();
        complain!("scratchkit-launch: cannot run ", program, ": ", failure.errno, cause);
        raw::exit(if failure.errno == Errno::NOENT { 127 } else { 126 })
    }

    /// Fails unless it exits with 0.
    pub(crate) fn wait(&self) -> Outcome {
        self.judge(self.status(WaitOptions::empty())?, None)
    }

    /// Fails if it has ended.
    pub(crate) fn check_running(&self) -> Outcome {
        self.status(WaitOptions::NOHANG)?.map_or(Ok(()), |status| Err(self.ending(status)))
    }

    /// Fails unless it exits with 0, or dies of this very signal.
    pub(crate) fn stop(&self, signal: Signal) -> Outcome {
        self.check_running()?;
        raw::kill(self.pid, signal).map_err(|errno| text!("cannot stop ", self.program, ": ", errno))?;
        self.judge(self.status(WaitOptions::empty())?, Some(signal))
    }

    fn status(&self, options: WaitOptions) -> Outcome<Option<WaitStatus>> {
        let status = io::retry_on_intr(|| process::waitpid(Pid::from_raw(self.pid), options));
        Ok(status.map_err(|errno| text!("cannot wait for ", self.program, ": ", errno))?.map(|(_, status)| status))
    }

    fn judge(&self, status: Option<WaitStatus>, sent: Option<Signal>) -> Outcome {
        let is_clean = |status: &WaitStatus| {
            status.exit_status() == Some(0) || sent.is_some() && status.terminating_signal() == sent.map(|it| it as i32)
        };
        status.filter(|status| !is_clean(status)).map_or(Ok(()), |status| Err(self.ending(status)))
    }

    fn ending(&self, status: WaitStatus) -> Vec<u8> {
        match status.terminating_signal() {
            Some(number) => text!(self.program, " was killed by SIG", signal::name(number as Signal)),
            None => text!(self.program, " exited with ", status.exit_status().unwrap_or_default()),
        }
    }
}

/// Runs `command` to its end, with the output of `source` as its input. Both must succeed.
pub(crate) fn run_piped(source: &[Vec<u8>], command: &[Vec<u8>], env: &Environment, streams: Streams<'_>) -> Outcome {
    let (reader, writer) = rustix::pipe::pipe_with(rustix::pipe::PipeFlags::CLOEXEC)
        .map_err(|errno| text!("cannot open a pipe: ", errno))?;
    let source = Child::start(source, env, Streams { output: Some(&writer), ..Streams::default() })?;
    let child = Child::start(command, env, Streams { input: Some(&reader), ..streams });
    drop((reader, writer));
    // If the reader fails, the source only dies of the closed pipe.
    child?.wait().and(source.wait())
}
