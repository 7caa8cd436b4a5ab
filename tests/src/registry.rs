//! A real registry on the sandbox's loopback interface.

use crate::{Image, Sandbox, Succeed};
use serde_json::{Value, json};
use std::fs;

/// The reference registry server, over plain HTTP, open to everyone in the sandbox.
pub struct Registry<'a> {
    sandbox: &'a Sandbox,
    /// `127.0.0.1:PORT`
    pub host: String,
}

impl<'a> Registry<'a> {
    /// The sandbox has its own network, so any port is free.
    pub fn start(sandbox: &'a Sandbox, port: u16) -> Self {
        Self::start_with(sandbox, port, json!({}))
    }

    /// With more of the server's configuration, such as `auth` or `http.tls`.
    pub fn start_with(sandbox: &'a Sandbox, port: u16, mut config: Value) -> Self {
        let (state, host) = (sandbox.new_folder("registry"), format!("127.0.0.1:{port}"));
        config["version"] = "0.1".into();
        config["storage"]["filesystem"]["rootdirectory"] = json!(state.join("data"));
        // Also at any address that a test gives the sandbox.
        config["http"]["addr"] = json!(format!(":{port}"));
        let config_file = state.join("config.yml");
        fs::write(&config_file, config.to_string()).unwrap();
        sandbox.spawn("registry", sandbox.command("docker-registry", "docker-registry").arg("serve").arg(config_file));
        // Any answer will do, also one that asks for TLS or a password.
        sandbox.wait_for(sandbox.command("curl", "curl").arg(format!("http://{host}/v2/")));
        Self { sandbox, host }
    }

    /// Uploads the image with skopeo as `REPOSITORY:TAG`, and returns its full reference.
    pub fn push(&self, image: &Image, name: &str) -> String {
        let reference = format!("{}/{name}", self.host);
        let mut skopeo = self.sandbox.command("skopeo", "skopeo");
        skopeo.args(["copy", "--dest-tls-verify=false", "--preserve-digests"]);
        skopeo.args([format!("oci:{}", image.layout_reference()), format!("docker://{reference}")]).succeed();
        reference
    }
}
