//! The `--archive` file loads under the image's name, with every tag.

use scratchkit_tests::{Containerd, DockerLike, Project, Sandbox, Succeed};
use std::process::Command;

/// A name as the definition has it, as Docker shows it, and in full.
const NAMES: [[&str; 3]; 4] = [
    ["registry.example.com:5000/team/app"; 3],
    ["localhost/app"; 3],
    ["team/app", "team/app", "docker.io/team/app"],
    ["app", "app", "docker.io/library/app"],
];
const AS_DOCKER_SHOWS: usize = 1;
const IN_FULL: usize = 2;
const TAGS: [&str; 3] = ["1.4.0", "1.4", "latest"];

fn assert_loads_every_name(form: usize, load: impl Fn(&scratchkit_tests::Image) -> String, list: &mut Command) {
    let mut expected = Vec::new();
    for name in NAMES {
        load(&Project::new(&format!("name = {:?}\ntags = {TAGS:?}", name[0])).build());
        expected.extend(TAGS.map(|tag| format!("{}:{tag}", name[form])));
    }
    let listed = list.succeed();
    let mut listed: Vec<_> = listed.lines().collect();
    listed.sort();
    expected.sort();
    assert_eq!(listed, expected);
}

fn assert_loads_in(engine: &DockerLike, form: usize) {
    let mut list = engine.cli();
    assert_loads_every_name(
        form,
        |image| engine.load(image),
        list.args(["images", "--format={{.Repository}}:{{.Tag}}"]),
    );
}

#[test]
fn loads_in_docker() {
    assert_loads_in(&DockerLike::docker(&Sandbox::start()), AS_DOCKER_SHOWS);
}

#[test]
fn loads_in_podman() {
    assert_loads_in(&DockerLike::podman(&Sandbox::start()), IN_FULL);
}

#[test]
fn loads_in_containerd() {
    let sandbox = Sandbox::start();
    let containerd = Containerd::start(&sandbox);
    assert_loads_every_name(IN_FULL, |image| containerd.load(image), containerd.ctr().args(["image", "ls", "--quiet"]));
}
