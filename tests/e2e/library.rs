//! The library, from a workspace that knows this one only by a git URL.

use crate::installed::INSTALLED;
use scratchkit_tests::{GitSource, Succeed, scratch, workspace_root};
use std::fs;
use std::process::Command;

#[test]
fn another_workspaces_xtask_gets_the_digest_that_the_command_gets() {
    let (builder, project) = (&*INSTALLED, scratch());
    let source = GitSource::create();
    let manifest = format!(
        "package = {{ name = 'scratchkit-users-xtask', edition = '2024' }}\ndependencies.scratchkit-builder.git = '{}'",
        source.url()
    );
    let example = fs::read_to_string(workspace_root().join("crates/builder/examples/xtask.rs")).unwrap();
    let definition =
        "config.entrypoint = ['cat', '/main.rs']\nruntime.tools = ['cat']\nadd = [{ path = 'src', to = '/' }]";
    fs::create_dir(project.path().join("src")).unwrap();
    for (name, text) in [("Cargo.toml", &*manifest), ("src/main.rs", &example), ("image.toml", definition)] {
        fs::write(project.path().join(name), text).unwrap();
    }
    // The encoders' versions decide the digest, so the project starts from those that the command has.
    fs::copy(workspace_root().join("Cargo.lock"), project.path().join("Cargo.lock")).unwrap();

    let mut xtask = source.cargo_in(project.path());
    let digest = xtask
        .args(["run", "--", "image.toml", "theirs"])
        .env("SCRATCHKIT_CACHE", project.path().join("cache"))
        .succeed();
    let mut command = Command::new(builder);
    assert_eq!(command.args(["build", "--out", "ours", "--no-cache"]).current_dir(&project).succeed(), digest);
    assert!(digest.starts_with("sha256:") && project.path().join("theirs/index.json").is_file());
}
