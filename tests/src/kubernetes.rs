//! A throw-away Kubernetes cluster of one node.

use crate::{Image, Project, Sandbox, Succeed, wait_until};
use serde_json::{Value, json};
use std::fs;
use std::process::Command;

/// Addresses from the ranges that are reserved for documentation. They exist only in the sandbox.
const NODE_ADDRESS: &str = "192.0.2.10";
const POD_RANGE: &str = "198.51.100.0/24";
const SERVICE_RANGE: &str = "203.0.113.0/24";

/// The first service address, where pods expect the API server. It listens there itself.
const API_ADDRESS: &str = "203.0.113.1";
const API_SERVER: &str = "https://203.0.113.1";
/// No secret: nothing outside the sandbox can reach the API server.
const ADMIN_TOKEN: &str = "admin-of-a-test-cluster";
/// Both kubectl and the cluster's own parts use this file of the sandbox's folder.
const KUBECONFIG: &str = "--kubeconfig=kubeconfig";

/// The process that holds a pod's namespaces.
const PAUSE_IMAGE: &str = "name = 'localhost/pause'\nconfig.entrypoint = ['/usr/bin/busybox', 'sleep', '1d']";

/// A container that Kubernetes' restricted policy admits, with a read-only root, from an image that was loaded.
pub fn restricted_container(name: &str, image: &str) -> Value {
    json!({
        "name": name,
        "image": image,
        "imagePullPolicy": "Never",
        // No runAsUser: the kubelet must be able to tell from the image alone that its user is not root.
        "securityContext": {
            "runAsNonRoot": true,
            "readOnlyRootFilesystem": true,
            "allowPrivilegeEscalation": false,
            "capabilities": { "drop": ["ALL"] },
            "seccompProfile": { "type": "RuntimeDefault" },
        },
    })
}

/// A cluster without resource limits, DNS or service addresses. Pods reach each other, the node and the API server.
pub struct Cluster {
    /// Always unprivileged: a kubelet that is really root changes kernel settings of the whole machine.
    sandbox: Sandbox,
}

impl Cluster {
    /// Where pods reach servers that run in [`Cluster::sandbox`].
    pub const NODE_ADDRESS: &str = NODE_ADDRESS;

    pub fn start() -> Self {
        let cluster = Self { sandbox: Sandbox::start_unprivileged() };
        for address in [NODE_ADDRESS, API_ADDRESS] {
            cluster.sandbox.command("ip", "iproute2").args(["address", "add", address, "dev", "lo"]).succeed();
        }
        cluster.start_control_plane();
        cluster.start_node();
        cluster.sandbox.wait_for(cluster.kubectl().args([
            "wait",
            "node/sandbox",
            "--for=condition=Ready",
            "--timeout=2s",
        ]));
        cluster.sandbox.wait_for(cluster.kubectl().args(["get", "serviceaccount/default"]));
        cluster
    }

    /// Where the node and kubectl run.
    pub fn sandbox(&self) -> &Sandbox {
        &self.sandbox
    }

    pub fn kubectl(&self) -> Command {
        let mut kubectl = self.sandbox.command("kubectl", "kubernetes-client");
        kubectl.arg(KUBECONFIG);
        kubectl
    }

    /// Puts the image on the node, and returns its reference. Pods need `imagePullPolicy: Never`.
    pub fn load(&self, image: &Image) -> String {
        let mut ctr = self.sandbox.command("ctr", "containerd");
        // The test opens the archive, which the sandbox's user may not be able to read.
        ctr.args(["--namespace=k8s.io", "image", "import", "-"])
            .stdin(fs::File::open(&image.archive).unwrap())
            .succeed();
        image.reference()
    }

    /// A command that creates or updates `object`.
    pub fn apply(&self, object: &Value) -> Command {
        let file = self.sandbox.unique_name("object") + ".json";
        self.write(&file, object.to_string());
        let mut apply = self.kubectl();
        apply.args(["apply", "--filename", &file]);
        apply
    }

    /// Waits for the end of a pod that is never restarted. It must succeed; returns its main container's log.
    pub fn log_of_finished(&self, pod: &str) -> String {
        let mut status = Value::Null;
        wait_until(&format!("the pod {pod} has ended"), || {
            status = self.kubectl().args(["get", "pod", pod, "--output=json"]).json()["status"].take();
            status["phase"] == "Succeeded" || status["phase"] == "Failed"
        });
        let logs = self.kubectl().args(["logs", pod, "--all-containers"]).output().unwrap();
        assert_eq!(status["phase"], "Succeeded", "{status:#}\n{logs:?}");
        self.kubectl().args(["logs", pod]).succeed()
    }

    fn start_control_plane(&self) {
        let kubeconfig = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{ "name": "c", "cluster": { "server": API_SERVER, "certificate-authority": "api/apiserver.crt" } }],
            "users": [{ "name": "u", "user": { "token": ADMIN_TOKEN } }],
            "contexts": [{ "name": "test", "context": { "cluster": "c", "user": "u" } }],
            "current-context": "test",
        });
        self.write("kubeconfig", kubeconfig.to_string());
        self.write("tokens", format!("{ADMIN_TOKEN},admin,admin,system:masters\n"));
        self.sandbox.command("openssl", "openssl").args(["genrsa", "-out", "accounts.pem"]).succeed();

        self.spawn("etcd", "etcd", &["--unsafe-no-fsync"]);
        self.spawn(
            "kube-apiserver",
            "kubernetes-server",
            &[
                "--etcd-servers=http://127.0.0.1:2379",
                &format!("--bind-address={API_ADDRESS}"),
                "--secure-port=443",
                &format!("--advertise-address={NODE_ADDRESS}"),
                &format!("--service-cluster-ip-range={SERVICE_RANGE}"),
                "--cert-dir=api",
                "--token-auth-file=tokens",
                "--authorization-mode=RBAC",
                &format!("--service-account-issuer={API_SERVER}"),
                "--service-account-key-file=accounts.pem",
                "--service-account-signing-key-file=accounts.pem",
                "--kubelet-preferred-address-types=InternalIP",
            ],
        );
        self.sandbox.wait_for(self.kubectl().args(["get", "--raw=/readyz"]));

        let alone = [KUBECONFIG, "--leader-elect=false", "--secure-port=0"];
        let controllers = [
            "--service-account-private-key-file=accounts.pem",
            "--root-ca-file=api/apiserver.crt",
            "--flex-volume-plugin-dir=/run/volume-plugins",
        ];
        self.spawn("kube-scheduler", "kubernetes-server", &alone);
        self.spawn("kube-controller-manager", "kubernetes-server", &[alone, controllers].concat());
    }

    /// containerd and the kubelet keep their default paths, which are the sandbox's own.
    fn start_node(&self) {
        let network = json!({
            "name": "pods",
            "cniVersion": "1.0.0",
            "plugins": [{ "type": "bridge", "isDefaultGateway": true, "ipam": { "type": "host-local", "subnet": POD_RANGE } }],
        });
        let networks = self.sandbox.new_folder("networks");
        fs::write(networks.join("pods.conflist"), network.to_string()).unwrap();
        // What a user namespace may not do is turned off, here and for the kubelet.
        let containerd = format!(
            "version = 2
            disabled_plugins = ['io.containerd.internal.v1.opt']
            [plugins.'io.containerd.grpc.v1.cri']
            cni.bin_dir = '/usr/lib/cni'
            cni.conf_dir = {networks:?}
            disable_apparmor = true
            disable_cgroup = true
            disable_hugetlb_controller = true
            restrict_oom_score_adj = true
            sandbox_image = 'localhost/pause:latest'"
        );
        self.write("containerd.toml", containerd);
        self.spawn("containerd", "containerd", &["--config=containerd.toml"]);
        self.sandbox.wait_for(self.sandbox.command("ctr", "containerd").args(["--connect-timeout=500ms", "version"]));
        self.load(&Project::with_busybox(PAUSE_IMAGE).build());

        let kubelet = json!({
            "apiVersion": "kubelet.config.k8s.io/v1beta1",
            "kind": "KubeletConfiguration",
            "authentication": { "anonymous": { "enabled": true }, "webhook": { "enabled": false } },
            "authorization": { "mode": "AlwaysAllow" },
            "cgroupsPerQOS": false,
            "enforceNodeAllocatable": [],
            // A nearly full disk must not cost a test its pods or its images.
            "evictionHard": { "memory.available": "1Mi" },
            "imageGCHighThresholdPercent": 100,
            "failSwapOn": false,
            "featureGates": { "KubeletInUserNamespace": true },
            "makeIPTablesUtilChains": false,
            "resolvConf": "",
            "volumePluginDir": "/run/volume-plugins",
        });
        self.write("kubelet.json", kubelet.to_string());
        let address = format!("--node-ip={NODE_ADDRESS}");
        self.spawn("kubelet", "kubernetes-node", &[KUBECONFIG, "--config=kubelet.json", &address]);
    }

    fn write(&self, name: &str, contents: String) {
        let file = self.sandbox.path().join(name);
        fs::write(&file, contents).unwrap();
        fs::set_permissions(file, std::os::unix::fs::PermissionsExt::from_mode(0o644)).unwrap();
    }

    fn spawn(&self, program: &str, package: &str, flags: &[&str]) {
        self.sandbox.spawn(program, self.sandbox.command(program, package).args(flags));
    }
}
