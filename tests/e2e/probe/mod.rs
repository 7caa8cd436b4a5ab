//! `probe` against real servers, each test in a network of its own.

mod containers;
mod names;
mod tls;

use scratchkit_tests::{Sandbox, Succeed, install_runtime_program};
use std::fs;
use std::process::Command;

const P256: &str = "ec -pkeyopt ec_paramgen_curve:P-256";

/// A sandbox with `./probe`. Command lines are split at spaces.
struct Lab {
    sandbox: Sandbox,
}

impl Lab {
    fn start() -> Self {
        let sandbox = Sandbox::start();
        install_runtime_program("probe", sandbox.path());
        Self { sandbox }
    }

    fn command(&self, program: &str, package: &str, line: &str) -> Command {
        let mut command = self.sandbox.command(program, package);
        command.args(line.split_whitespace());
        command
    }

    fn probe(&self, line: &str) -> Command {
        self.command("env", "coreutils", &format!("./probe --timeout=2m {line}"))
    }

    #[track_caller]
    fn passes(&self, line: &str) {
        self.probe(line).succeed();
    }

    #[track_caller]
    fn fails(&self, line: &str, cause: &str) {
        let output = self.probe(line).output().unwrap();
        let reason = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && reason.contains(cause), "{line}: {output:?}");
        assert_eq!(reason.lines().count(), 1, "{reason}");
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.sandbox.path().join(name)).unwrap()
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.sandbox.path().join(name), contents).unwrap();
    }

    fn openssl(&self, line: &str) {
        self.command("openssl", "openssl", line).succeed();
    }

    /// Makes `NAME.crt` (CA:TRUE) and `NAME.key`. `key` is the value of `-newkey`, and any further flags.
    fn self_signed(&self, name: &str, key: &str) {
        self.openssl(&format!("req -x509 -nodes -subj /CN={name} -keyout {name}.key -out {name}.crt -newkey {key}"));
    }

    /// Makes `NAME.crt` and `NAME.key`. With no extensions, OpenSSL before 3.2 makes a version 1 certificate.
    fn issue(&self, name: &str, key: &str, ca: &str, extensions: &str) {
        self.openssl(&format!("req -nodes -subj /CN={name} -keyout {name}.key -out request -newkey {key}"));
        self.write("extensions", extensions);
        let flag = if extensions.is_empty() { "" } else { "-extfile extensions" };
        self.openssl(&format!("x509 -req -in request -CA {ca}.crt -CAkey {ca}.key -out {name}.crt {flag}"));
    }

    /// Starts `openssl s_server` with `NAME.crt` and `NAME.key`.
    fn serve(&self, address: &str, name: &str, flags: &str) {
        let line = format!("s_server -www -accept {address} -cert {name}.crt -key {name}.key {flags}");
        self.sandbox.spawn("s_server", &mut self.command("openssl", "openssl", &line));
        self.sandbox.wait_for(&mut self.probe(&format!("tcp://{address}")));
    }
}
