//! `cargo xtask dist`: a builder that runs on any Linux of its architecture, and builds for amd64 and arm64.

use crate::tools::{INSTALLED_RUST, Run};
use crate::workspace::{BUILDER, Workspace, cargo, cargo_at, compile_builder};
use anyhow::{Context, Result};
use scratchkit_auditable::Crates;
use std::env::consts::ARCH;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

const RUNTIME_TARGETS: [&str; 2] = ["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"];

/// The archive says nothing of who packed it, or when.
const TAR_FLAGS: [&str; 6] =
    ["--sort=name", "--owner=0", "--group=0", "--numeric-owner", "--mode=u=rwX,go=rX", "--mtime=2000-01-01 00:00Z"];

pub struct Packed {
    pub builder: PathBuf,
    pub archive: PathBuf,
}

pub fn pack(workspace: &Workspace, toolchain: Option<&Path>) -> Result<Packed> {
    let program = compile(workspace, choose_toolchain(toolchain)?.as_deref())?;

    // Every package of the workspace has the same version.
    let name = format!("{BUILDER}-{}-{ARCH}-linux", env!("CARGO_PKG_VERSION"));
    let dist = workspace.target.join("dist");
    fs::create_dir_all(&dist)?;
    let staging = tempfile::tempdir_in(&dist)?;
    let contents = staging.path().join(&name);
    fs::create_dir(&contents)?;
    fs::write(contents.join(BUILDER), program)?;
    fs::set_permissions(contents.join(BUILDER), fs::Permissions::from_mode(0o755))?;
    for file in ["LICENSE", "README.md"] {
        fs::copy(workspace.root.join(file), contents.join(file)).with_context(|| format!("cannot copy {file}"))?;
    }

    let archive = format!("{name}.tar.gz");
    Command::new("tar").current_dir(&staging).args(TAR_FLAGS).args(["-czf", &archive, &name]).run()?;
    fs::rename(contents.join(BUILDER), staging.path().join(BUILDER))?;
    let files = [BUILDER, &archive];
    let sums = Command::new("sha256sum").current_dir(&staging).args(files).read()?;
    files.iter().try_for_each(|file| fs::rename(staging.path().join(file), dist.join(file)))?;
    fs::write(dist.join("SHA256SUMS"), sums)?;
    Ok(Packed { builder: dist.join(BUILDER), archive: dist.join(archive) })
}

/// Returns the program, with its list of crates.
fn compile(workspace: &Workspace, toolchain: Option<&Path>) -> Result<Vec<u8>> {
    let rustc = rustc_of(toolchain);
    // Its own folders, so that another compiler never replaces what the ordinary builds use.
    let folder = workspace.target.join("dist-build");
    let cargo = || {
        let mut cargo = toolchain.map_or_else(cargo, |folder| cargo_at(&folder.join("bin/cargo")));
        cargo.env("RUSTC", &rustc).env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-feature=+crt-static");
        cargo.env("CARGO_TARGET_DIR", &folder).env("SCRATCHKIT_RUNTIME_BUILD_DIR", folder.join("runtime-programs"));
        cargo
    };
    // With an explicit target the flag spares procedural macros, which cannot be static.
    let flags = ["--locked".to_owned(), format!("--target={ARCH}-unknown-linux-gnu")];
    let mut program = fs::read(compile_builder(cargo(), &flags)?)?;
    Crates::of(cargo(), &[&flags[..], &[format!("--package={BUILDER}")]].concat())?.embed(BUILDER, &mut program)?;
    Ok(program)
}

fn rustc_of(toolchain: Option<&Path>) -> PathBuf {
    toolchain.map_or_else(|| "rustc".into(), |folder| folder.join("bin/rustc"))
}

/// The one that is named, or else the default one, unless only that of `.ci/install` has both targets.
fn choose_toolchain(named: Option<&Path>) -> Result<Option<PathBuf>> {
    let (chosen, installed) = (named.map(std::path::absolute).transpose()?, Path::new(INSTALLED_RUST));
    let Some(target) = missing_target(&rustc_of(chosen.as_deref()))? else { return Ok(chosen) };
    if named.is_none() && installed.exists() {
        eprintln!("note: your Rust lacks the target {target}, so the one in {INSTALLED_RUST} is used");
        return Ok(Some(installed.to_owned()));
    }
    eprintln!("warning: this builder will have no init or tools for {target}\nhint: run `rustup target add {target}`");
    Ok(chosen)
}

fn missing_target(rustc: &Path) -> Result<Option<&'static str>> {
    let sysroot = Command::new(rustc).arg("--print=sysroot").read().with_context(|| {
        format!("there is no Rust at {} (`.ci/install` puts one in {INSTALLED_RUST})", rustc.display())
    })?;
    let libraries = Path::new(sysroot.trim_end()).join("lib/rustlib");
    Ok(RUNTIME_TARGETS.into_iter().find(|target| !libraries.join(target).is_dir()))
}
