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

/// Compiled by a cargo of its own. One cargo would unify features, and give network code to the other programs.
const NETWORK_PACKAGE: &str = "scratchkit-probe";

/// Portable cryptography: it is smaller, and detecting the processor's features needs a C library on ARM.
const NETWORK_FLAGS: &[&str] = &[
    r#"--cfg=aes_backend="soft""#,
    r#"--cfg=curve25519_dalek_backend="serial""#,
    r#"--cfg=polyval_backend="soft""#,
    r#"--cfg=sha2_backend="soft""#,
    r#"--cfg=sha2_backend_soft="compact""#,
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
    for file in ["Cargo.toml", "Cargo.lock", "crates/certs", "crates/runtime/discard.ld"] {
        println!("cargo::rerun-if-changed={}", workspace.join(file).display());
    }

    let (network, local): (Vec<_>, Vec<_>) = packages.iter().partition(|package| package.name == NETWORK_PACKAGE);
    let mut programs = compile(&workspace, &build_dir, &arch, &local, &[])?;
    programs.extend(compile(&workspace, &build_dir, &arch, &network, NETWORK_FLAGS)?);
    programs.sort();

    let mut table = String::from("[\n");
    for (name, built) in programs {
        let kept = out_dir.join(format!("{name}.{arch}"));
        fs::copy(built, &kept)?;
        table += &format!("Program {{ name: {name:?}, arch: {arch:?}, bytes: include_bytes!({kept:?}) }},\n");
    }
    Ok(fs::write(out_dir.join("programs.rs"), table + "]")?)
}

/// Returns each program's name and file.
fn compile(
    workspace: &Path,
    build_dir: &Path,
    arch: &str,
    packages: &[&Package],
    flags: &[&str],
) -> Result<Vec<(String, PathBuf)>> {
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.current_dir(workspace).stderr(Stdio::inherit());
    cargo.args(["build", "--locked", "--profile=runtime", "--message-format=json-render-diagnostics"]);
    cargo.arg(format!("--target={arch}-unknown-linux-gnu")).arg("--target-dir").arg(build_dir);
    cargo.args(["--features", FREESTANDING]).args(packages.iter().map(|package| format!("--package={}", package.name)));
    cargo.env("CARGO_ENCODED_RUSTFLAGS", [FREESTANDING_FLAGS, flags].concat().join("\x1f"));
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
    Ok(programs)
}
