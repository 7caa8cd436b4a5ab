//! Running commands that must succeed, and waiting for what they start.

use serde_json::Value;
use std::process::Command;
use std::time::{Duration, Instant};

/// Long enough for a loaded machine: it is there only to end a hang.
const PATIENCE: Duration = Duration::from_secs(180);

pub trait Succeed {
    /// Runs the command, which must succeed, and returns its stdout.
    fn succeed(&mut self) -> String;

    /// Like [`Succeed::succeed`], for a command that prints JSON.
    #[track_caller]
    fn json(&mut self) -> Value {
        let text = self.succeed();
        serde_json::from_str(&text).unwrap_or_else(|error| panic!("not JSON ({error}): {text}"))
    }

    /// Runs the command, and says whether it succeeded.
    fn works(&mut self) -> bool;
}

impl Succeed for Command {
    #[track_caller]
    fn succeed(&mut self) -> String {
        let output = self.output().unwrap_or_else(|error| panic!("cannot start {self:?}: {error}"));
        let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        assert!(output.status.success(), "{self:?} failed ({})\nstdout: {stdout}\nstderr: {stderr}", output.status);
        stdout.into_owned()
    }

    fn works(&mut self) -> bool {
        self.output().unwrap_or_else(|error| panic!("cannot start {self:?}: {error}")).status.success()
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}
