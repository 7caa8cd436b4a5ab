//! What manifests and kubectl ask of a shell, in pods that are not root and have a read-only root.

use scratchkit_tests::{Cluster, Project, Snapshot, Succeed, restricted_container, wait_until, workspace_root};
use serde_json::{Value, json};

const PLUGIN: &str = "rollouts-plugin-trafficrouter-gatewayapi";

/// images/debug, with our `id` standing in for the two programs that the init containers copy.
fn load_image(cluster: &Cluster) -> String {
    let project = Project::new(&format!(
        "extends = {:?}\nname = 'localhost/tools'\n\
         add = [{{ path = 'id', to = '/usr/local/bin/argocd' }}, {{ path = 'id', to = '/bin/{PLUGIN}' }}]",
        workspace_root().join("images/debug")
    ));
    scratchkit_tests::install_runtime_program("id", project.path());
    cluster.load(&project.build())
}

fn container(image: &str, name: &str, command: &[&str], folders: &[&str]) -> Value {
    let mut container = restricted_container(name, image);
    container["command"] = json!(command);
    container["securityContext"]["runAsUser"] = json!(999);
    let mount = |folder: &&str| json!({ "name": folder.rsplit('/').next(), "mountPath": folder });
    container["volumeMounts"] = folders.iter().map(mount).collect();
    container
}

fn start_pod(cluster: &Cluster, name: &str, volumes: &[&str], mut spec: Value) {
    spec["volumes"] = volumes.iter().map(|name| json!({ "name": name, "emptyDir": {} })).collect();
    spec["restartPolicy"] = json!("Never");
    cluster.apply(&json!({ "apiVersion": "v1", "kind": "Pod", "metadata": { "name": name }, "spec": spec })).succeed();
}

fn wait_until_ready(cluster: &Cluster, pod: &str) {
    cluster.kubectl().args(["wait", "pod", pod, "--for=condition=Ready", "--timeout=180s"]).succeed();
}

#[test]
fn the_debug_image_serves_manifests_and_kubectl() {
    let cluster = Cluster::start();
    let image = load_image(&cluster);
    init_containers_run_unchanged(&cluster, &image);
    kubectl_cp_works_both_ways(&cluster, &image);
    a_pod_stops_gracefully_after_its_pre_stop_sleep(&cluster, &image);
}

fn init_containers_run_unchanged(cluster: &Cluster, image: &str) {
    let folders = &["/shared", "/var/run/argocd", "/plugins"];
    let argocd = |cp: &str, ln: &str| {
        format!(
            "/bin/{cp} /usr/local/bin/argocd /var/run/argocd/argocd && \
             /bin/{ln} /var/run/argocd/argocd /var/run/argocd/argocd-cmp-server"
        )
    };
    let init = [
        container(image, "dex", &["/bin/cp", "-n", "/usr/local/bin/argocd", "/shared/argocd-dex"], folders),
        container(image, "copyutil", &["sh", "-c", &argocd("cp --update=none", "ln -s")], folders),
        container(image, "copyutil-again", &["sh", "-c", &argocd("cp", "ln -sf")], folders),
        container(image, "plugin", &["/bin/sh", "-c", &format!("cp /bin/{PLUGIN} /plugins")], folders),
    ];
    let copies = format!("/shared/argocd-dex -u && /var/run/argocd/argocd-cmp-server -u && /plugins/{PLUGIN} -u");
    let main = container(image, "main", &["sh", "-c", &copies], folders);
    start_pod(
        cluster,
        "init",
        &["shared", "argocd", "plugins"],
        json!({ "initContainers": init, "containers": [main] }),
    );
    assert_eq!(cluster.log_of_finished("init"), "999\n999\n999\n");
}

fn kubectl_cp_works_both_ways(cluster: &Cluster, image: &str) {
    let main = container(image, "main", &["sleep", "infinity"], &["/data"]);
    start_pod(cluster, "files", &["data"], json!({ "containers": [main] }));
    wait_until_ready(cluster, "files");
    let sandbox = cluster.sandbox();
    let files = format!("mkdir -p up/empty up/a; seq 500000 > up/a/big; echo é > 'up/{} é'", "n".repeat(150));
    sandbox.command("sh", "dash").args(["-ec", &files]).succeed();

    let kubectl = |words: &[&str]| cluster.kubectl().args(words).succeed();
    kubectl(&["cp", "up", "files:/data"]);
    kubectl(&["cp", "--no-preserve", "up/a/big", "files:/data/renamed"]);
    assert_eq!(kubectl(&["exec", "files", "--", "ls", "/data"]), "renamed\nup\n");
    kubectl(&["cp", "files:/data/up", "down"]);
    Snapshot::of(&sandbox.path().join("up")).assert_matches(&sandbox.path().join("down"));
    assert!(!cluster.kubectl().args(["cp", "up", "files:/etc"]).works(), "a failed upload is reported");

    let shell = cluster.kubectl().args(["exec", "-i", "files", "--", "sh"]).output().unwrap();
    assert!(String::from_utf8_lossy(&shell.stderr).contains("kubectl debug"), "{shell:?}");
}

fn a_pod_stops_gracefully_after_its_pre_stop_sleep(cluster: &Cluster, image: &str) {
    let mut main = container(image, "main", &[], &["/data"]);
    main["args"] = json!(["sleep", "infinity"]);
    // The hook fails unless the main process outlives the sleep, and the second container reads its mark.
    let hook = "sleep 2 && kill -0 1 && cp /etc/passwd /data/slept";
    main["lifecycle"] = json!({ "preStop": { "exec": { "command": ["sh", "-c", hook] } } });
    let mut witness = container(image, "witness", &["sleep", "infinity"], &["/data"]);
    witness["lifecycle"] =
        json!({ "preStop": { "exec": { "command": ["sh", "-c", "sleep 6 && cp /data/slept /dev/termination-log"] } } });
    let spec = json!({ "containers": [main, witness], "terminationGracePeriodSeconds": 600 });
    start_pod(cluster, "stopping", &["data"], spec);
    wait_until_ready(cluster, "stopping");

    // The finalizer keeps the pod's status after its end.
    cluster
        .kubectl()
        .args(["patch", "pod", "stopping", "-p", r#"{"metadata":{"finalizers":["test.example/keep"]}}"#])
        .succeed();
    cluster.kubectl().args(["delete", "pod", "stopping", "--wait=false"]).succeed();
    let mut ends = Vec::new();
    wait_until("both containers have ended", || {
        let pod = cluster.kubectl().args(["get", "pod", "stopping", "--output=json"]).json();
        let statuses = pod["status"]["containerStatuses"].as_array().unwrap().iter();
        ends = statuses.map(|status| status["state"]["terminated"].clone()).collect();
        ends.iter().all(Value::is_object)
    });
    assert_eq!([&ends[0]["exitCode"], &ends[1]["exitCode"]], [143, 143], "TERM ends them, not KILL");
    assert!(ends[1]["message"].as_str().unwrap().starts_with("root:"), "{ends:#?}");
}
