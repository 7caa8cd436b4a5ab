//! `probe` as Docker's health check and as Kubernetes' exec probe.

use super::{Lab, P256};
use scratchkit_tests::{Cluster, DockerLike, Image, Project, Succeed, wait_until};
use serde_json::json;

/// A web server that has `/health` until [`FALL_ILL`] runs.
fn service() -> Image {
    Project::with_busybox(
        r#"name = "localhost/service"
        runtime.tools = ["probe"]
        [config]
        entrypoint = ["/usr/bin/busybox", "httpd", "-f", "-p", "8080", "-h", "/srv"]
        healthcheck = { command = ["/usr/bin/probe", "http://localhost:8080/health"], interval = "1s", retries = 2 }
        [[add]]
        dir = true
        to = "/srv"
        owner = "65532:65532"
        [[add]]
        text = "fine"
        to = "/srv/health""#,
    )
    .build()
}

const FALL_ILL: [&str; 3] = ["busybox", "rm", "/srv/health"];

#[test]
fn a_docker_container_turns_healthy_and_then_unhealthy() {
    let lab = Lab::start();
    let docker = DockerLike::docker(&lab.sandbox);
    docker.run_with(&["--detach", "--name=service", "--cap-drop=ALL"], &service(), &[]).succeed();
    let health = || docker.cli().args(["inspect", "service"]).json()[0]["State"]["Health"].take();
    wait_until("the container is healthy", || health()["Status"] == "healthy");

    docker.cli().args(["exec", "service"]).args(FALL_ILL).succeed();
    wait_until("the container is unhealthy", || health()["Status"] == "unhealthy");
    let last = health()["Log"].as_array().unwrap().last().unwrap().clone();
    assert_eq!((&last["ExitCode"], &last["Output"]), (&json!(1), &json!("probe: http://localhost:8080: status 404\n")));
    docker.cli().args(["rm", "--force", "service"]).succeed();
}

#[test]
fn the_image_s_bundle_is_trusted_by_default() {
    let lab = Lab::start();
    lab.self_signed("ca", P256);
    lab.issue("server", P256, "ca", "subjectAltName=DNS:localhost");
    lab.serve("127.0.0.1:443", "server", "");
    for (system, trusted) in [("", false), ("system.extra-ca = ['ca.crt']", true)] {
        let project = Project::new(&format!("name = 'localhost/client'\nruntime.tools = ['probe']\n{system}"));
        project.write("ca.crt", lab.read("ca.crt"));
        let root = lab.sandbox.untar(&project.build().layers());
        let mut chroot = lab.command("chroot", "coreutils", "--userspec=12345:12345");
        let output = chroot.arg(root).args(["/usr/bin/probe", "-t2m", "https://localhost"]).output().unwrap();
        let distrusts = String::from_utf8_lossy(&output.stderr).contains("is not trusted");
        assert_eq!((output.status.success(), distrusts), (trusted, !trusted), "{output:?}");
    }
}

#[test]
fn a_pod_turns_ready_and_then_unready() {
    let cluster = Cluster::start();
    let container = json!({
        "name": "main",
        "image": cluster.load(&service()),
        "imagePullPolicy": "Never",
        "securityContext": { "capabilities": { "drop": ["ALL"] }, "seccompProfile": { "type": "RuntimeDefault" } },
        "readinessProbe": {
            "exec": { "command": ["probe", "http://localhost:8080/health"] },
            "periodSeconds": 1,
            "timeoutSeconds": 30,
        },
    });
    let pod = json!({ "apiVersion": "v1", "kind": "Pod", "metadata": { "name": "web" }, "spec": { "containers": [container] } });
    cluster.apply(&pod).succeed();
    let wait = |condition: &str| cluster.kubectl().args(["wait", "pod/web", "--timeout=180s", condition]).succeed();
    wait("--for=condition=Ready");

    cluster.kubectl().args(["exec", "web", "--"]).args(FALL_ILL).succeed();
    wait("--for=condition=Ready=false");
    wait_until("an event gives the reason", || {
        cluster.kubectl().args(["get", "events"]).succeed().contains("status 404")
    });
}
