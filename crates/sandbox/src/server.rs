//! Testing a container that stays up: its probe is tried in it until that passes, and then it is asked to stop.

use crate::bundle::Bundle;
use crate::driver::{self, Process};
use crate::probe::Probe;
use crate::runner::{POLL, not_started};
use crate::{Captured, Container, Ending, Lookup, Runner, streams};
use rustix::process::{Pid, Signal, kill_process};
use scratchkit_common::{Context, Result, bail};
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

/// Between two tries.
const PAUSE: Duration = Duration::from_millis(200);
/// A runtime tells of its container's end later than a probe feels it.
const LAG: Duration = Duration::from_secs(2);
/// A try that the time limit cut off sooner than this says less than the one before it.
const HANGING: Duration = Duration::from_secs(2);
const KILLED: Ending = Ending::Exited(128 + 9);
const OUTPUT_KEPT: usize = 8 << 10;

pub struct ServerTest<'a> {
    /// For each try.
    pub input: &'a [u8],
    pub passes: &'a dyn Fn(&Captured) -> bool,
    /// For all tries together.
    pub limit: Duration,
    pub stop_signal: u8,
}

impl ServerTest<'_> {
    /// As long as Docker waits after the stop signal.
    pub const STOP_PATIENCE: Duration = Duration::from_secs(10);
}

#[derive(Clone, Copy)]
pub enum ServerEnding {
    /// It exited with this code before it was asked to.
    Early(u8),
    /// No try passed in time.
    NeverReady,
    /// A try passed, and after the stop signal it exited with this code.
    Stopped(u8),
    /// A try passed, but it outlasted the stop signal.
    NotStopped,
}

pub struct Served {
    pub ending: ServerEnding,
    pub last_try: Option<Captured>,
    /// The end of the server's own two streams, mixed.
    pub output: Vec<u8>,
    /// The server's own, if the container has a tracer.
    pub lookups: Vec<Lookup>,
}

impl Runner {
    /// The container must have a [`probe`](crate::Settings::probe). A signal to stop kills it, and gives
    /// [`Interrupted`](crate::Interrupted).
    pub fn serve(&self, container: &Container, test: &ServerTest<'_>) -> Result<Served> {
        let (reader, writer) = io::pipe()?;
        let (bundle, mut child, watchdog) = self.start(container, false, |command| {
            command.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer).process_group(0);
            Ok(())
        })?;
        drop(child.stdin.take());
        let output = streams::tail(reader, OUTPUT_KEPT);

        let mut tries =
            Tries { runner: self, container, bundle: &bundle, server: &mut child, running: None, last: None };
        let asked_to_stop = tries.until_one_passes(test).and_then(|passed| Ok(passed && tries.stop(test.stop_signal)?));
        let Tries { running, last: mut last_try, .. } = tries;
        let is_hanging = running.as_ref().is_some_and(|probe| last_try.is_none() || probe.began.elapsed() > HANGING);

        // Whatever went wrong, the container ends before its files go.
        let patience = if matches!(asked_to_stop, Ok(true)) { ServerTest::STOP_PATIENCE } else { Duration::ZERO };
        let ending = self.wait(container, &bundle, &mut child, Some(Instant::now() + patience), None, watchdog);
        let cut_off = running.map(|probe| probe.abandon(container, &bundle)).transpose();
        let ending = match (ending?, asked_to_stop?) {
            (Ending::Exited(code), true) => ServerEnding::Stopped(code),
            (Ending::Exited(code), false) => ServerEnding::Early(code),
            (Ending::TimedOut, true) => ServerEnding::NotStopped,
            (Ending::TimedOut, false) => ServerEnding::NeverReady,
        };
        let output = streams::finish(output)?;
        match ending {
            ServerEnding::NeverReady if is_hanging => last_try = cut_off?,
            ServerEnding::Early(_) if !driver::has_started(container, &bundle, Process::Main) => {
                bail!(not_started(container, &format!(": {}", String::from_utf8_lossy(&output).trim_end())))
            }
            _ => {}
        }
        Ok(Served { ending, last_try, output, lookups: driver::lookups(container, &bundle, Process::Main)? })
    }
}

struct Tries<'a> {
    runner: &'a Runner,
    container: &'a Container,
    bundle: &'a Bundle,
    server: &'a mut Child,
    running: Option<Probe>,
    last: Option<Captured>,
}

impl Tries<'_> {
    /// It gives up at the time limit, and when the server ends.
    fn until_one_passes(&mut self, test: &ServerTest<'_>) -> Result<bool> {
        let (container, bundle, deadline) = (self.container, self.bundle, Instant::now() + test.limit);
        if !self.wait_for(deadline, |_| Ok(driver::can_enter(container, bundle)))? {
            return Ok(false);
        }
        loop {
            let tried = self.try_once(test.input, deadline).transpose();
            let Some(tried) = tried else { return Ok(false) };
            // The server's end kills a try or keeps it from starting, and is then the cause to report.
            if tried.as_ref().map_or(self.running.is_none(), |it| it.ending == KILLED) && self.ends_within(LAG)? {
                return Ok(false);
            }
            if (test.passes)(self.last.insert(tried?)) {
                return Ok(true);
            }
            if self.ends_within(PAUSE)? || Instant::now() >= deadline {
                return Ok(false);
            }
        }
    }

    /// If the wait for it ends first, the try stays in `running`.
    fn try_once(&mut self, input: &[u8], deadline: Instant) -> Result<Option<Captured>> {
        self.running = Some(Probe::start(self.container, self.bundle, input)?);
        let has_ended = self.wait_for(deadline, |probe| probe.as_mut().map_or(Ok(true), Probe::has_ended))?;
        self.running.take_if(|_| has_ended).map(|probe| probe.finish(self.container, self.bundle)).transpose()
    }

    fn ends_within(&mut self, time: Duration) -> Result<bool> {
        self.wait_for(Instant::now() + time, |_| Ok(false))?;
        Ok(self.server.try_wait()?.is_some())
    }

    /// Whether it came to be so before the deadline and the server's end.
    fn wait_for(&mut self, deadline: Instant, is_so: impl Fn(&mut Option<Probe>) -> Result<bool>) -> Result<bool> {
        while self.server.try_wait()?.is_none() && Instant::now() < deadline {
            if is_so(&mut self.running)? {
                return Ok(true);
            }
            self.runner.nap(POLL)?;
        }
        Ok(false)
    }

    /// Whether the server was still there to get the signal.
    fn stop(&mut self, signal: u8) -> Result<bool> {
        match driver::pid(self.container, self.bundle, Process::Main) {
            Some(pid) if self.server.try_wait()?.is_none() => send(pid, signal),
            _ => Ok(false),
        }
    }
}

fn send(pid: Pid, number: u8) -> Result<bool> {
    if let Some(signal) = Signal::from_named_raw(number.into()) {
        return Ok(kill_process(pid, signal).is_ok());
    }
    // rustix has real-time signals only for unsafe code.
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", &format!("kill -{number} {}", pid.as_raw_pid())]).stderr(Stdio::null());
    Ok(shell.status().with_context(|| format!("cannot start /bin/sh, which sends signal {number}"))?.success())
}
