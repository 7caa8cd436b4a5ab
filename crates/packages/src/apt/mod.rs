//! Running apt, which alone resolves packages and checks signatures. It needs no root, and changes nothing.

mod index;
mod machine;
mod resolve;
mod source;
mod source_package;
mod state;

pub use index::{Index, architecture};
pub(crate) use machine::Machine;
pub use resolve::Request;
pub(crate) use source::Source;

use scratchkit_common::{Context, Result, bail, ensure};
use std::io::ErrorKind;
use std::process::{Command, Stdio};

pub(crate) fn is_security(suite: &str) -> bool {
    suite.ends_with("-security") || suite.ends_with("/updates")
}

struct Reply {
    succeeded: bool,
    stdout: String,
    stderr: String,
}

fn run(command: &mut Command) -> Result<Reply> {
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
    fn stdout(self) -> Result<String> {
        ensure!(self.succeeded, "apt failed:{}", quote(self.stderr.lines()));
        Ok(self.stdout)
    }
}

/// apt's words as part of a message.
fn quote<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let lines = lines.map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("N: "));
    lines.map(|line| format!("\n  {}", without_logins(line))).collect()
}

/// `text` without the user and password of any URL in it.
fn without_logins(text: &str) -> String {
    let mut parts = text.split("://");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |all, part| {
        let authority = part.split(['/', ' ']).next().unwrap_or_default();
        all + "://" + &part[authority.rfind('@').map_or(0, |at| at + 1)..]
    })
}

fn decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// The host and port of a URL.
fn authority(url: &str) -> String {
    without_logins(url).split('/').nth(2).unwrap_or_default().to_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn messages_lose_every_login() {
        let text = "E: http://me:p@ss@a:1/x@y via https://token@b failed, me@c";
        assert_eq!(super::without_logins(text), "E: http://a:1/x@y via https://b failed, me@c");
    }
}
