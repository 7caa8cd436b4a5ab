//! `cargo xtask e2e`: the tests against real consumers.

use crate::tools::{Run, search_path};
use crate::workspace::{cargo, release_builder};
use anyhow::{Result, ensure};

pub fn run(arguments: &[String]) -> Result<()> {
    ensure!(
        rustix::process::geteuid().is_root(),
        "the e2e tests need root, because they start container engines in namespaces of their own\n\
         hint: run this as root; `cargo test --workspace` runs the tests that need no root"
    );
    cargo()
        .args(["test", "--package", "scratchkit-tests", "--features", "e2e", "--test", "e2e", "--"])
        .args(arguments)
        .env("SCRATCHKIT", release_builder()?)
        .env("PATH", std::env::join_paths(search_path())?)
        .run()
}
