//! A few rows of `cargo xtask survey`, which compares our image of a package with a real installation.

use scratchkit_tests::{Succeed, workspace_root};
use std::process::Command;

/// An alternative, a client that verifies TLS, a server with its folders, and an interpreter with generated settings.
const PACKAGES: [&str; 4] = ["mawk", "curl", "nginx", "php-cli"];

#[test]
fn packages_that_are_only_named_work_as_they_do_when_installed() {
    let xtask = std::env::var_os("SCRATCHKIT_XTASK").expect("run these tests with `cargo xtask e2e`");
    // A kept lock would hide a change in what the builder resolves.
    let table = Command::new(xtask).current_dir(workspace_root()).args(["survey", "--relock"]).args(PACKAGES).succeed();
    for package in PACKAGES {
        assert!(table.contains(&format!("| {package} | works |")), "{table}");
    }
}
