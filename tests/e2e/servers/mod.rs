//! The server images under Docker. Each test builds an image, runs its `[[test]]` entries, and then plays a script.

use scratchkit_tests::{
    DockerLike, Image, Project, Sandbox, Succeed, assert_image_tests_pass, builder_with_kept_cache, dist_builder,
    required, workspace_root,
};
use std::path::Path;

/// The folders of `images` that are tested here, with their limits in MiB.
pub const SHIPPED: [(&str, u64); 8] = [
    ("nginx", 7),
    ("postgres", 36),
    ("postgres-jit", 36 + 67),
    ("mariadb", 21),
    ("redis", 9),
    ("valkey", 9),
    ("memcached", 8),
    ("haproxy", 10),
];

fn project(name: &str) -> Project {
    let parent = workspace_root().join("images").join(name);
    Project::new(&format!("extends = {parent:?}\nname = 'localhost/{name}'\ntags = ['latest']"))
}

/// `images/NAME`, which passes its own tests, has no finding, and keeps to its size.
fn shipped(name: &str) -> Image {
    let project = project(name);
    builder_with_kept_cache().current_dir(project.path()).arg("lock").succeed();
    let image = project.build_with(builder_with_kept_cache(), &[]);
    assert_image_tests_pass(builder_with_kept_cache().current_dir(project.path()).arg("test"));
    let report = builder_with_kept_cache().args(["check", "--json"]).arg(&image.layout).json();
    assert_eq!(report["images"][0]["findings"], serde_json::json!([]), "{report}");
    let size: u64 = image.layers().iter().map(|layer| layer.metadata().unwrap().len()).sum();
    let (_, limit) = SHIPPED.iter().find(|(known, _)| *known == name).unwrap();
    assert!(size <= limit << 20, "images/{name} has {size} bytes");
    image
}

/// Debian's own tools for making a data folder, which are scripts.
fn debians(packages: &str) -> Image {
    let definition = format!("name = 'localhost/debians'\nconfig.user = 'root'\n[[add]]\n{packages}");
    Project::new(&definition).build_with(builder_with_kept_cache(), &[])
}

/// The script finds the first image's name in `$SERVER`.
fn play(script: &str, server: &str, others: &[Image]) {
    for (program, package) in [("curl", "curl"), ("xz", "xz-utils"), ("zstd", "zstd"), ("redis-cli", "redis-tools")] {
        required(program, package);
    }
    let (image, sandbox) = (shipped(server), Sandbox::start());
    let docker = DockerLike::docker_with_network(&sandbox);
    others.iter().chain([&image]).for_each(|image| _ = docker.load(image));
    let host = docker.cli().get_args().last().unwrap().to_str().unwrap().replace("--host=", "");
    let mut bash = sandbox.command("bash", "bash");
    bash.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("e2e/servers/{script}.sh")));
    bash.env("DOCKER_HOST", host).env("SERVER", server).env("DEFINITIONS", workspace_root().join("images")).succeed();
}

#[test]
fn nginx_serves_pages_and_renders_templates() {
    play("nginx", "nginx", &[]);
}

#[test]
fn haproxy_passes_requests_on_and_reloads() {
    play("haproxy", "haproxy", &[]);
}

#[test]
fn memcached_stores_keys() {
    play("memcached", "memcached", &[]);
}

#[test]
fn redis_keeps_its_data() {
    play("redis", "redis", &[]);
}

#[test]
fn valkey_keeps_its_data() {
    play("redis", "valkey", &[]);
}

#[test]
fn postgres_starts_once_and_never_harms_data() {
    play(
        "postgres",
        "postgres",
        &[debians("deb = ['postgresql-17', 'perl', 'dash', 'coreutils', 'libc-bin']\nwithout = ['libllvm19']")],
    );
}

#[test]
fn postgres_compiles_queries_in_its_larger_image() {
    play("postgres-jit", "postgres-jit", &[]);
}

#[test]
fn mariadb_starts_once_and_never_harms_data() {
    play("mariadb", "mariadb", &[debians("deb = ['mariadb-server', 'dash', 'coreutils', 'sed', 'grep', 'hostname']")]);
}

#[test]
fn every_server_builds_for_arm64() {
    let (projects, out) = (SHIPPED.map(|(name, _)| project(name)), scratchkit_tests::scratch());
    let mut build = std::process::Command::new(dist_builder());
    build.envs(builder_with_kept_cache().get_envs().map(|(name, value)| (name, value.unwrap())));
    build
        .arg("build")
        .args(projects.iter().map(Project::path))
        .args(["--platform=linux/arm64", "--compression-level=1"]);
    let digests = build.arg("--out").arg(out.path().join("layout")).succeed();
    assert_eq!(digests.matches("sha256:").count(), SHIPPED.len(), "{digests}");
}
