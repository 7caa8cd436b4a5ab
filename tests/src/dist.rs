//! The builder that `cargo xtask dist` makes.

use crate::{Succeed, workspace_root};
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

/// The oldest Rust that we support, with the standard library for arm64. `.ci/install` puts it there.
pub const TWO_ARCHITECTURE_RUST: &str = "/opt/scratchkit-rust";

/// A static builder with the runtime programs of amd64 and arm64. Its archive and the checksums are beside it.
///
/// `cargo xtask e2e` has made it already. Otherwise the first call does, which takes minutes from cold.
pub fn dist_builder() -> &'static Path {
    static BUILDER: OnceLock<PathBuf> = OnceLock::new();
    let pack = || {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(workspace_root()).args(["xtask", "dist", "--toolchain", TWO_ARCHITECTURE_RUST]);
        Path::new(cargo.succeed().trim_end()).with_file_name("scratchkit")
    };
    BUILDER.get_or_init(|| env::var_os("SCRATCHKIT_DIST").map_or_else(pack, PathBuf::from))
}
