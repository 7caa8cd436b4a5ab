//! Docker and podman, which take the same commands.

use crate::{Containerd, Engine, Image, Sandbox, Succeed};
use std::path::PathBuf;
use std::process::Command;

pub struct DockerLike<'a> {
    sandbox: &'a Sandbox,
    program: &'static str,
    package: &'static str,
    global_flags: Vec<String>,
}

impl<'a> DockerLike<'a> {
    pub fn docker(sandbox: &'a Sandbox) -> Self {
        Self::docker_with(sandbox, &["--bridge=none"])
    }

    /// Its containers reach each other and the sandbox, over a bridge.
    pub fn docker_with_network(sandbox: &'a Sandbox) -> Self {
        Self::docker_with(sandbox, &["--bip=192.0.2.1/24", "--ip-masq=false"])
    }

    fn docker_with(sandbox: &'a Sandbox, network_flags: &[&str]) -> Self {
        let state = sandbox.new_folder("docker");
        let run = format!("/run/{}", sandbox.unique_name("docker"));
        let host = format!("--host=unix://{run}.sock");
        let mut daemon = sandbox.command("dockerd", "docker.io");
        daemon.args(["--iptables=false", "--ip-forward=false", &host]).args(network_flags);
        daemon.args(["--containerd", &Containerd::start(sandbox).socket]);
        daemon.args(["--exec-root", &run, "--pidfile", &format!("{run}.pid"), "--data-root"]).arg(state);
        sandbox.spawn("dockerd", &mut daemon);

        let docker = Self { sandbox, program: "docker", package: "docker.io", global_flags: vec![host] };
        sandbox.wait_for(docker.cli().arg("version"));
        docker
    }

    pub fn podman(sandbox: &'a Sandbox) -> Self {
        let run = format!("/run/{}", sandbox.unique_name("podman"));
        let global_flags = vec![
            format!("--root={}", sandbox.new_folder("podman").display()),
            format!("--runroot={run}/storage"),
            format!("--tmpdir={run}/libpod"),
            "--runtime=runc".into(),
            "--cgroup-manager=cgroupfs".into(),
            "--events-backend=file".into(),
        ];
        Self { sandbox, program: "podman", package: "podman", global_flags }
    }

    pub fn with_client(self, program: &'static str) -> Self {
        Self { program, ..self }
    }

    /// `docker` or `podman`, aimed at this engine.
    pub fn cli(&self) -> Command {
        let mut cli = self.sandbox.command(self.program, self.package);
        cli.args(&self.global_flags);
        cli
    }

    /// Loads the archive, and returns the image's reference.
    pub fn load(&self, image: &Image) -> String {
        self.cli().args(["load", "--input"]).arg(&image.archive).succeed();
        image.reference()
    }

    /// Like [`Engine::run`], with more flags of `run`, such as `--detach` or `--read-only`.
    pub fn run_with(&self, flags: &[&str], image: &Image, arguments: &[&str]) -> Command {
        let mut run = self.cli();
        run.args(["run", "--pull=never", "--network=none"]).args(flags).arg(self.load(image)).args(arguments);
        run
    }

    /// Like [`Engine::unpack`], for an image that the engine already has.
    pub fn files_of(&self, reference: &str) -> PathBuf {
        let (container, export) = (self.sandbox.unique_name("export"), self.sandbox.new_folder("export").join("tar"));
        self.cli().args(["create", "--pull=never", "--network=none", "--name", &container, reference, "-"]).succeed();
        self.cli().args(["export", &container, "--output"]).arg(&export).succeed();
        self.sandbox.untar(&[export])
    }
}

impl Engine for DockerLike<'_> {
    fn run(&self, image: &Image, arguments: &[&str]) -> Command {
        self.run_with(&["--rm"], image, arguments)
    }

    fn unpack(&self, image: &Image) -> PathBuf {
        self.files_of(&self.load(image))
    }
}
