//! containerd, through `ctr`.

use crate::{Engine, Image, Sandbox, Succeed};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

pub struct Containerd<'a> {
    sandbox: &'a Sandbox,
    pub(crate) socket: String,
}

impl<'a> Containerd<'a> {
    pub fn start(sandbox: &'a Sandbox) -> Self {
        let state = sandbox.new_folder("containerd");
        let socket = format!("/run/{}.sock", sandbox.unique_name("containerd"));
        // The first of these plugins writes to /opt, and the second is for Kubernetes.
        let config = "version = 2\ndisabled_plugins = ['io.containerd.internal.v1.opt', 'io.containerd.grpc.v1.cri']";
        fs::write(state.join("config.toml"), config).unwrap();

        let mut daemon = sandbox.command("containerd", "containerd");
        daemon.args(["--address", &socket, "--config"]).arg(state.join("config.toml"));
        sandbox.spawn("containerd", daemon.arg("--root").arg(state.join("root")).arg("--state").arg(state.join("run")));
        let containerd = Self { sandbox, socket };
        sandbox.wait_for(containerd.ctr().args(["--connect-timeout", "500ms", "version"]));
        containerd
    }

    pub fn ctr(&self) -> Command {
        let mut ctr = self.sandbox.command("ctr", "containerd");
        ctr.args(["--address", &self.socket]);
        ctr
    }

    /// Imports the archive, and returns the image's reference.
    pub fn load(&self, image: &Image) -> String {
        self.ctr().args(["image", "import"]).arg(&image.archive).succeed();
        image.reference()
    }

    /// Like [`Engine::unpack`], for an image that containerd already has.
    pub fn files_of(&self, reference: &str) -> PathBuf {
        let root = self.sandbox.new_folder("root");
        self.ctr().args(["image", "mount", reference]).arg(&root).succeed();
        self.sandbox.reach(&root)
    }
}

impl Engine for Containerd<'_> {
    fn run(&self, image: &Image, arguments: &[&str]) -> Command {
        let mut run = self.ctr();
        run.args(["run", "--rm", &self.load(image), &self.sandbox.unique_name("ctr")]);
        if !arguments.is_empty() {
            run.args(image.command_line(arguments));
        }
        run
    }

    fn unpack(&self, image: &Image) -> PathBuf {
        self.files_of(&self.load(image))
    }
}
