//! Finding and running other programs.

use anyhow::{Context, Result, ensure};
use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};

/// Where `.ci/install` puts conda-forge's programs.
const INSTALLED_TOOLS: &str = "/opt/scratchkit-tools/bin";

/// Where it puts the oldest Rust that we support, with a second architecture.
pub const INSTALLED_RUST: &str = "/opt/scratchkit-rust";

/// The folders of PATH, after that of the installed tools.
pub fn search_path() -> Vec<PathBuf> {
    let inherited = env::var_os("PATH").unwrap_or_default();
    [PathBuf::from(INSTALLED_TOOLS)].into_iter().chain(env::split_paths(&inherited)).collect()
}

pub fn find(program: &str) -> Result<PathBuf> {
    let found = search_path().into_iter().map(|folder| folder.join(program)).find(|file| file.is_file());
    found.with_context(|| format!("`{program}` is not on PATH: run `.ci/install` as root"))
}

/// Running a command that must succeed. Its stderr stays ours.
pub trait Run {
    fn run(&mut self) -> Result<()>;
    /// Returns what the command wrote to stdout.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        self.stdout(Stdio::inherit()).read().map(drop)
    }

    fn read(&mut self) -> Result<String> {
        let words: Vec<_> = [self.get_program()].into_iter().chain(self.get_args()).collect();
        let line = words.join(" ".as_ref()).to_string_lossy().into_owned();
        let output = self.stderr(Stdio::inherit()).output().with_context(|| format!("cannot start `{line}`"))?;
        ensure!(output.status.success(), "`{line}` failed ({})", output.status);
        Ok(String::from_utf8(output.stdout)?)
    }
}
