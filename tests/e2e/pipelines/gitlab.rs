//! As much of GitLab CI as the example uses.

use super::{run, texts};
use scratchkit_tests::{Succeed, required, scratch};
use serde_json::Value;
use std::path::PathBuf;
use std::process::Command;

/// Plays the default stages in order. `machine` gives each job a shell and a checkout of its own, so that only artifacts
/// get from one to the next. Returns whether all jobs passed, and their log.
pub fn play(pipeline: &Value, machine: impl Fn() -> (Command, PathBuf)) -> (bool, String) {
    let (artifacts, mut log) = (scratch(), String::new());
    let has_passed = ["build", "test", "deploy"].iter().all(|stage| {
        let (made, mut has_passed) = (scratch(), true);
        for job in pipeline.as_object().unwrap().values().filter(|job| job["stage"] == *stage) {
            let script = Vec::from_iter(texts(&pipeline["default"]["before_script"]).chain(texts(&job["script"])));
            for variable in matrix(job) {
                let (mut bash, checkout) = machine();
                copy().arg("-T").arg(artifacts.path()).arg(&checkout).succeed();
                if !run(bash.envs(variable), &checkout, &script.join("\n"), &mut log) {
                    has_passed = false;
                } else if let Some(paths) = job["artifacts"].get("paths") {
                    copy().current_dir(&checkout).arg("--parents").args(texts(paths)).arg(made.path()).succeed();
                }
            }
        }
        copy().arg("-T").arg(made.path()).arg(artifacts.path()).succeed();
        has_passed
    });
    (has_passed, log)
}

fn copy() -> Command {
    let mut cp = required("cp", "coreutils");
    cp.arg("--recursive");
    cp
}

/// One item for each run of the job, with its variable if it has a matrix.
fn matrix(job: &Value) -> Vec<Option<(&str, &str)>> {
    let Some(matrix) = job["parallel"]["matrix"][0].as_object() else { return vec![None] };
    let [(name, values)] = Vec::from_iter(matrix)[..] else { panic!("the matrix has not one variable") };
    texts(values).map(|value| Some((name.as_str(), value))).collect()
}
