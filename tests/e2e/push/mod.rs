//! `push` against the real registry, directly and through `proxy.py`.

mod access;
mod copies;
mod faults;
mod images;
mod quirks;
mod referrers;
mod release;
mod story;

use scratchkit_tests::{Image, Project, Registry, Sandbox, Succeed, builder};
use serde_json::{Value, json};
use std::fs;
use std::process::Command;

const REGISTRY: &str = "127.0.0.1:5000";
const PROXY: &str = "127.0.0.1:5001";
/// For the password "correct horse".
pub const HTPASSWD: &str = "ci:$2b$04$McTvFEWGp6TDNyTQbPk1.uFAeI0/SZWetApfbA/yfVLNmJFTf.kXq\n";

enum Guard {
    Password,
    PasswordAndTls,
    Tokens,
}

/// The registry, the proxy before it, and a user who has run `docker login` for both.
struct Site(Sandbox);

impl Site {
    fn start(guard: Guard) -> Self {
        let site = Self(Sandbox::start());
        let request = "req -x509 -newkey rsa:2048 -nodes -keyout server.key -out server.crt -subj /CN=test \
                       -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
        site.0.command("openssl", "openssl").args(request.split(' ')).succeed();
        site.write("htpasswd", HTPASSWD);
        let password = json!({ "htpasswd": { "realm": "test", "path": "htpasswd" } });
        let tls = json!({ "certificate": "server.crt", "key": "server.key" });
        let realm = format!("http://{PROXY}/token");
        let token = json!({ "realm": realm, "service": "registry", "issuer": "test", "rootcertbundle": "server.crt" });
        let mut config = match guard {
            Guard::Password => json!({ "auth": password }),
            Guard::PasswordAndTls => json!({ "auth": password, "http": { "tls": tls } }),
            Guard::Tokens => json!({ "auth": { "token": token } }),
        };
        config["storage"]["delete"]["enabled"] = true.into();
        Registry::start_with(&site.0, 5000, config);
        site.fault("none");
        site.0.spawn("proxy", site.0.command("python3", "python3").args(["-c", include_str!("proxy.py")]));
        site.0.wait_for(site.0.command("curl", "curl").arg(format!("http://{PROXY}/token")));
        let login = json!({ "username": "ci", "password": "correct horse" });
        site.write(".docker/config.json", json!({ "auths": { REGISTRY: login, PROXY: login } }).to_string());
        site
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Also starts the log of requests afresh.
    fn fault(&self, fault: &str) {
        self.write("fault", fault);
        self.write("requests.log", "");
    }

    /// The lines `METHOD PATH STATUS` that have all of `parts`.
    fn requests(&self, parts: &[&str]) -> Vec<String> {
        let log = fs::read_to_string(self.0.path().join("requests.log")).unwrap();
        log.lines().filter(|line| parts.iter().all(|part| line.contains(part))).map(str::to_owned).collect()
    }

    fn scratchkit(&self) -> Command {
        self.0.command(builder().to_str().unwrap(), "scratchkit")
    }

    /// With a cache of its own, so that it knows of no earlier push.
    fn release(&self, image: &Image, reference: &str) -> Command {
        let mut push = self.scratchkit();
        push.env("SCRATCHKIT_CACHE", self.0.path().join(self.0.unique_name("cache")));
        push.arg("push").arg(&image.layout).arg(reference);
        push
    }

    /// The same, of the image alone.
    fn push(&self, image: &Image, reference: &str) -> Command {
        let mut push = self.release(image, reference);
        push.arg("--no-attach");
        push
    }

    fn crane(&self) -> Command {
        self.0.command("crane", "crane")
    }

    /// skopeo downloads all of the image from the registry itself, and recomputes each digest.
    #[track_caller]
    fn assert_holds(&self, name: &str, digest: &str) {
        let folder = self.0.unique_name("copy");
        let mut skopeo = self.0.command("skopeo", "skopeo");
        skopeo.args(["copy", "--all", "--src-tls-verify=false", "--src-creds", "ci:correct horse"]);
        skopeo.args([format!("docker://{REGISTRY}/{name}"), format!("dir:{folder}")]).succeed();
        let mut hash = self.0.command("skopeo", "skopeo");
        assert_eq!(hash.args(["manifest-digest", &format!("{folder}/manifest.json")]).succeed().trim_end(), digest);
    }
}

/// Three blobs: a config, a layer that all versions share, and a layer of its own.
fn project(version: &str) -> Project {
    Project::new(&format!(
        "name = '{PROXY}/app'\nruntime.init = false\nadd = [{{ text = '{version} {{{{arch}}}}', to = '/version' }}]"
    ))
}

/// How many blobs were uploaded, mounted, and there already.
#[track_caller]
fn counts(push: &mut Command) -> [u64; 3] {
    let result: Value = push.arg("--json").json();
    ["uploaded", "mounted", "existing"].map(|key| result["pushed"][key].as_u64().unwrap())
}

#[track_caller]
fn assert_fails(command: &mut Command, cause: &str) {
    let output = command.output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && output.stdout.is_empty() && said.contains(cause), "{output:?}");
    assert!(!said.contains("horse") && !said.contains("_state"), "a secret is in: {said}");
}
