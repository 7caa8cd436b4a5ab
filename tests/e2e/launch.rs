//! The launcher with real TLS clients, in Docker, and in a restricted pod.

use scratchkit_tests::{Cluster, DockerLike, Project, Sandbox, Succeed, install_runtime_program, required, wait_until};
use serde_json::json;
use std::fs;
use std::path::Path;

/// Answers as an empty registry and, under /repo, as an empty Git repository.
pub const SERVER: &str =
    "require('https').createServer({ key: fs.readFileSync('tls.key'), cert: fs.readFileSync('tls.crt') },
    (request, reply) => reply.end(request.url.startsWith('/repo') ? '' : '{}')).listen(8443, '127.0.0.1')";

/// Writes what a `kubernetes.io/tls` Secret holds.
pub fn issue_certificates(folder: &Path) {
    let script = "new='openssl req -x509 -newkey rsa:2048 -nodes'
        $new -subj /CN=Test-CA -keyout ca.key -out ca.crt -addext keyUsage=keyCertSign
        $new -subj /CN=server -keyout tls.key -out tls.crt -CA ca.crt -CAkey ca.key \
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    required("sh", "dash").args(["-ec", script]).current_dir(folder).succeed();
}

fn host_file(program: &str, package: &str) -> String {
    fs::canonicalize(required(program, package).get_program()).unwrap().display().to_string()
}

#[test]
fn real_clients_trust_a_mounted_ca_with_and_without_a_writable_folder() {
    let sandbox = Sandbox::start();
    issue_certificates(sandbox.path());
    let launcher = install_runtime_program("scratchkit-launch", sandbox.path());
    sandbox.spawn("server", sandbox.command("node", "nodejs").args(["-e", SERVER]));
    sandbox.wait_for(sandbox.command("curl", "curl").args(["--cacert", "ca.crt", "https://127.0.0.1:8443"]));
    sandbox.command("mount", "mount").args(["-t", "tmpfs", "-o", "ro", "none", "/dev/shm"]).succeed();
    let clients = [
        ("crane", "crane", "catalog 127.0.0.1:8443"),
        ("openssl", "openssl", "s_client -verify_return_error -connect 127.0.0.1:8443"),
        ("curl", "curl", "https://127.0.0.1:8443"),
        ("git", "git", "ls-remote https://127.0.0.1:8443/repo"),
        ("python3", "python3", "-c __import__('urllib.request').request.urlopen('https://127.0.0.1:8443')"),
        ("python3", "python3-requests", "-c __import__('requests').get('https://127.0.0.1:8443')"),
        ("node", "nodejs", "-e https.get('https://127.0.0.1:8443',(reply)=>reply.resume())"),
    ];
    // The client is a grandchild, and inherits no descriptor but the standard ones.
    let parent = "import os, subprocess, sys
print(os.environ.get('SSL_CERT_FILE'), flush=True)
sys.exit(subprocess.call(['timeout', '120'] + sys.argv[1:], close_fds=True))";
    let folder = sandbox.path().to_str().unwrap();
    for (program, package, arguments) in clients {
        for (trusted, temporary, bundle) in
            [("/absent", folder, "None"), (folder, folder, folder), (folder, "/dev/shm", "/proc/")]
        {
            let mut client = sandbox.command("env", "coreutils");
            client.args([format!("SCRATCHKIT_TRUST={trusted}/ca.crt"), format!("TMPDIR={temporary}")]).arg(&launcher);
            client.args(["--settings=/dev/null", "--", "python3", "-c", parent]);
            let output =
                client.arg(required(program, package).get_program()).args(arguments.split(' ')).output().unwrap();
            assert!(output.stdout.starts_with(bundle.as_bytes()), "{package}: {output:?}");
            assert_eq!(output.status.success(), trusted == folder, "{package}: {output:?}");
            let complaint = String::from_utf8_lossy(&output.stderr).to_lowercase();
            assert!(trusted == folder || complaint.contains("certificate"), "{package}: {complaint}");
        }
    }
}

#[test]
fn a_bundle_is_never_where_another_user_could_change_it() {
    let sandbox = Sandbox::start();
    issue_certificates(sandbox.path());
    install_runtime_program("scratchkit-launch", sandbox.path());
    let script = r#"mount -t tmpfs -o ro none /dev/shm; mkdir -m 1777 shared
        export SCRATCHKIT_TRUST=$PWD/ca.crt TMPDIR=$PWD/shared
        bundle() { ./scratchkit-launch --settings=/dev/null -- printenv SSL_CERT_FILE; }
        file=$(bundle); echo $file
        echo stale > $file; [ $(bundle) = $file ]; grep -c stale $file || true
        chown 1234 $file; bundle
        rm $file; ln -s ../ca.crt $file; bundle
        rm $file; chmod 0777 shared; bundle"#;
    let output = sandbox.command("sh", "dash").args(["-ec", script]).succeed();
    let lines: Vec<_> = output.lines().collect();
    assert!(lines[0].contains("/shared/scratchkit-trust-0-") && lines[1] == "0", "{output}");
    assert_eq!(lines.iter().filter(|line| line.starts_with("/proc/")).count(), 3, "{output}");
}

#[test]
fn root_prepares_and_then_becomes_the_user() {
    let image = Project::with_busybox(
        "name = 'localhost/drop'
        config = { user = 'root', entrypoint = ['busybox', 'sh', '-c'] }
        system.groups = [{ name = 'staff', gid = 70, members = ['nonroot'] }]
        launch = { user = 'nonroot', folders = [{ path = '/var/run/app', mode = '2750' }, { path = '/tmp/data/x', owner = '7:8' }] }",
    )
    .build();
    let sandbox = Sandbox::start();
    let docker = DockerLike::docker(&sandbox);
    let script = "busybox stat -c '%a %u:%g' /run/app /tmp/data/x; echo $HOME; busybox grep -E '^(Uid|Groups|CapPrm)' /proc/self/status";
    let output = docker.run_with(&["--rm"], &image, &[script]).succeed();
    let expected =
        "2750 65532:65532 755 7:8 /home/nonroot Uid: 65532 65532 65532 65532 Groups: 70 65532 CapPrm: 0000000000000000";
    assert_eq!(Vec::from_iter(output.split_whitespace()).join(" "), expected);

    let volume = sandbox.new_folder("volume");
    let mount = format!("--volume={}:/tmp", volume.display());
    std::os::unix::fs::symlink("/etc", volume.join("data")).unwrap();
    std::os::unix::fs::lchown(volume.join("data"), Some(65532), None).unwrap();
    for (flag, cause) in [("--cap-drop=SETUID", "cannot become user 65532"), (&mount, "link of another user")] {
        let output = docker.run_with(&["--rm", flag], &image, &["true"]).output().unwrap();
        assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
    }
}

#[test]
fn crane_in_a_restricted_pod_trusts_a_ca_from_a_secret() {
    let mut definition =
        "name = 'localhost/client'\nruntime.tools = ['doctor']\nlaunch.trust = ['/certs']\n".to_owned();
    let mut libraries = std::collections::BTreeSet::new();
    for program in ["crane", "docker-registry"] {
        let file = host_file(program, program);
        definition += &format!("[[add]]\npath = '{file}'\nto = '/usr/bin/{program}'\n");
        let needed = required("ldd", "libc-bin").arg(file).succeed();
        libraries.extend(needed.split_whitespace().filter(|word| word.starts_with("/lib")).map(str::to_owned));
    }
    for library in libraries {
        definition += &format!("[[add]]\npath = {:?}\nto = '{library}'\n", fs::canonicalize(&library).unwrap());
    }
    let registry = json!({
        "version": "0.1",
        "storage": { "inmemory": {} },
        "http": { "addr": "127.0.0.1:8443", "tls": { "certificate": "/certs/tls.crt", "key": "/certs/tls.key" } },
    });
    let project = Project::with_busybox(&format!("{definition}[[add]]\npath = 'registry.yml'\nto = '/'"));
    project.write("registry.yml", registry.to_string());
    issue_certificates(project.path());
    let cluster = Cluster::start();
    let image = cluster.load(&project.build());
    cluster.kubectl().args(["label", "namespace/default", "pod-security.kubernetes.io/enforce=restricted"]).succeed();

    let files =
        ["ca.crt", "tls.crt", "tls.key"].map(|name| (name, fs::read_to_string(project.path().join(name)).unwrap()));
    let files = std::collections::BTreeMap::from(files);
    let secret = json!({ "apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/tls", "metadata": { "name": "tls" }, "stringData": files });
    cluster.apply(&secret).succeed();
    let container = |name: &str, mount: &str, arguments: &[&str]| {
        let mut container = scratchkit_tests::restricted_container(name, &image);
        container["args"] = json!(arguments);
        container["volumeMounts"] = json!([{ "name": "tls", "mountPath": mount }]);
        container
    };
    let client = [
        "busybox",
        "sh",
        "-c",
        "until crane catalog 127.0.0.1:8443; do busybox sleep 1; done; echo trusted; busybox sleep 600",
    ];
    let containers = [
        container("server", "/certs", &["docker-registry", "serve", "/registry.yml"]),
        container("with", "/certs", &client),
        container("without", "/elsewhere", &client),
    ];
    let spec = json!({ "containers": containers, "volumes": [{ "name": "tls", "secret": { "secretName": "tls" } }] });
    cluster.apply(&json!({ "apiVersion": "v1", "kind": "Pod", "metadata": { "name": "tls" }, "spec": spec })).succeed();

    let log =
        |name| String::from_utf8(cluster.kubectl().args(["logs", "tls", "-c", name]).output().unwrap().stdout).unwrap();
    wait_until("crane trusts the server", || log("with").lines().any(|line| line == "trusted"));
    wait_until("crane rejects the server", || log("without").contains("signed by unknown authority"));
    let exec = |words: &[&str]| cluster.kubectl().args(["exec", "tls", "-c", "with", "--"]).args(words).succeed();
    exec(&["scratchkit-launch", "--", "crane", "catalog", "127.0.0.1:8443"]);
    let report = exec(&["doctor"]);
    for part in
        ["Test-CA: expires", "from /certs/ca.crt", "/tmp: no, Read-only", "/dev/shm: yes", "/usr/bin/scratchkit-init"]
    {
        assert!(report.contains(part) && !report.contains("tls.crt"), "no {part:?} in {report}");
    }
}

#[test]
fn doctor_finds_built_in_certificates_and_a_bundle_in_memory() {
    let project = Project::with_busybox(
        "name = 'localhost/patient'
        config = { user = 'root', cmd = ['busybox', 'sh', '-c', 'echo started; exec busybox sleep 600'] }
        system.extra-ca = ['built-in.crt']
        runtime.tools = ['doctor']
        launch = { user = 'nonroot' }",
    );
    project.write("built-in.crt", include_str!("../runtime/launch/one.crt"));
    let mounted = project.write("mounted.crt", include_str!("../runtime/launch/two.crt"));
    let sandbox = Sandbox::start();
    let docker = DockerLike::docker(&sandbox);
    let volume = format!("--volume={}:/ca.crt", mounted.display());
    let flags = ["--detach", "--name=patient", "--read-only", "--ipc=none", "--env=SCRATCHKIT_TRUST=/ca.crt", &volume];
    docker.run_with(&flags, &project.build(), &[]).succeed();
    wait_until("the program runs", || docker.cli().args(["logs", "patient"]).succeed() == "started\n");

    let exec = |words: &[&str]| docker.cli().arg("exec").args(words).succeed();
    let as_root = exec(&["patient", "doctor", "--certificates"]);
    assert!(as_root.contains("Test one: expires") && as_root.contains("closed to this user"), "{as_root}");
    let as_user = exec(&["--env=SCRATCHKIT_TRUST=", "patient", "scratchkit-launch", "--", "doctor"]);
    assert!(as_user.contains("Test two: expires") && !as_user.contains(": yes"), "{as_user}");
    docker.cli().args(["rm", "--force", "patient"]).succeed();
}
