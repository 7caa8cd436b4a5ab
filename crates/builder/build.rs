//! Tells the builder which compiler made it, since the digests of its images depend on that.

use std::env;
use std::process::Command;

fn main() {
    let rustc = env::var_os("RUSTC").expect("cargo sets it");
    let output = Command::new(rustc).arg("--version").output().expect("cannot run rustc");
    println!("cargo::rustc-env=SCRATCHKIT_RUSTC={}", String::from_utf8_lossy(&output.stdout).trim());
    println!("cargo::rerun-if-changed=build.rs");
}
