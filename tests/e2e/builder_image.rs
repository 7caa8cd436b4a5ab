//! images/builder, as the Job that its folder ships.

use crate::push::HTPASSWD;
use scratchkit_tests::{Cluster, Image, Project, Registry, Succeed, dist_builder, workspace_root};
use serde_json::json;
use std::fs;
use std::process::Command;

#[test]
fn an_unprivileged_job_builds_and_pushes() {
    let folder = workspace_root().join("images/builder");
    let binary = format!("--var=binary={}", dist_builder().display());
    let cluster = Cluster::start();
    let image = cluster.load(&Image::built_by(Command::new(dist_builder()).arg("build").arg(&folder).arg(binary)));
    cluster.kubectl().args(["label", "namespace/default", "pod-security.kubernetes.io/enforce=restricted"]).succeed();

    let (sandbox, host) = (cluster.sandbox(), format!("{}:5000", Cluster::NODE_ADDRESS));
    let write = |name: &str, text: &str| fs::write(sandbox.path().join(name), text).unwrap();
    let request =
        "req -x509 -newkey rsa:2048 -nodes -keyout key -out ca.crt -subj /CN=test -addext basicConstraints=CA:FALSE";
    let address = format!("subjectAltName=IP:{}", Cluster::NODE_ADDRESS);
    sandbox.command("openssl", "openssl").args(request.split(' ')).args(["-addext", &address]).succeed();
    write("htpasswd", HTPASSWD);
    let auth = json!({ "htpasswd": { "realm": "test", "path": "htpasswd" } });
    let tls = json!({ "certificate": "ca.crt", "key": "key" });
    Registry::start_with(sandbox, 5000, json!({ "auth": auth, "http": { "tls": tls } }));

    let definition = format!(
        "name = '{host}/app'\nplatforms = ['linux/amd64', 'linux/arm64']\nadd = [{{ path = 'app.conf', to = '/etc/' }}]"
    );
    let project = Project::new(&definition);
    project.write("app.conf", "a = 1\n");
    let files = format!("--from-file={}", project.path().display());
    cluster.kubectl().args(["create", "configmap", "definition", &files, "--from-file=ca.crt"]).succeed();
    let login = [&format!("--docker-server={host}"), "--docker-username=ci", "--docker-password=correct horse"];
    cluster.kubectl().args(["create", "secret", "docker-registry", "registry"]).args(login).succeed();

    write("job.yaml", &fs::read_to_string(folder.join("job.yaml")).unwrap());
    let mut job = cluster.kubectl().args(["create", "--filename=job.yaml", "--dry-run=client", "--output=json"]).json();
    let container = &mut job["spec"]["template"]["spec"]["containers"][0];
    (container["image"], container["imagePullPolicy"]) = (image.into(), "Never".into());
    container["env"].as_array_mut().unwrap().push(json!({ "name": "SSL_CERT_FILE", "value": "/work/ca.crt" }));
    cluster.apply(&job).succeed();
    let field = |path: &str| {
        let mut get = cluster.kubectl();
        get.args(["get", "pods", "--selector=job-name=build", &format!("--output=jsonpath={{.items[0].{path}}}")]);
        get
    };
    sandbox.wait_for(&mut field("metadata.name"));
    cluster.log_of_finished(&field("metadata.name").succeed());

    let digest = project.build_with(Command::new(dist_builder()), &[]).digest;
    assert_eq!(field("status.containerStatuses[0].state.terminated.message").succeed(), digest);
    let mut skopeo = sandbox.command("skopeo", "skopeo");
    skopeo.args(["copy", "--all", "--src-tls-verify=false", "--src-creds=ci:correct horse", "--digestfile=pulled"]);
    skopeo.args([&format!("docker://{host}/app:latest"), "dir:copy"]).succeed();
    assert_eq!(fs::read_to_string(sandbox.path().join("pulled")).unwrap(), digest);
}
