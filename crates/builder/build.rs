//! Tells the builder which compiler made it, since the digests of its images depend on that, and which images it ships.

use std::error::Error;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let output = Command::new(env::var("RUSTC")?).arg("--version").output()?;
    println!("cargo::rustc-env=SCRATCHKIT_RUSTC={}", String::from_utf8_lossy(&output.stdout).trim());

    let images = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../../images");
    println!("cargo::rerun-if-changed={}", images.display());
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("shipped.rs"), shipped_files(&images)?)?)
}

/// The source of an array with each file and link.
fn shipped_files(images: &Path) -> Result<String, Box<dyn Error>> {
    // `lock` and `vendor` may have been run in the checkout.
    let is_shipped = |path: &Path| path.extension().is_none_or(|ending| ending != "lock" && ending != "vendor");
    let mut table = String::from("[\n");
    for entry in walkdir::WalkDir::new(images).sort_by_file_name().into_iter().filter_entry(|it| is_shipped(it.path()))
    {
        let entry = entry?;
        let (path, metadata) = (entry.path(), entry.path().symlink_metadata()?);
        let file = match metadata.permissions().mode() & 0o100 {
            _ if metadata.is_dir() => continue,
            _ if metadata.is_symlink() => format!("Link({:?})", fs::read_link(path)?),
            0 => format!("Plain(include_bytes!({path:?}))"),
            _ => format!("Executable(include_bytes!({path:?}))"),
        };
        table += &format!("({:?}, ShippedFile::{file}),\n", path.strip_prefix(images)?);
    }
    Ok(table + "]")
}
