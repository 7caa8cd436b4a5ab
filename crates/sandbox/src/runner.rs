//! Starting a runtime, passing signals to its container, and waiting for the end.

use crate::bundle::Bundle;
use crate::console::{Console, StopRequests};
use crate::driver::{self, Process, Watchdog};
use crate::{Container, Lookup, streams};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};
use scratchkit_common::{Context, Error, Result, bail, ensure, error};
use std::io::{self, IsTerminal};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};
use std::{fmt, thread};

const STOPPING: [Signal; 4] = [Signal::INT, Signal::TERM, Signal::HUP, Signal::QUIT];
const OTHERS: [Signal; 3] = [Signal::USR1, Signal::USR2, Signal::WINCH];
/// How long a runtime gets to name the container that is to be killed, before it is killed itself.
pub(crate) const RUNTIME_PATIENCE: Duration = Duration::from_secs(10);
pub(crate) const POLL: Duration = Duration::from_millis(10);

/// Runs containers, one after another. It catches no signal: its caller passes them on through a [`SignalSender`].
pub struct Runner {
    signals: Receiver<Signal>,
    sender: Sender<Signal>,
    is_listening: Arc<AtomicBool>,
}

/// Tells a [`Runner`] of a signal that this process has caught.
#[derive(Clone)]
pub struct SignalSender {
    sender: Sender<Signal>,
    is_listening: Arc<AtomicBool>,
}

impl SignalSender {
    /// The numbers of the signals that are worth catching.
    pub fn signals() -> impl Iterator<Item = i32> {
        STOPPING.into_iter().chain(OTHERS).map(Signal::as_raw)
    }

    /// Whether the runner has begun its work. Until then, nothing would act on a signal.
    pub fn is_heard(&self) -> bool {
        self.is_listening.load(Ordering::SeqCst)
    }

    /// One that asks to stop reaches an attached container, and ends a test with [`Interrupted`].
    pub fn send(&self, signal: i32) {
        // The runner may have finished.
        let _ = Signal::from_named_raw(signal).map(|signal| self.sender.send(signal));
    }
}

/// The error for a signal that asked us to stop.
#[derive(Debug)]
pub struct Interrupted(Signal);

impl Interrupted {
    pub fn exit_code(&self) -> u8 {
        128 + self.0.as_raw() as u8
    }
}

impl fmt::Display for Interrupted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "stopped by signal {}", self.0.as_raw())
    }
}

impl std::error::Error for Interrupted {}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// For a signal, 128 and its number.
    Exited(u8),
    TimedOut,
}

pub struct Captured {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// In their order, if the container has a tracer.
    pub lookups: Vec<Lookup>,
}

impl Default for Runner {
    fn default() -> Self {
        let (sender, signals) = mpsc::channel();
        Self { signals, sender, is_listening: Arc::default() }
    }
}

impl Runner {
    pub fn signal_sender(&self) -> SignalSender {
        SignalSender { sender: self.sender.clone(), is_listening: self.is_listening.clone() }
    }

    /// Fails if we were asked to stop while no container ran.
    pub fn check_interrupted(&self) -> Result<(), Interrupted> {
        self.is_listening.store(true, Ordering::SeqCst);
        self.pending_stop()
    }

    /// Leaves signals to the caller again, until the next container. Fails if one has asked us to stop.
    pub fn stop_listening(&self) -> Result<(), Interrupted> {
        self.is_listening.store(false, Ordering::SeqCst);
        self.pending_stop()
    }

    fn pending_stop(&self) -> Result<(), Interrupted> {
        self.signals.try_iter().find(|signal| STOPPING.contains(signal)).map_or(Ok(()), |one| Err(Interrupted(one)))
    }

    /// Sleeps, but wakes when a runtime ends or a signal comes.
    pub(crate) fn nap(&self, time: Duration) -> Result<(), Interrupted> {
        match self.signals.recv_timeout(time) {
            Ok(signal) if STOPPING.contains(&signal) => Err(Interrupted(signal)),
            _ => Ok(()),
        }
    }

    /// Runs the container with our own streams and signals, and returns its exit code.
    pub fn attach(&self, container: &Container) -> Result<u8> {
        let terminal = io::stdin().is_terminal() && io::stdout().is_terminal() && io::stderr().is_terminal();
        let is_oci = container.runtime.is_oci();
        let (mut console, sender) = (None, self.sender.clone());
        let (bundle, mut child, watchdog) = self.start(container, terminal, |command| {
            if !terminal {
                // crun gives its streams to the container's user, which must not happen to the caller's files. And a
                // program can open /dev/stdout only if that is its own pipe, and no socket.
                pipe(command);
            } else if is_oci {
                let opened = Console::open(move || _ = sender.send(Signal::KILL)).context("cannot open a terminal")?;
                command.stdin(console.insert(opened).input.try_clone()?);
            } else {
                command.process_group(0);
            }
            Ok(())
        })?;
        let mut outputs = Vec::new();
        if let (Some(stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        {
            streams::relay(streams::unbuffered(io::stdin())?, stdin);
            outputs.push(streams::relay(stdout, streams::unbuffered(io::stdout())?));
            outputs.push(streams::relay(stderr, streams::unbuffered(io::stderr())?));
        }
        let ending = self.wait(container, &bundle, &mut child, None, console, watchdog)?;
        let started = driver::has_started(container, &bundle, Process::Main);
        drop(bundle);
        for output in outputs {
            match streams::finish(output) {
                Err(error) if error.kind() != io::ErrorKind::BrokenPipe => bail!("cannot write the output: {error}"),
                _ => {}
            }
        }
        ensure!(started, not_started(container, ""));
        let Ending::Exited(code) = ending else { unreachable!("there was no time limit") };
        Ok(code)
    }

    /// Runs the container on `input`. A signal to stop kills it, and gives [`Interrupted`].
    pub fn capture(&self, container: &Container, input: Vec<u8>, limit: Duration) -> Result<Captured> {
        let (bundle, mut child, watchdog) = self.start(container, false, |command| {
            pipe(command);
            Ok(())
        })?;
        streams::relay(io::Cursor::new(input), child.stdin.take().expect("it is piped"));
        let stdout = streams::collect(child.stdout.take().expect("it is piped"));
        let stderr = streams::collect(child.stderr.take().expect("it is piped"));
        let ending = self.wait(container, &bundle, &mut child, Some(Instant::now() + limit), None, watchdog)?;
        let (stdout, stderr) = (streams::finish(stdout)?, streams::finish(stderr)?);
        if ending != Ending::TimedOut && !driver::has_started(container, &bundle, Process::Main) {
            bail!(not_started(container, &format!(": {}", String::from_utf8_lossy(&stderr).trim_end())));
        }
        Ok(Captured { ending, stdout, stderr, lookups: driver::lookups(container, &bundle, Process::Main)? })
    }

    pub(crate) fn start(
        &self,
        container: &Container,
        terminal: bool,
        connect: impl FnOnce(&mut Command) -> Result<()>,
    ) -> Result<(Bundle, Child, Option<Watchdog>)> {
        let bundle = Bundle::unpack(&container.tree, container.volumes(), container.runtime.has_real_ids())?;
        self.check_interrupted()?;
        let mut launch = driver::launch(container, &bundle, terminal)?;
        connect(&mut launch.command)?;
        let child = launch.command.spawn().with_context(|| format!("cannot start {}", container.runtime.kind))?;
        let (pid, sender) = (Pid::from_child(&child), self.sender.clone());
        thread::spawn(move || {
            // This only wakes `wait`, which collects the status.
            let ended = || waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
            let _ = rustix::io::retry_on_intr(ended);
            let _ = sender.send(Signal::CHILD);
        });
        Ok((bundle, child, launch.watchdog))
    }

    /// With a `deadline` the container is a test's, and gets no signal of ours but KILL.
    pub(crate) fn wait(
        &self,
        container: &Container,
        bundle: &Bundle,
        child: &mut Child,
        deadline: Option<Instant>,
        console: Option<Console>,
        watchdog: Option<Watchdog>,
    ) -> Result<Ending> {
        let (mut pending, mut stop_requests) = (Vec::new(), StopRequests::default());
        let (mut killed_at, mut interruption) = (None::<Instant>, None);
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status;
            }
            let now = Instant::now();
            if interruption.is_some() || stop_requests.insist() || deadline.is_some_and(|deadline| now >= deadline) {
                killed_at.get_or_insert(now);
            }
            if let Some(since) = killed_at {
                pending = vec![Signal::KILL];
                if now - since > RUNTIME_PATIENCE {
                    child.kill()?;
                }
            }
            if let Some(pid) = driver::pid(container, bundle, Process::Main) {
                deliver(pid, &mut pending);
            }
            let nap = if pending.is_empty() { deadline.map_or(Duration::MAX, |end| end - now) } else { POLL };
            match self.signals.recv_timeout(if killed_at.is_some() { POLL } else { nap }) {
                Ok(signal) if deadline.is_some() && STOPPING.contains(&signal) => interruption = Some(signal),
                Ok(Signal::WINCH) if console.is_some() => {
                    console.iter().for_each(Console::copy_size);
                    deliver(Pid::from_child(child), &mut vec![Signal::WINCH]);
                }
                Ok(signal) if deadline.is_none() && signal != Signal::CHILD => {
                    pending.push(signal);
                    if STOPPING.contains(&signal) {
                        stop_requests.add();
                    }
                }
                _ => {}
            }
        };
        if let (Some(_), Some(pid)) = (status.signal(), driver::pid(container, bundle, Process::Main)) {
            // The runtime was killed, and its container must not outlive its root.
            deliver(pid, &mut vec![Signal::KILL]);
        }
        drop(watchdog);
        match interruption {
            Some(signal) => Err(Interrupted(signal).into()),
            None if killed_at.is_some() && deadline.is_some() => Ok(Ending::TimedOut),
            None => Ok(Ending::Exited(exit_code(status))),
        }
    }
}

pub(crate) fn exit_code(status: ExitStatus) -> u8 {
    status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0)) as u8
}

/// In a process group of its own, the runtime does not get a terminal's signals a second time.
pub(crate) fn pipe(command: &mut Command) {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
}

fn deliver(pid: Pid, pending: &mut Vec<Signal>) {
    for signal in pending.drain(..) {
        // The container may just have ended.
        let _ = kill_process(pid, signal);
    }
}

pub(crate) fn not_started(container: &Container, detail: &str) -> Error {
    let is_tracers = container.tracer.is_some() && detail.contains("strace: ");
    let cure = if is_tracers {
        "tracing needs strace 5.3 or later, and a machine that allows ptrace"
    } else {
        container.runtime.cure()
    };
    error!("{} could not start the container{detail}", container.runtime.kind, hint = "{cure}")
}
