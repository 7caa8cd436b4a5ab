//! A signed repository behind a password and a private CA, in a sandbox that reaches nothing else.

use scratchkit_tests::{Project, Sandbox, Succeed, builder, required};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const URL: &str = "https://127.0.0.1:8443/debian";
/// It has what URLs and apt's files give a meaning to.
pub const PASSWORD: &str = "s3cret@:/#%41\"";

const PUBLISH: &str = r#"
    cd repository/debian
    architecture=$(dpkg --print-architecture)
    list=main/binary-$architecture/Packages
    mkdir -p dists/trixie/${list%/*}
    for file in pool/*; do
        dpkg-deb --field $file
        printf 'Filename: %s\nSize: %s\nSHA256: %s\n\n' $file $(wc -c <$file) $(sha256sum <$file | cut -c-64)
    done >dists/trixie/$list
    cd dists/trixie
    {
        printf 'Codename: trixie\nDate: Sat, 01 Jan 2000 00:00:00 UTC\nArchitectures: %s\nComponents: main\nSHA256:\n' $architecture
        for file in $list $(find main -name 'Contents-*'); do
            echo " $(sha256sum <$file | cut -c-64) $(wc -c <$file) $file"
        done
    } | gpg --clearsign --local-user right >InRelease"#;

pub struct Mirror {
    sandbox: Sandbox,
}

impl Mirror {
    /// It signs with `right.asc`; `wrong.gpg` is another key.
    pub fn start() -> Self {
        let mirror = Self { sandbox: Sandbox::start() };
        required("gpg", "gpg");
        super::issue_certificates(mirror.sandbox.path());
        fs::copy(builder(), mirror.path("scratchkit")).unwrap();
        mirror.shell(
            "mkdir -p repository/debian/pool
            for key in right wrong; do gpg --batch --passphrase '' --quick-generate-key $key ed25519; done
            gpg --armor --export right >right.asc; gpg --export wrong >wrong.gpg",
        );
        let mut python = mirror.sandbox.command("python3", "python3");
        mirror.sandbox.spawn("mirror", python.args(["-c", include_str!("mirror.py"), PASSWORD]));
        mirror.sandbox.wait_for(mirror.sandbox.command("curl", "curl").args(["--cacert", "ca.crt", URL]));
        mirror
    }

    /// The same, with a generated `base-files` and these packages: each is `NAME VERSION` and more control fields.
    pub fn with(packages: &[(&str, &str)]) -> Self {
        let mirror = Self::start();
        mirror.generate(&[&[("base-files 1", "Essential: yes")], packages].concat());
        mirror
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.sandbox.path().join(name)
    }

    pub fn shell(&self, script: &str) {
        self.sandbox.command("sh", "dash").args(["-ec", script]).succeed();
    }

    pub fn add(&self, name: &str, file: &Path) {
        fs::copy(file, self.path(&format!("repository/debian/pool/{name}"))).unwrap();
    }

    pub fn generate(&self, packages: &[(&str, &str)]) {
        for (package, fields) in packages {
            let (name, version) = package.split_once(' ').unwrap();
            let control = format!("Package: {name}\nVersion: {version}\nArchitecture: all\nDescription: x\n{fields}\n");
            fs::write(self.path("control"), control.replace("\n\n", "\n")).unwrap();
            self.shell(&format!(
                "rm -rf new; mkdir -p new/DEBIAN; mv control new/DEBIAN; echo {version} >new/{name}
                dpkg-deb --build new repository/debian/pool"
            ));
        }
        self.publish();
    }

    pub fn publish(&self) {
        self.shell(PUBLISH);
    }

    /// A project that trusts the mirror's key. Any user can write to it.
    pub fn project(&self, definition: &str) -> Project {
        let project = Project::new(&format!("debian.keyring = 'key'\n{definition}"));
        project.write(
            "key",
            format!("\u{feff}{}", fs::read_to_string(self.path("right.asc")).unwrap().replace('\n', "\r\n")),
        );
        fs::set_permissions(project.path(), fs::Permissions::from_mode(0o777)).unwrap();
        project
    }

    /// The builder, as an ordinary user who has no configuration. `settings` are variables.
    pub fn stranger(&self, project: &Project, settings: &[&str], arguments: &[&str]) -> Command {
        let mut command = self.sandbox.command("setpriv", "util-linux");
        command.args(["--reuid=65534", "--regid=65534", "--clear-groups", "env", "--chdir"]).arg(project.path());
        command.arg("SCRATCHKIT_CACHE=cache").args(settings).arg(self.path("scratchkit")).args(arguments);
        command
    }

    /// The same for a user whose configuration names the mirror, its CA and the login.
    pub fn customer(&self, project: &Project, settings: &[&str], arguments: &[&str]) -> Command {
        self.configure(self.stranger(project, settings, arguments))
    }

    /// A program that runs as root, and finds the builder on its `PATH` with that same configuration.
    pub fn tool(&self, program: &str, package: &str) -> Command {
        let mut command = self.configure(self.sandbox.command(program, package));
        command.env("PATH", format!("{}:{}", self.sandbox.path().display(), std::env::var("PATH").unwrap()));
        command
    }

    pub fn sandbox(&self) -> &Sandbox {
        &self.sandbox
    }

    fn configure(&self, mut command: Command) -> Command {
        command.env("SCRATCHKIT_DEBIAN_REPOSITORIES", URL).env("SCRATCHKIT_CA_CERTIFICATES", self.path("ca.crt"));
        command.env("SCRATCHKIT_AUTH_HOST", "127.0.0.1:8443").env("SCRATCHKIT_AUTH_USER", "reader");
        command.env("SCRATCHKIT_AUTH_PASSWORD", PASSWORD);
        command
    }
}
