//! images/base under Kubernetes' strictest policy, and the groups that a pod gets.

use scratchkit_tests::{Cluster, DockerLike, Image, Project, Sandbox, Succeed, restricted_container};
use serde_json::json;

#[test]
fn the_base_image_runs_in_a_restricted_pod() {
    let cluster = Cluster::start();
    let image = cluster.load(&Image::shipped("base"));
    cluster.kubectl().args(["label", "namespace/default", "pod-security.kubernetes.io/enforce=restricted"]).succeed();

    let container = |name: &str, arguments: &[&str]| {
        let mut container = restricted_container(name, &image);
        container["args"] = json!(arguments);
        container["volumeMounts"] = json!([{ "name": "shared", "mountPath": "/shared" }]);
        container
    };
    let pod = json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": { "name": "base" },
        "spec": {
            "restartPolicy": "Never",
            "volumes": [{ "name": "shared", "emptyDir": {} }],
            "initContainers": [container("install", &["cp", "/usr/bin/cp", "/shared"])],
            "containers": [container("main", &["/shared/cp", "/proc/self/status", "/dev/stdout"])],
        },
    });

    let mut lax = pod.clone();
    lax["spec"]["containers"][0]["securityContext"].take();
    let refusal = String::from_utf8(cluster.apply(&lax).output().unwrap().stderr).unwrap();
    assert!(refusal.contains("violates PodSecurity"), "the policy is not enforced: {refusal}");

    cluster.apply(&pod).succeed();
    let status = cluster.log_of_finished("base");
    for line in ["PPid:\t1", "Uid:\t65532\t65532\t65532\t65532", "CapBnd:\t0000000000000000", "Seccomp:\t2"] {
        assert!(status.lines().any(|found| found == line), "no {line:?} in {status}");
    }
}

#[test]
fn a_pod_has_the_same_groups_as_under_docker_where_the_volume_is_writable() {
    const ACCOUNTS: &str = "system.users = [{ name = 'app', uid = 700 }, { name = 'member', uid = 701 }]
        system.groups = [{ name = 'web', gid = 33, members = ['member'] }]";
    let (cluster, sandbox) = (Cluster::start(), Sandbox::start());
    let docker = DockerLike::docker(&sandbox);
    for (name, user, system, groups) in [
        ("number", "4000", ACCOUNTS, "4000\n"),
        ("pair", "app:web", ACCOUNTS, "33\n"),
        ("member", "member", ACCOUNTS, "701 33\n"),
        ("bare", "4000:5000", "system.skeleton = false", "5000\n"),
    ] {
        let config = format!("config = {{ user = '{user}', volumes = ['/data'], cmd = ['busybox', 'id', '-G'] }}");
        let image = Project::with_busybox(&format!("name = 'localhost/{name}'\n{config}\n{system}")).build();
        assert_eq!(docker.run_with(&["--rm"], &image, &[]).succeed(), groups, "{name} under Docker");
        docker.run_with(&["--rm"], &image, &["busybox", "touch", "/data/new"]).succeed();

        let spec =
            json!({ "restartPolicy": "Never", "containers": [restricted_container(name, &cluster.load(&image))] });
        cluster
            .apply(&json!({ "apiVersion": "v1", "kind": "Pod", "metadata": { "name": name }, "spec": spec }))
            .succeed();
        assert_eq!(cluster.log_of_finished(name), groups, "{name} in a pod");
    }
}
