//! Where things are, as cargo sees it, and compiling the builder.

use crate::tools::Run;
use anyhow::{Context, Result};
use cargo_metadata::{Message, MetadataCommand};
use std::env;
use std::path::PathBuf;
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
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    // `cargo run` describes xtask in these. Build scripts that watch them would rerun after every plain `cargo build`.
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            cargo.env_remove(name);
        }
    }
    cargo
}

/// Compiles the builder for release, and returns the program's path.
pub fn release_builder() -> Result<PathBuf> {
    release_builder_with(|_| ())
}

pub fn release_builder_with(adjust: impl FnOnce(&mut Command)) -> Result<PathBuf> {
    let mut build = cargo();
    build.args(["build", "--release", "--package", BUILDER, "--message-format=json-render-diagnostics"]);
    adjust(&mut build);
    Message::parse_stream(build.read()?.as_bytes())
        .find_map(|message| match message {
            Ok(Message::CompilerArtifact(artifact)) if artifact.target.name == BUILDER => artifact.executable,
            _ => None,
        })
        .map(PathBuf::from)
        .context("cargo built no program named scratchkit")
}
