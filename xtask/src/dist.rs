//! `cargo xtask dist`: an archive with a builder that runs on any Linux of its architecture.

use crate::tools::Run;
use crate::workspace::{BUILDER, Workspace, release_builder_with};
use anyhow::{Context, Result};
use std::env::consts::ARCH;
use std::fs;
use std::process::Command;

/// The archive says nothing of who packed it, or when.
const TAR_FLAGS: [&str; 6] =
    ["--sort=name", "--owner=0", "--group=0", "--numeric-owner", "--mode=u=rwX,go=rX", "--mtime=2000-01-01 00:00Z"];

pub fn run(workspace: &Workspace) -> Result<()> {
    let builder = release_builder_with(|build| {
        // With an explicit target the flag spares procedural macros, which cannot be static.
        build.args(["--locked", "--target", &format!("{ARCH}-unknown-linux-gnu")]);
        build.env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-feature=+crt-static");
    })?;

    // Every package of the workspace has the same version.
    let name = format!("{BUILDER}-{}-{ARCH}-linux", env!("CARGO_PKG_VERSION"));
    let dist = workspace.target.join("dist");
    fs::create_dir_all(&dist)?;
    let staging = tempfile::tempdir_in(&dist)?;
    let contents = staging.path().join(&name);
    fs::create_dir(&contents)?;
    fs::copy(builder, contents.join(BUILDER))?;
    for file in ["LICENSE", "README.md"] {
        fs::copy(workspace.root.join(file), contents.join(file)).with_context(|| format!("cannot copy {file}"))?;
    }

    let archive = format!("{name}.tar.gz");
    Command::new("tar").current_dir(&staging).args(TAR_FLAGS).args(["-czf", &archive, &name]).run()?;
    let sums = Command::new("sha256sum").current_dir(&staging).arg(&archive).read()?;
    fs::rename(staging.path().join(&archive), dist.join(&archive))?;
    fs::write(dist.join("SHA256SUMS"), sums)?;
    println!("{}", dist.join(archive).display());
    Ok(())
}
