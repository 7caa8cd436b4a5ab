//! The keyboard of a container that has a terminal of its own, as under crun and runc.
//!
//! There Ctrl-C is a byte, which becomes a signal only inside the container, where PID 1 may ignore it. So the keys pass
//! through us, on a second terminal, because crun takes no pipe.

use crate::streams;
use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
use rustix::termios::{self, OptionalActions, Termios};
use scratchkit_common::Result;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

const CTRL_C: u8 = 3;
/// PID 1 ignores a signal that it has no handler for, so the third request to stop within this time kills it.
const INSISTENCE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(crate) struct StopRequests(Vec<Instant>);

impl StopRequests {
    pub(crate) fn add(&mut self) {
        self.0.retain(|time| time.elapsed() < INSISTENCE);
        self.0.push(Instant::now());
    }

    pub(crate) fn insist(&self) -> bool {
        self.0.len() >= 3
    }
}

/// Our terminal is raw until this is dropped.
pub(crate) struct Console {
    /// The runtime's standard input.
    pub(crate) input: OwnedFd,
    original: Termios,
}

impl Console {
    /// Calls `kill` when Ctrl-C insists, with no other key in between.
    pub(crate) fn open(kill: impl Fn() + Send + 'static) -> Result<Self> {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let keyboard = openpt(flags)?;
        unlockpt(&keyboard)?;
        let console = Self { input: ioctl_tiocgptpeer(&keyboard, flags)?, original: termios::tcgetattr(io::stdin())? };
        let mut raw = console.original.clone();
        raw.make_raw();
        termios::tcsetattr(&console.input, OptionalActions::Now, &raw)?;
        termios::tcsetattr(io::stdin(), OptionalActions::Now, &raw)?;
        console.copy_size();
        let keys = Keys { from: streams::unbuffered(io::stdin())?, requests: StopRequests::default(), kill };
        streams::relay(keys, File::from(keyboard));
        Ok(console)
    }

    /// A runtime may read the window's size from its standard input.
    pub(crate) fn copy_size(&self) {
        let _ = termios::tcgetwinsize(io::stdin()).and_then(|size| termios::tcsetwinsize(&self.input, size));
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        // The terminal may have hung up.
        let _ = termios::tcsetattr(io::stdin(), OptionalActions::Now, &self.original);
    }
}

struct Keys<Kill> {
    from: File,
    requests: StopRequests,
    kill: Kill,
}

impl<Kill: Fn()> Read for Keys<Kill> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.from.read(buffer)?;
        for key in &buffer[..count] {
            match *key {
                CTRL_C => self.requests.add(),
                _ => self.requests = StopRequests::default(),
            }
            if self.requests.insist() {
                (self.kill)();
            }
        }
        Ok(count)
    }
}
