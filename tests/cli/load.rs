//! `build --load` with stand-ins for the engines' commands, and `--archive -`. tests/e2e/inner_loop.rs has real engines.

use crate::support::*;
use serde_json::Value;
use std::fs;
use std::process::{Output, Stdio};

const WORKS: &str = "[ $1 = version ] || /bin/cat >> $0.tar";
const IS_DOWN: &str = "echo 'Cannot connect to the daemon' >&2; exit 1";

/// Only `engines` are on PATH.
fn build(folder: &Folder, engines: &[(&str, &str)], flags: &[&str]) -> Output {
    for (name, script) in engines {
        fs::create_dir_all(folder.path("bin")).unwrap();
        scratchkit_tests::write_executable(&folder.path("bin").join(name), format!("#!/bin/sh\n{script}").as_bytes());
    }
    folder.command(&["build"]).args(flags).env("PATH", folder.path("bin")).output().unwrap()
}

#[test]
fn the_first_engine_that_answers_gets_the_archive() {
    for (docker, flag, expected) in
        [(WORKS, "--load", "docker"), (IS_DOWN, "--load", "podman"), (WORKS, "--load=podman", "podman")]
    {
        let folder = Folder::with(BARE);
        let printed = succeeded(build(
            &folder,
            &[("docker", docker), ("podman", WORKS)],
            &[flag, "--archive", "a.tar", "--json"],
        ));
        assert_eq!(serde_json::from_str::<Value>(&printed).unwrap()["loaded"]["engine"], expected);
        let [loaded, archive] = [&format!("bin/{expected}.tar"), "a.tar"].map(|it| fs::read(folder.path(it)).unwrap());
        // The file has the records of the build before the two empty blocks at its end.
        let (members, end) = loaded.split_at(loaded.len() - 1024);
        assert!(archive.starts_with(members) && archive.ends_with(end));
    }
}

#[test]
fn an_engines_failure_is_reported_in_its_own_words() {
    let folder = Folder::with(DEFAULTS);
    let message = failed(build(&folder, &[("docker", IS_DOWN)], &["--load", "--out", "out"]));
    assert_mentions(&message, &["docker does not answer", "Cannot connect", "podman is not on PATH", "--archive"]);
    assert!(!folder.path("out").exists());
    let is_full = "[ $1 = version ] || { echo 'no space left' >&2; exit 1; }";
    assert_mentions(&failed(build(&folder, &[("docker", is_full)], &["--load"])), &["could not load", "no space left"]);
}

#[test]
fn of_several_platforms_only_this_machines_is_loaded() {
    let (folder, docker) = (Folder::with(BARE), [("docker", WORKS)]);
    succeeded(build(&folder, &docker, &["--load", "--platform", "linux/amd64,linux/arm64,linux/s390x"]));
    let images = folder.json(&["inspect", "bin/docker.tar"])["images"].clone();
    let here = if THIS_MACHINE == X86_64 { "linux/amd64" } else { "linux/arm64" };
    assert!(images.as_array().unwrap().len() == 1 && images[0]["platform"] == here, "{images}");
    let message = failed(build(&folder, &docker, &["--load", "--platform", "linux/riscv64,linux/s390x"]));
    assert_mentions(&message, &["none is this machine's", "--platform"]);
}

#[test]
fn an_archive_into_a_closed_pipe_is_an_error() {
    let (folder, (reader, writer)) = (Folder::with(DEFAULTS), std::io::pipe().unwrap());
    drop(reader);
    let output = folder.command(&["build", "--archive", "-"]).stdout(Stdio::from(writer)).output().unwrap();
    assert_mentions(&failed(output), &["its reader closed it"]);
}

#[test]
fn an_archive_goes_to_no_terminal() {
    let terminal = fs::File::options().read(true).write(true).open("/dev/ptmx").unwrap();
    let output = Folder::with(BARE).command(&["build", "--archive", "-"]).stdout(terminal).output().unwrap();
    assert_mentions(&failed(output), &["would go to a terminal", "--load"]);
}
