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
    cargo()
        .args(["test", "--package", "scratchkit-tests", "--features", "e2e", "--test", "e2e", "--"])
        .args(arguments)
        .envs([("SCRATCHKIT", &builder), ("SCRATCHKIT_DIST", &builder)])
        .env("PATH", std::env::join_paths(search_path())?)
        .run()
}
