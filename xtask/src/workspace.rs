//! Where things are, as cargo sees it, and compiling the builder.

use crate::tools::Run;
use anyhow::{Context, Result};
use cargo_metadata::{Message, MetadataCommand};
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const BUILDER: &str = "scratchkit";

pub struct Workspace {
    pub root: PathBuf,
    pub target: PathBuf,
}

impl Workspace {
    pub fn find() -> Result<Self> {
        let metadata = MetadataCommand::new().no_deps().exec()?;
        Ok(Self { root: metadata.workspace_root.into(), target: metadata.target_directory.into() })
    }

    pub fn definition(&self, image: &str) -> PathBuf {
        self.root.join("images").join(image).join("image.toml")
    }
}

pub fn cargo() -> Command {
    cargo_at(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()).as_ref())
}

pub fn cargo_at(program: &Path) -> Command {
    let mut cargo = Command::new(program);
    // `cargo run` describes xtask in these. Build scripts that watch them would rerun after every plain `cargo build`.
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            cargo.env_remove(name);
        }
    }
    cargo
}

/// The program that `SCRATCHKIT` names, or else the builder, compiled for release.
pub fn release_builder() -> Result<PathBuf> {
    env::var_os("SCRATCHKIT").map_or_else(|| compile_builder(cargo(), &[]), |given| Ok(given.into()))
}

/// Returns the program's path.
pub fn compile_builder(mut build: Command, flags: &[String]) -> Result<PathBuf> {
    build.args(["build", "--release", "--package", BUILDER, "--message-format=json-render-diagnostics"]).args(flags);
    Message::parse_stream(build.read()?.as_bytes())
        .find_map(|message| match message {
            Ok(Message::CompilerArtifact(artifact)) if artifact.target.name == BUILDER => artifact.executable,
            _ => None,
        })
        .map(PathBuf::from)
        .context("cargo built no program named scratchkit")
}
