//! One definition gives amd64 and arm64, and qemu runs the arm64 programs.

use scratchkit_tests::{Image, Project, Registry, Sandbox, Succeed, TWO_ARCHITECTURE_RUST, dist_builder, required};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

const BOTH: &str = "platforms = ['linux/arm64', 'linux/amd64']";

/// The part of a definition that brings every runtime program.
pub fn every_program() -> String {
    let names = scratchkit_embed::PROGRAMS.iter().map(|program| program.name);
    let tools: BTreeSet<&str> = names.filter(|name| !name.starts_with("scratchkit-")).collect();
    let apart = "runtime.tool-paths.script-sh = '/usr/bin/script-sh'";
    let unpacks = "launch.steps = [{ scripts = '/absent', run-with.'.sql' = ['cat'] }]";
    format!("runtime.tools = {:?}\n{apart}\nlaunch.expand = true\n{unpacks}", Vec::from_iter(tools))
}

fn with_every_program(name: &str) -> Project {
    Project::new(&format!("name = '{name}'\n{BOTH}\n{}", every_program()))
}

/// An arm64 root folder, with the emulator as `/qemu`. No kernel setting changes, so each program is started through it.
struct Arm64 {
    sandbox: Sandbox,
    root: PathBuf,
}

impl Arm64 {
    fn unpack(image: &Image) -> Self {
        let sandbox = Sandbox::start();
        let source = format!("oci:{}", image.layout_reference());
        sandbox.command("skopeo", "skopeo").args(["copy", "--override-arch=arm64", &source, "oci:one:1"]).succeed();
        sandbox.command("umoci", "umoci").args(["unpack", "--image", "one:1", "bundle"]).succeed();
        let root = sandbox.path().join("bundle/rootfs");
        let qemu = required("qemu-aarch64-static", "qemu-user-static");
        sandbox.command("cp", "coreutils").arg(qemu.get_program()).arg(root.join("qemu")).succeed();
        fs::create_dir_all(root.join("proc")).unwrap();
        Self { sandbox, root }
    }

    /// Runs a program of /usr/bin as PID 1.
    fn run(&self, words: &[&str]) -> Command {
        let mut unshare = self.sandbox.command("unshare", "util-linux");
        unshare.env("PATH", "/usr/bin").args(["--pid", "--fork", "--mount-proc", "--root"]).arg(&self.root);
        unshare.args(["/qemu", &format!("/usr/bin/{}", words[0])]).args(&words[1..]);
        unshare
    }

    #[track_caller]
    fn says(&self, line: &str, expected: &str) {
        let said = self.run(&line.split(' ').collect::<Vec<_>>()).succeed();
        assert!(said.contains(expected), "`{line}` printed {said:?}");
    }
}

#[test]
fn every_arm64_program_runs_under_qemu() {
    // With no PATH the builder can start no emulator and no compiler.
    let mut alone = Command::new(dist_builder());
    alone.env_clear().env("PATH", "/nonexistent");
    let arm = Arm64::unpack(&with_every_program("localhost/every").build_with(alone, &[]));
    let read = |name: &str| fs::read(arm.root.join(name)).unwrap();

    arm.says("scratchkit-init -- /qemu /usr/bin/cat /proc/self/status", "PPid:\t1\n");
    let code = |words: &[&str]| arm.run(&[&["scratchkit-init", "--"], words].concat()).output().unwrap().status.code();
    assert_eq!(code(&["/qemu", "/usr/bin/test", "-d", "/etc/passwd"]), Some(1));
    assert_eq!(code(&["/missing"]), Some(127));
    arm.says("env SCRATCHKIT_INIT_GRACE=1 /qemu /usr/bin/scratchkit-init -- /qemu /usr/bin/id", "uid=0");
    let script = "/qemu /usr/bin/kill -TERM 1 && /qemu /usr/bin/sleep 600";
    assert_eq!(code(&["/qemu", "/usr/bin/sh", "-c", script]), Some(128 + 15));

    arm.says("cp -av /usr/bin /tmp/copy", "'/usr/bin/probe' -> '/tmp/copy/probe'");
    assert!(read("tmp/copy/probe") == read("usr/bin/probe"));
    assert!(read("usr/bin/scratchkit-init").len() <= 32 << 10 && read("usr/bin/cp").len() <= 96 << 10);

    let sum = required("sha256sum", "coreutils").arg(arm.root.join("etc/passwd")).succeed();
    arm.says("doctor /etc/passwd", &sum[..64]);
    arm.says("mkdir -pv /tmp/a/b", "/tmp/a/b");
    arm.says("ln -sv /etc/passwd /tmp/a/link", "/tmp/a/link");
    arm.says("tar -cf /tmp/a.tar -C /tmp/a link", "");
    arm.says("rm /tmp/a/link", "");
    assert!(!arm.root.join("tmp/a/link").is_symlink());
    arm.says("tar -xf /tmp/a.tar -C /tmp/a/b", "");
    arm.says("ls -l /tmp/a/b", "link -> /etc/passwd");
    arm.says("id", "uid=0(root)");
    arm.says("sleep 0.01", "");
    arm.says("grep -n ^ro*t: /etc/passwd", "1:root:");
    arm.says("cut -d: -f1,3 /etc/passwd", "root:0\n");
    arm.says("date -d @86400", "Fri Jan  2 00:00:00 UTC 1970");
    assert_eq!(arm.run(&["script-sh", "-c", "A=b; true | command -v /usr/bin/${A:+id}"]).succeed(), "/usr/bin/id\n");
    arm.says("env A=b /qemu /usr/bin/scratchkit-launch -- /qemu /usr/bin/env B=${A}", "B=b\n");

    arm.says("env GIT_USERNAME=ci /qemu /usr/bin/git-askpass Username", "ci");
    for (wrapper, program) in [("git-submodule", "git"), ("git-verify-wrapper", "git"), ("gpg-wrapper", "gpg")] {
        // The image lacks what they start, which they must say.
        let output = arm.run(&[wrapper, "sync"]).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr) + String::from_utf8_lossy(&output.stdout);
        assert!(said.contains(&format!("'{program}'")), "{output:?}");
    }

    let request = "req -x509 -newkey rsa:2048 -nodes -keyout key -out bundle/rootfs/crt -subj /CN=127.0.0.1";
    arm.sandbox.command("openssl", "openssl").args(request.split(' ')).succeed();
    let tls = json!({ "certificate": "bundle/rootfs/crt", "key": "key" });
    Registry::start_with(&arm.sandbox, 5000, json!({ "http": { "tls": tls } }));
    arm.says("probe --timeout 2m --ca /crt https://127.0.0.1:5000/v2/", "127.0.0.1:5000");
    arm.says("listening /qemu /usr/bin/probe tcp://{host}:{port}", "connected");
}

#[test]
fn a_cargo_source_is_cross_built() {
    let project = Project::new(&format!("{BOTH}\nconfig.entrypoint = ['arch']\nadd = [{{ cargo = 'arch' }}]"));
    project.write("Cargo.toml", "[package]\nname = 'arch'\nedition = '2024'\n[workspace]");
    project.write("src/main.rs", r#"fn main() { println!("{}", std::env::consts::ARCH) }"#);
    let builder = || {
        let mut builder = Command::new(dist_builder());
        builder.env("PATH", format!("{TWO_ARCHITECTURE_RUST}/bin:{}", env::var("PATH").unwrap()));
        builder
    };
    Arm64::unpack(&project.build_with(builder(), &[])).says("arch", "aarch64\n");

    project.write(".cargo/config.toml", "target.aarch64-unknown-linux-gnu.linker = 'the-users-own'");
    let output = builder().current_dir(project.path()).args(["build", "--out", "out"]).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(
        said.contains("`the-users-own` not found") && said.contains("linking needs aarch64-linux-gnu-gcc"),
        "{said}"
    );
}

#[test]
fn a_matrix_merges_through_a_registry_into_the_digest_of_one_machine() {
    let sandbox = Sandbox::start();
    let name = format!("{}/app", Registry::start(&sandbox, 5000).host);
    let project = with_every_program(&name);
    let scratchkit = || sandbox.command(dist_builder().to_str().unwrap(), "scratchkit");
    let build = |flags: &[&str]| {
        scratchkit().arg("build").arg(project.path()).arg("--image-revision=abc").args(flags).succeed()
    };
    let job = |arch: &str| {
        let digest = build(&["--push", "--platform", &format!("linux/{arch}"), "--tag", &format!("1-{arch}")]);
        format!("{name}@{}", digest.trim_end())
    };
    let merged = scratchkit().args(["merge", &job("arm64"), &job("amd64"), "--tag", "1", "--push"]).succeed();
    assert_eq!(merged, build(&["--out", "whole"]));
    let verify = || {
        let mut verify = scratchkit();
        verify.arg("verify").arg(project.path()).args([&format!("{name}:1"), "--json"]);
        serde_json::from_slice::<Value>(&verify.output().unwrap().stdout).unwrap()
    };
    assert_eq!(verify()["verified"], true);
    let definition = std::fs::read_to_string(project.path().join("image.toml")).unwrap();
    project.write("image.toml", format!("system.tzdata = true\n{definition}"));
    assert_eq!(verify()["causes"]["provenance"], true, "the manifests' own provenance explains a mismatch");

    let crane = |verb: &str| sandbox.command("crane", "crane").args([verb, &format!("{name}:1")]).succeed();
    assert_eq!(crane("digest"), merged);
    let index: Value = serde_json::from_str(&crane("manifest")).unwrap();
    let listed: Vec<_> =
        index["manifests"].as_array().unwrap().iter().map(|one| &one["platform"]["architecture"]).collect();
    assert_eq!(listed, ["amd64", "arm64"]);
    sandbox.command("crane", "crane").args(["validate", "--remote", &format!("{name}:1")]).succeed();
}
