//! The workloads' images on Kubernetes, against real servers. Each test builds its images, and then plays a script.

mod images;

use images::Workload;
pub use images::{SHIPPED, recipe_project};
use scratchkit_tests::{Cluster, Succeed, required, workspace_root};
use std::path::Path;

/// Starts a cluster that has `images`, and runs `script` on its node. The scripts and the shipped manifests are there.
fn play(script: &str, images: &[Workload], programs: &[(&str, &str)]) {
    for (program, package) in programs {
        required(program, package);
    }
    let cluster = Cluster::start();
    let sandbox = cluster.sandbox();
    let here = Path::new(env!("CARGO_MANIFEST_DIR")).join("e2e/workloads");
    required("cp", "coreutils").arg("-R").arg(here).arg(workspace_root().join("images")).arg(sandbox.path()).succeed();
    for Workload { name, image } in images {
        if *name == "plugin-carrier" {
            // The kubelet must pull this one.
            std::fs::copy(&image.archive, sandbox.path().join("plugin-carrier.tar")).unwrap();
        } else {
            cluster.load(image);
        }
    }
    required("chmod", "coreutils").current_dir(sandbox.path()).args(["-R", "a+rX", "workloads", "images"]).succeed();
    sandbox.command("bash", "bash").arg(format!("workloads/{script}.sh")).env("NODE", Cluster::NODE_ADDRESS).succeed();
}

const WEB_SERVER: (&str, &str) = ("lighttpd", "lighttpd");
const REGISTRY: (&str, &str) = ("docker-registry", "docker-registry");
const GIT_SERVERS: [(&str, &str); 4] = [WEB_SERVER, ("sshd", "openssh-server"), ("gpg", "gpg"), ("git-lfs", "git-lfs")];

#[test]
fn git_works_over_https_and_ssh_and_verifies_signatures() {
    play("git", &[images::git()], &GIT_SERVERS);
}

#[test]
fn argocd_syncs_applications_and_every_command_line_replays() {
    let more = [REGISTRY, ("microsocks", "microsocks"), ("redis-server", "redis-server")];
    play("argocd", &images::argocd(), &[&GIT_SERVERS[..], &more].concat());
}

#[test]
fn the_plugin_carrier_is_pulled_with_a_secret_and_its_plugin_runs() {
    play("plugin-carrier", &[images::plugin_carrier()], &[REGISTRY]);
}

#[test]
fn the_image_updater_trusts_a_secret_after_a_rollout() {
    play("image-updater", &[images::image_updater()], &[REGISTRY]);
}

#[test]
fn harbors_two_containers_share_storage_and_trust_its_folders() {
    play("harbor", &images::harbor(), &[WEB_SERVER]);
}
