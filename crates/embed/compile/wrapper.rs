//! Stands between the inner cargo and rustc, so that machines of different architectures compile the same bytes.
//!
//! Cargo's `-C metadata` seeds a crate's symbol names, and they order its code. Through build scripts and procedural
//! macros, that value depends on the machine that compiles.

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;

/// Returns only if rustc cannot be started.
pub fn become_rustc() -> anyhow::Error {
    let mut words: Vec<OsString> = env::args_os().skip(1).collect();
    let is_for_images = words.iter().any(|word| word == "--target");
    let metadata = words.iter_mut().find(|word| word.as_encoded_bytes().starts_with(b"metadata="));
    if is_for_images && let Some(metadata) = metadata {
        // rustc adds the crate's name.
        *metadata = format!("metadata={}", env::var("CARGO_PKG_VERSION").unwrap_or_default()).into();
    }
    Command::new(&words[0]).args(&words[1..]).exec().into()
}
