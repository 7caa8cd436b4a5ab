//! zstd layers in real engines, a fleet's layout in other tools, and a file that ustar's size field cannot hold.

use scratchkit_tests::{Containerd, DockerLike, Engine, Image, Project, Sandbox, Shell, Succeed, builder, required};
use std::process::Command;

fn zstd_image() -> Image {
    let project = Project::with_busybox("name = 'localhost/zstd'\nconfig.cmd = ['busybox', 'echo', 'it runs']");
    let image = project.build_with(Command::new(builder()), &["--compression", "zstd"]);
    assert_eq!(image.manifest()["layers"][2]["mediaType"], "application/vnd.oci.image.layer.v1.tar+zstd");
    image
}

#[test]
fn containerd_runs_zstd_layers() {
    assert_eq!(Containerd::start(&Sandbox::start()).run(&zstd_image(), &[]).succeed(), "it runs\n");
}

#[test]
fn podman_runs_zstd_layers() {
    assert_eq!(DockerLike::podman(&Sandbox::start()).run(&zstd_image(), &[]).succeed(), "it runs\n");
}

#[test]
fn docker_loads_zstd_layers_from_version_23_on() {
    let (sandbox, image) = (Sandbox::start(), zstd_image());
    let docker = DockerLike::docker(&sandbox);
    let version = docker.cli().args(["version", "--format={{.Server.Version}}"]).succeed();
    let major: u32 = version.split('.').next().unwrap().parse().unwrap();
    assert_eq!(docker.cli().args(["load", "--input"]).arg(&image.archive).works(), major >= 23, "{version}");
}

fn run(script: &str) {
    let mut shell = required("sh", "dash");
    shell.env("BUILDER", builder()).env("SCRATCHKIT_CACHE", "cache");
    Shell::with(&[]).run_with(shell, script);
}

#[test]
fn umoci_and_skopeo_find_each_image_of_a_fleet() {
    required("umoci", "umoci");
    required("skopeo", "skopeo");
    run(r#"for name in a b; do mkdir $name; echo "add = [{ text = '$name', to = '/name' }]" > $name/image.toml; done
        "$BUILDER" build a b --out out > digests
        for name in a b; do
            umoci unpack --image out:localhost/$name:latest $name/bundle; holds $name/bundle/rootfs/name $name
            skopeo inspect --format '{{.Digest}}' oci:out:localhost/$name:latest >> found
        done
        cmp digests found"#);
}

#[test]
fn a_file_over_8_gib_comes_back_through_gnu_tar_and_takes_little_memory() {
    required("igzip", "isal");
    required("time", "time");
    run(r#"mkdir in; echo first > in/large; truncate -s 8G in/large; echo last >> in/large; echo after > in/next
        echo 'add = [{ path = "in", to = "/" }]' > image.toml
        env time -f %M -o peak "$BUILDER" build --out out --jobs 2; [ $(cat peak) -lt 65536 ]
        { tar -I igzip -b 2048 -xOf $(ls -S out/blobs/sha256/* | head -1) large next || echo failed; } | {
            echo after >> in/large; cmp - in/large
        }"#);
}
