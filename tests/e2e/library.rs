//! The library's guide, followed in a workspace that knows this one only by a git URL.

use crate::installed::INSTALLED;
use scratchkit_tests::{GitSource, Succeed, scratch, workspace_root};
use std::fs;
use std::process::Command;

#[test]
fn another_workspaces_xtask_gets_the_digest_that_the_command_gets() {
    let (builder, project) = (&*INSTALLED, scratch());
    let source = GitSource::create();
    let guide = fs::read_to_string(workspace_root().join("docs/guides/library.md")).unwrap();
    let block =
        |first_line: &str| guide.split_once(&format!("\n{first_line}\n")).unwrap().1.split("```").next().unwrap();
    // The package shares a target folder with this workspace, which has an xtask of its own.
    let manifest = block("# xtask/Cargo.toml")
        .replace("https://git.example.com/scratchkit.git", &source.url())
        .replace("name = \"xtask\"", "name = \"scratchkit-users-xtask\"");
    fs::create_dir(project.path().join("src")).unwrap();
    let (program, definition) = (block("// xtask/src/main.rs"), block("# image.toml"));
    for (name, text) in [("Cargo.toml", &*manifest), ("src/main.rs", program), ("image.toml", definition)] {
        fs::write(project.path().join(name), text).unwrap();
    }
    // With the command's versions of all crates, none has to be downloaded or compiled again.
    fs::copy(workspace_root().join("Cargo.lock"), project.path().join("Cargo.lock")).unwrap();

    let mut xtask = source.cargo_in(project.path());
    let digest = xtask.arg("run").env("SCRATCHKIT_CACHE", project.path().join("cache")).succeed();
    let mut command = Command::new(builder);
    assert_eq!(
        command
            .args(["build", "--var", "version=0.1.0", "--out", "ours", "--no-cache"])
            .current_dir(&project)
            .succeed(),
        digest
    );
    assert!(digest.starts_with("sha256:") && project.path().join("target/image/index.json").is_file());
}
