//! Runs one of apt's programs, and turns what it says into the details of an error.

use crate::url::without_logins;
use scratchkit_common::{Context, Result, bail, ensure, error};
use std::io::ErrorKind;
use std::process::{Command, Stdio};

pub(super) struct Reply {
    pub(super) succeeded: bool,
    pub(super) stdout: String,
    pub(super) stderr: String,
}

pub(super) fn run(command: &mut Command) -> Result<Reply> {
    let program = command.get_program().display().to_string();
    let output = match command.env("LC_ALL", "C").env_remove("LANGUAGE").stdin(Stdio::null()).output() {
        Err(error) if error.kind() == ErrorKind::NotFound => bail!(
            "this needs apt, and {program} is not installed",
            hint = "lock on a machine with apt; then build anywhere with a vendor folder or `[debian] repositories`"
        ),
        other => other.with_context(|| format!("cannot run {program}"))?,
    };
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ok(Reply { succeeded: output.status.success(), stdout: text(&output.stdout), stderr: text(&output.stderr) })
}

impl Reply {
    pub(super) fn stdout(self) -> Result<String> {
        ensure!(self.succeeded, error!("apt failed").with_details(quote(self.stderr.lines())));
        Ok(self.stdout)
    }
}

/// apt's lines, indented and without logins.
pub(super) fn quote<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<String> {
    let lines = lines.map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("N: "));
    lines.map(|line| format!("  {}", without_logins(line))).collect()
}
