//! What the tests of Node and Java share: a shipped runtime, and Docker beside a TLS server with a private CA.

use crate::launch::{SERVER, issue_certificates};
use scratchkit_tests::{
    DockerLike, Image, Project, Sandbox, Succeed, assert_image_tests_pass, builder_with_kept_cache, kept_folder,
    required, wait_until,
};
use std::fs;
use std::process::Command;

pub const HARDENED: [&str; 4] = ["--read-only", "--cap-drop=ALL", "--user=1000650000:0", "--network=host"];

/// `builtin:NAME`, which has no finding and keeps to its limit in MiB. Returns its lock.
pub fn shipped(name: &str, limit: u64) -> String {
    let project = Project::new(&format!("extends = 'builtin:{name}'"));
    builder_with_kept_cache().current_dir(project.path()).arg("lock").succeed();
    let image = build(&project);
    let report = builder_with_kept_cache().args(["check", "--json"]).arg(&image.layout).json();
    assert_eq!(report["images"][0]["findings"], serde_json::json!([]), "{report}");
    let size: u64 = image.layers().iter().map(|layer| layer.metadata().unwrap().len()).sum();
    assert!(size <= limit << 20, "builtin:{name} has {size} bytes");
    fs::read_to_string(project.path().join("image.lock")).unwrap()
}

pub fn build(project: &Project) -> Image {
    project.build_with(builder_with_kept_cache(), &[])
}

pub fn assert_inherited_tests_pass(project: &Project) {
    assert_image_tests_pass(builder_with_kept_cache().current_dir(project.path()).arg("test"));
}

/// npm in the project's folder, with the downloads of earlier runs.
pub fn npm(project: &Project) -> Command {
    let (mut npm, (cache, _)) = (required("npm", "npm"), kept_folder("npm"));
    npm.current_dir(project.path()).env("npm_config_cache", &cache).env("XDG_DATA_HOME", &cache);
    npm.args(["--prefer-offline", "--no-audit", "--no-fund", "--ignore-scripts", "--yes"]);
    npm
}

pub fn assert_small_push(before: &Image, after: &Image) {
    let names = Vec::from_iter(before.layers().iter().map(|layer| layer.file_name().unwrap().to_owned()));
    let mut new = after.layers();
    new.retain(|layer| !names.iter().any(|name| layer.ends_with(name)));
    let sizes = Vec::from_iter(new.iter().map(|layer| layer.metadata().unwrap().len()));
    assert!(matches!(sizes[..], [..50_000]), "the new layers have {sizes:?} bytes");
}

/// It answers `{}` at https://127.0.0.1:8443, and its CA is the sandbox's `ca.crt`.
pub fn sandbox_with_tls_server() -> Sandbox {
    let sandbox = Sandbox::start();
    issue_certificates(sandbox.path());
    sandbox.spawn("server", sandbox.command("node", "nodejs").args(["-e", SERVER]));
    sandbox.wait_for(sandbox.command("curl", "curl").args(["--cacert", "ca.crt", "https://127.0.0.1:8443"]));
    sandbox
}

/// Starts the image's server, and returns its page at port 8080.
pub fn page(sandbox: &Sandbox, docker: &DockerLike<'_>, image: &Image, flags: &[&str]) -> String {
    let reference = docker.load(image);
    let id = docker.cli().args(["run", "--detach"]).args(HARDENED).args(flags).arg(reference).succeed();
    let get = || sandbox.command("curl", "curl").args(["--fail", "http://127.0.0.1:8080/"]).output().unwrap();
    wait_until("the application answers", || {
        let state = docker.cli().args(["inspect", "--format={{.State.Running}}", id.trim()]).succeed();
        assert_eq!(state.trim(), "true", "{:?}", docker.cli().args(["logs", id.trim()]).output());
        get().status.success()
    });
    let page = String::from_utf8(get().stdout).unwrap();
    docker.cli().args(["rm", "--force", "--volumes", id.trim()]).succeed();
    page
}
