//! The step `serve`.

use super::Context;
use crate::environment::Environment;
use crate::process::{self, Child, Streams};
use alloc::vec::Vec;
use core::time::Duration;
use scratchkit_bare::report::Outcome;
use scratchkit_bare::signal::{self, SIGTERM, Signal, SignalSet};
use scratchkit_bare::{raw, text};
use scratchkit_syntax::step::Serve;

const PAUSE: Duration = Duration::from_millis(50);
const PATIENCE: Duration = Duration::from_secs(300);

pub(super) struct Server {
    child: Child,
    stop_signal: Signal,
    stop_command: Vec<Vec<u8>>,
    env: Environment,
}

impl Server {
    /// Returns when it is ready.
    pub(super) fn start(serve: &Serve<'_>, context: &Context<'_>) -> Outcome<Self> {
        let mut env = context.env.clone();
        // A supervisor must not hear from this server that the container is ready.
        env.remove(b"NOTIFY_SOCKET");
        let (stop_signal, stop_command) =
            (signal::parse(serve.stop_signal).unwrap_or(SIGTERM), context.words(&serve.stop)?);
        let child = Child::start(&context.words(&serve.command)?, &env, Streams::default())?;
        let (ready, start) = (context.words(&serve.ready)?, raw::now());
        loop {
            let is_last_try = raw::now() - start > PATIENCE;
            let hidden = process::memory(b"")?;
            let hidden = Some(&hidden).filter(|_| !is_last_try);
            let answer = Child::start(&ready, &env, Streams { input: None, output: hidden, errors: hidden })?.wait();
            child.check_running().map_err(|cause| text!("the temporary server did not start: ", cause))?;
            match answer {
                Ok(()) => return Ok(Self { child, stop_signal, stop_command, env }),
                Err(cause) if is_last_try => {
                    return Err(text!("the temporary server was not ready after five minutes: ", cause));
                }
                // With no signal to wait for, this only sleeps.
                Err(_) => _ = raw::take_signal(SignalSet(0), Some(PAUSE)),
            }
        }
    }

    pub(super) fn stop(&self) -> Outcome {
        let stopped = if self.stop_command.is_empty() {
            self.child.stop(self.stop_signal)
        } else {
            Child::start(&self.stop_command, &self.env, Streams::default())?.wait().and_then(|()| self.child.wait())
        };
        stopped.map_err(|cause| text!("the temporary server did not stop cleanly: ", cause))
    }
}
