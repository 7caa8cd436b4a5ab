//! Expected against actual. Each function returns the lines of a failure, or none.

use super::cases::{Expected, FileState, Output, Server, TestRun};
use scratchkit_sandbox::{Captured, Ending, MAX_OUTPUT, Served, ServerEnding, ServerTest};
use scratchkit_tree::{Entry, ImagePath, Tree};

/// How many bytes of a text are shown.
const SHOWN: usize = 2000;
/// How many lines of a server's output are shown.
const SERVER_LINES: usize = 30;

fn mismatch(place: &str, what: &str, expected: &str, actual: &str) -> Vec<String> {
    vec![format!("{place}: {what}"), format!("  expected: {expected}"), format!("  actual:   {actual}")]
}

pub(super) fn file(Expected { value, place }: &Expected<FileState>, tree: &Tree) -> Vec<String> {
    let (path, mode, owner) = match value {
        FileState::Present { path, mode, owner } => (path, mode, owner),
        FileState::Absent(path) => {
            let found = entry_itself(tree, path).map(|entry| format!("a {}", entry.noun()));
            return found.map(|found| mismatch(place, &path.to_string(), "absent", &found)).unwrap_or_default();
        }
    };
    let meta = match tree.resolve(path.relative()) {
        Ok(found) => &found.entry.meta,
        Err(reason) => return mismatch(place, &path.to_string(), "present", &reason.to_string()),
    };
    let modes = mode.map(|mode| ("mode", format!("{mode:04o}"), format!("{:04o}", meta.mode)));
    let owners = owner.map(|(uid, gid)| ("owner", format!("{uid}:{gid}"), format!("{}:{}", meta.uid, meta.gid)));
    let wrong = modes.into_iter().chain(owners).filter(|(_, expected, actual)| expected != actual);
    wrong
        .flat_map(|(what, expected, actual)| mismatch(place, &format!("{what} of {path}"), &expected, &actual))
        .collect()
}

/// A symlink at the end of the path is not followed.
fn entry_itself<'a>(tree: &'a Tree, path: &ImagePath) -> Option<&'a Entry> {
    let folder = tree.resolve(path.parent().relative()).ok()?.path;
    tree.get(&folder.join(path.name().unwrap_or_default()).ok()?)
}

pub(super) fn run(run: &TestRun, captured: &Captured) -> Vec<String> {
    let Expected { value: code, place } = &run.exit_code;
    let mut lines = match captured.ending {
        Ending::Exited(actual) if actual == *code => Vec::new(),
        Ending::Exited(actual) => mismatch(place, "exit code", &code.to_string(), &actual.to_string()),
        Ending::TimedOut => {
            mismatch(place, "exit code", &code.to_string(), &format!("killed at the timeout of {:?}", run.timeout))
        }
    };
    let mut context = Vec::new();
    for (name, expected, actual) in
        [("stdout", &run.stdout, &captured.stdout), ("stderr", &run.stderr, &captured.stderr)]
    {
        let failures: Vec<String> = expected.iter().flat_map(|expected| output(name, expected, actual)).collect();
        if failures.is_empty() && !actual.is_empty() {
            context.push(format!("{name} was {}", quoted(actual, actual.len().saturating_sub(SHOWN))));
        }
        lines.extend(failures);
    }
    if !lines.is_empty() {
        lines.extend(context);
    }
    lines
}

pub(super) fn server(test: &TestRun, Server { stop_signal, place, .. }: &Server, served: &Served) -> Vec<String> {
    let (signal, by_signal) = (&stop_signal.0, 128 + stop_signal.number());
    let stopping = |actual: &str| {
        let what = format!("the command passed, but the server did not stop cleanly on its stop signal ({signal})");
        mismatch(place, &what, &format!("exit code 0 or {by_signal}"), actual)
    };
    let mut lines = match served.ending {
        ServerEnding::Stopped(code) if code == 0 || code == by_signal => return Vec::new(),
        ServerEnding::Stopped(code) => stopping(&format!("exit code {code}")),
        ServerEnding::NotStopped => {
            let mut lines = stopping(&format!("still running after {:?}, and killed", ServerTest::STOP_PATIENCE));
            lines.push("hint: if it stops on another signal, name that as `stop-signal` under [config]".to_owned());
            lines
        }
        ServerEnding::Early(code) => {
            vec![format!("{place}: the server ended with exit code {code} before it was asked to stop")]
        }
        ServerEnding::NeverReady => {
            vec![format!("{place}: the command did not pass within the timeout of {:?}", test.timeout)]
        }
    };
    let last_try = served.last_try.as_ref().map(|captured| run(test, captured)).unwrap_or_default();
    lines.extend((!last_try.is_empty()).then(|| "the last try:".to_owned()));
    lines.extend(last_try.iter().map(|line| format!("  {line}")));
    let output = String::from_utf8_lossy(&served.output);
    let output = Vec::from_iter(output.lines());
    lines.push(
        if output.is_empty() { "the server wrote nothing" } else { "the server's output ended with:" }.to_owned(),
    );
    lines.extend(output[output.len().saturating_sub(SERVER_LINES)..].iter().map(|line| format!("  {line}")));
    lines
}

fn output(name: &str, Expected { value, place }: &Expected<Output>, actual: &[u8]) -> Vec<String> {
    let name =
        if actual.len() as u64 > MAX_OUTPUT { &format!("{name}, cut off after {MAX_OUTPUT} bytes") } else { name };
    match value {
        Output::Is(text) if text.as_bytes() != actual => {
            let same = text.bytes().zip(actual).take_while(|(expected, actual)| expected == *actual).count();
            let from = same.saturating_sub(SHOWN / 2);
            mismatch(place, name, &quoted(text.as_bytes(), from), &quoted(actual, from))
        }
        Output::Contains(text) if !actual.utf8_chunks().any(|chunk| chunk.valid().contains(text)) => {
            mismatch(place, name, &format!("to contain {}", quoted(text.as_bytes(), 0)), &quoted(actual, 0))
        }
        _ => Vec::new(),
    }
}

fn quoted(bytes: &[u8], from: usize) -> String {
    let to = bytes.len().min(from + SHOWN);
    let range =
        if to - from < bytes.len() { format!(" (bytes {from} to {to} of {})", bytes.len()) } else { String::new() };
    format!("{:?}{range}", String::from_utf8_lossy(&bytes[from..to]))
}
