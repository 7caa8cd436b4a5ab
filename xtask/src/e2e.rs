//! `cargo xtask e2e`: the tests against real consumers.

use crate::dist;
use crate::tools::{INSTALLED_RUST, Run, search_path};
use crate::workspace::{Workspace, cargo};
use anyhow::{Result, ensure};

pub fn run(workspace: &Workspace, arguments: &[String]) -> Result<()> {
    ensure!(
        rustix::process::geteuid().is_root(),
        "the e2e tests need root, because they start container engines in namespaces of their own\n\
         hint: run this as root; `cargo test --workspace` runs the tests that need no root"
    );
    // One release build serves every test, and it is the one that users download.
    let builder = dist::pack(workspace, Some(INSTALLED_RUST.as_ref()))?.builder;
    // A test that names no cache must neither read nor fill the user's own.
    let cache = tempfile::tempdir()?;
    // With `--workspace`, dependencies have the features of `cargo test --workspace`, and are not compiled again.
    cargo()
        .args(["test", "--workspace", "--features", "scratchkit-tests/e2e", "--test", "e2e", "--"])
        .args(arguments)
        .envs([("SCRATCHKIT", &builder), ("SCRATCHKIT_DIST", &builder)])
        .env("SCRATCHKIT_XTASK", std::env::current_exe()?)
        .env("SCRATCHKIT_CACHE", cache.path())
        .env("PATH", std::env::join_paths(search_path())?)
        .run()
}
