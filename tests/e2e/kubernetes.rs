//! images/base under Kubernetes' strictest policy.

use scratchkit_tests::{Cluster, Image, Succeed, restricted_container};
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
