//! Docker's classic store pulls only what a variant adds, and engines see the variant's files.

use scratchkit_tests::{DockerLike, Engine, Image, Project, Registry, Runc, Sandbox, Succeed, builder};
use std::process::Command;

#[test]
fn docker_has_every_layer_of_the_parent_already() {
    let project = Project::with_busybox("config.volumes = ['/data']");
    let parent = project.build();
    let keys = "extends = 'image.toml'
        tag-suffix = '-debug'
        config.user = 'dev'
        system.users = [{ name = 'dev', uid = 7 }]
        runtime.tools = ['ls']
        add = [{ text = 'x', to = '/home/dev/note' }]";
    let child = Image::built_by(Command::new(builder()).arg("build").arg(project.write("debug.toml", keys)));

    let sandbox = Sandbox::start();
    let (registry, docker) = (Registry::start(&sandbox, 5000), DockerLike::docker(&sandbox));
    docker.cli().args(["pull", &registry.push(&parent, "app:1")]).succeed();
    let progress = docker.cli().args(["pull", &registry.push(&child, "app:1-debug")]).succeed();
    assert_eq!(progress.matches("Already exists").count(), parent.layers().len(), "{progress}");

    let command = ["busybox", "sh", "-ec", "busybox id -un; busybox stat -c %U /data; ls /home/dev"];
    assert_eq!(docker.run(&child, &command).succeed(), "dev\ndev\nnote\n");
    assert_eq!(Runc::new(&sandbox).run(&child, &["busybox", "id", "-un"]).succeed(), "dev\n");
}
