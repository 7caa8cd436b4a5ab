//! images/base, on every engine.

use crate::installed::INSTALLED;
use scratchkit_tests::{Engine, Image, Succeed, test_on_every_engine, workspace_root};
use std::process::Command;

test_on_every_engine!(runs_cp_under_the_init_as_nonroot);
fn runs_cp_under_the_init_as_nonroot(engine: &dyn Engine) {
    let base = Image::shipped("base");
    let show = |file| engine.run(&base, &["cp", file, "/dev/stdout"]).succeed();

    let release = std::fs::read_to_string(engine.unpack(&base).join("etc/os-release")).unwrap();
    assert!(release.lines().any(|line| line.starts_with("ID=")), "{release}");
    assert_eq!(show("/etc/os-release"), release);

    let copied = engine.run(&base, &["cp", "-v", "/etc/os-release", "/tmp/x"]).succeed();
    assert_eq!(copied, "'/etc/os-release' -> '/tmp/x'\n");

    let status = show("/proc/self/status");
    for line in ["PPid:\t1", "Uid:\t65532\t65532\t65532\t65532", "Gid:\t65532\t65532\t65532\t65532"] {
        assert!(status.lines().any(|found| found == line), "no {line:?} in {status}");
    }
    assert_eq!(show("/proc/1/cmdline"), "/usr/bin/scratchkit-init\0--\0cp\0/proc/1/cmdline\0/dev/stdout\0");

    let refused = engine.run(&base, &["cp", "/etc/os-release", "/etc/x"]).output().unwrap();
    assert_eq!(refused.status.code(), Some(1), "{refused:?}");
    assert!(String::from_utf8_lossy(&refused.stderr).contains("Permission denied"), "{refused:?}");
}

#[test]
fn xtask_builds_it_by_default_from_any_subfolder() {
    let cargo = |arguments: &[&str]| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(workspace_root().join("crates")).args(arguments);
        // Optimising would take minutes, and changes no digest.
        cargo.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0");
        cargo
    };
    // The digest depends on the compiler of the init. Unlike the dist builder, this one has the same as xtask.
    let digest =
        Image::built_by(Command::new(&*INSTALLED).arg("build").arg(workspace_root().join("images/base"))).digest;
    assert_eq!(Image::built_by(&mut cargo(&["xtask", "build-image"])).digest, digest);

    let metadata = cargo(&["metadata", "--no-deps", "--format-version=1"]).json();
    let layout = format!("{}/images/base", metadata["target_directory"].as_str().unwrap());
    let _ = std::fs::remove_dir_all(&layout);
    assert_eq!(cargo(&["xtask", "build-image"]).succeed(), format!("{digest}\n"));
    assert!(std::fs::read_to_string(layout + "/index.json").unwrap().contains(&digest));

    // The second of these needs the temporary folder, for apt.
    assert_eq!(cargo(&["xtask", "build-image", "base", "glibc"]).succeed().lines().count(), 2);
}
