//! Compiles the runtime programs with a second cargo, because they need their own profile, flags and features.
//!
//! A runtime program is any binary of the workspace that requires the feature `freestanding`. They are compiled for
//! every target whose standard library is installed, each target on its own, so that none changes another's bytes.

mod cargo;
mod targets;
mod terms;
mod wrapper;

use anyhow::{Result, ensure};
use cargo::{Compiler, FREESTANDING};
use cargo_metadata::{MetadataCommand, Package};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() -> Result<()> {
    // Cargo gives a build script no arguments, and a wrapper rustc's.
    if env::args_os().len() > 1 {
        return Err(wrapper::become_rustc());
    }
    let workspace = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..");
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    let build_dir = env::var_os("SCRATCHKIT_RUNTIME_BUILD_DIR").map_or_else(|| out_dir.join("build"), PathBuf::from);
    let installed = installed_targets()?;

    let metadata = MetadataCommand::new().current_dir(&workspace).no_deps().exec()?;
    let packages: Vec<&Package> =
        metadata.packages.iter().filter(|package| package.features.contains_key(FREESTANDING)).collect();
    for file in ["Cargo.toml", "Cargo.lock", "crates/guest", "crates/embed/discard.ld"] {
        println!("cargo::rerun-if-changed={}", workspace.join(file).display());
    }
    println!("cargo::rerun-if-changed={}", installed.display());
    println!("cargo::rerun-if-env-changed=SCRATCHKIT_RUNTIME_BUILD_DIR");

    let mut table = String::from("[\n");
    for target in targets::ALL.iter().filter(|target| installed.join(target.triple).join("lib").is_dir()) {
        let arch = target.arch;
        let workspace = metadata.workspace_root.as_std_path();
        let compiler = Compiler { workspace, members: &metadata.packages, build_dir: &build_dir, target };
        let programs = match compiler.programs(&packages) {
            // A target that someone installed for other work must not cost them the builder.
            Err(error) if !target.is_tested => {
                println!("cargo::warning=this builder will have no init and no tools for {arch}: {error}");
                continue;
            }
            programs => programs?,
        };
        for (name, (bytes, notices)) in programs {
            let kept = out_dir.join(format!("{name}.{arch}"));
            fs::write(&kept, bytes)?;
            let data = format!("bytes: include_bytes!({kept:?}), notices: &{:?}", Vec::from_iter(notices.0));
            table += &format!("Program {{ name: {name:?}, arch: {arch:?}, {data} }},\n");
        }
    }
    Ok(fs::write(out_dir.join("programs.rs"), table + "]")?)
}

/// The folder in which each installed target has a folder.
fn installed_targets() -> Result<PathBuf> {
    let output = Command::new(env::var("RUSTC")?).arg("--print=sysroot").output()?;
    ensure!(output.status.success(), "rustc did not name its sysroot");
    Ok(Path::new(String::from_utf8(output.stdout)?.trim_end()).join("lib/rustlib"))
}
