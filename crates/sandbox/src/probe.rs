//! One try of a command in a running container.

use crate::bundle::Bundle;
use crate::driver::{self, Process};
use crate::runner::{POLL, RUNTIME_PATIENCE, exit_code, pipe};
use crate::{Captured, Container, Ending, streams};
use scratchkit_common::{Context, Result, ensure};
use std::io;
use std::process::Child;
use std::thread::{self, JoinHandle};
use std::time::Instant;

pub(crate) struct Probe {
    pub(crate) began: Instant,
    runtime: Child,
    stdout: JoinHandle<io::Result<Vec<u8>>>,
    stderr: JoinHandle<io::Result<Vec<u8>>>,
}

impl Probe {
    pub(crate) fn start(container: &Container, bundle: &Bundle, input: &[u8]) -> Result<Self> {
        let mut launch = driver::enter(container, bundle)?;
        pipe(&mut launch.command);
        let mut runtime = launch.command.spawn().with_context(|| format!("cannot start {}", container.runtime.kind))?;
        streams::relay(io::Cursor::new(input.to_vec()), runtime.stdin.take().expect("it is piped"));
        let stdout = streams::collect(runtime.stdout.take().expect("it is piped"));
        let stderr = streams::collect(runtime.stderr.take().expect("it is piped"));
        Ok(Self { began: Instant::now(), runtime, stdout, stderr })
    }

    /// It has not while a child that it left behind holds its output open.
    pub(crate) fn has_ended(&mut self) -> Result<bool> {
        Ok(self.runtime.try_wait()?.is_some() && self.stdout.is_finished() && self.stderr.is_finished())
    }

    /// Once it has ended. It is an error if the runtime could not execute the command.
    pub(crate) fn finish(mut self, container: &Container, bundle: &Bundle) -> Result<Captured> {
        let ending = Ending::Exited(exit_code(self.runtime.wait()?));
        let captured = self.captured(ending, container, bundle)?;
        ensure!(
            driver::has_started(container, bundle, Process::Probe),
            "{} could not execute the command in the running container: {}",
            container.runtime.kind,
            String::from_utf8_lossy(&captured.stderr).trim_end()
        );
        Ok(captured)
    }

    /// Once the container has ended, which took the command along.
    pub(crate) fn abandon(mut self, container: &Container, bundle: &Bundle) -> Result<Captured> {
        let since = Instant::now();
        while self.runtime.try_wait()?.is_none() {
            if since.elapsed() > RUNTIME_PATIENCE {
                self.runtime.kill()?;
            }
            thread::sleep(POLL);
        }
        self.captured(Ending::TimedOut, container, bundle)
    }

    fn captured(self, ending: Ending, container: &Container, bundle: &Bundle) -> Result<Captured> {
        let (stdout, stderr) = (streams::finish(self.stdout)?, streams::finish(self.stderr)?);
        Ok(Captured { ending, stdout, stderr, lookups: driver::lookups(container, bundle, Process::Probe)? })
    }
}
