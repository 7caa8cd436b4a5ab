//! Compiles the runtime programs with a second cargo, because they need their own profile, flags and features.
//!
//! A runtime program is any binary of the workspace that requires the feature `freestanding`.

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Message, MetadataCommand, Package};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

const FREESTANDING: &str = "freestanding";

/// Rust's own linker and no C start-up files: the bytes do not depend on the machine's C toolchain.
const FREESTANDING_FLAGS: &[&str] = &[
    "-Clinker=rust-lld",
    "-Clinker-flavor=ld.lld",
    "-Crelocation-model=static",
    "-Ctarget-feature=+crt-static",
    "-Cforce-unwind-tables=no",
    "-Clink-arg=--icf=all",
    "-Clink-arg=--no-eh-frame-hdr",
    // Relative to the workspace, so that the flags are the same in every checkout.
    "-Clink-arg=--script=crates/runtime/discard.ld",
];

fn main() -> Result<()> {
    let workspace = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..");
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    let build_dir = env::var_os("SCRATCHKIT_RUNTIME_BUILD_DIR").map_or_else(|| out_dir.join("build"), PathBuf::from);
    let arch = env::var("CARGO_CFG_TARGET_ARCH")?;

    let metadata = MetadataCommand::new().current_dir(&workspace).no_deps().exec()?;
    let packages: Vec<&Package> =
        metadata.packages.iter().filter(|package| package.features.contains_key(FREESTANDING)).collect();
    for package in &packages {
        println!("cargo::rerun-if-changed={}", package.manifest_path);
        println!("cargo::rerun-if-changed={}", package.manifest_path.with_file_name("src"));
    }
    for file in ["Cargo.toml", "Cargo.lock", "crates/runtime/discard.ld"] {
        println!("cargo::rerun-if-changed={}", workspace.join(file).display());
    }

    let mut table = String::from("[\n");
    for (name, built) in compile(&workspace, &build_dir, &arch, &packages)? {
        let kept = out_dir.join(format!("{name}.{arch}"));
        fs::copy(built, &kept)?;
        table += &format!("Program {{ name: {name:?}, arch: {arch:?}, bytes: include_bytes!({kept:?}) }},\n");
    }
    Ok(fs::write(out_dir.join("programs.rs"), table + "]")?)
}

/// Returns each program's name and file, sorted by name.
fn compile(workspace: &Path, build_dir: &Path, arch: &str, packages: &[&Package]) -> Result<Vec<(String, PathBuf)>> {
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.current_dir(workspace).stderr(Stdio::inherit());
    cargo.args(["build", "--locked", "--profile=runtime", "--message-format=json-render-diagnostics"]);
    cargo.arg(format!("--target={arch}-unknown-linux-gnu")).arg("--target-dir").arg(build_dir);
    cargo.args(["--features", FREESTANDING]).args(packages.iter().map(|package| format!("--package={}", package.name)));
    cargo.env("CARGO_ENCODED_RUSTFLAGS", FREESTANDING_FLAGS.join("\x1f"));
    // Without this, the inner cargo waits for the outer one's lock wherever the user has moved intermediate files.
    cargo.env("CARGO_BUILD_BUILD_DIR", build_dir);
    // Clippy and coverage tools wrap the outer build; the embedded programs must be the same under them.
    cargo.env_remove("RUSTC_WORKSPACE_WRAPPER").env_remove("RUSTC_WRAPPER").env_remove("CARGO_INCREMENTAL");

    let output = cargo.output().context("cannot start cargo")?;
    ensure!(output.status.success(), "the runtime programs did not compile");
    let mut programs = Vec::new();
    for message in Message::parse_stream(output.stdout.as_slice()) {
        if let Message::CompilerArtifact(artifact) = message?
            && let Some(executable) = artifact.executable
        {
            programs.push((artifact.target.name, executable.into()));
        }
    }
    programs.sort();
    Ok(programs)
}
