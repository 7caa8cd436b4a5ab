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

/// Runs a `scratchkit test` command. At least one test must run, and none may fail.
#[track_caller]
pub fn assert_image_tests_pass(test: &mut Command) {
    let report = test.succeed();
    let passed = report.strip_suffix(" passed, 0 failed\n").and_then(|start| start.split_whitespace().last());
    assert!(passed.is_some_and(|count| count.parse::<u32>().is_ok_and(|count| count > 0)), "{test:?}: {report}");
}

#[track_caller]
pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}
