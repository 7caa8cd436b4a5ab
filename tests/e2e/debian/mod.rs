//! Debian's real packages, through this machine's apt. No test names a version, so the mirror may move on.

mod mirror;
mod private;
mod repositories;
pub mod scanners;
mod shell_model;
mod trace;
mod updates;

use scratchkit_tests::{Engine, Project, Runc, Sandbox, Succeed, builder, required, workspace_root};
use std::fs;
use std::path::Path;
use std::process::Command;

fn scratchkit(project: &Project, arguments: &[&str]) -> Command {
    let mut command = Command::new(builder());
    command.current_dir(project.path()).args(arguments).env("SCRATCHKIT_CACHE", project.path().join("cache"));
    command
}

fn on_glibc(rest: &str) -> Project {
    Project::new(&format!("extends = {:?}\n{rest}", workspace_root().join("images/glibc/image.toml")))
}

fn lock_of(project: &Project) -> String {
    fs::read_to_string(project.path().join("image.lock")).unwrap()
}

#[track_caller]
fn refuses(command: &mut Command, expected: &[&str]) -> String {
    let output = command.output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(!output.status.success() && expected.iter().all(|part| said.contains(part)), "{expected:?}: {said}");
    said
}

/// `ca.crt`, and `tls.crt` with `tls.key` for 127.0.0.1.
fn issue_certificates(folder: &Path) {
    let script = "key='-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
        openssl req -x509 $key -keyout ca.key -out ca.crt -subj /CN=CA -addext keyUsage=keyCertSign
        openssl req -x509 $key -keyout tls.key -out tls.crt -subj /CN=peer -CAkey ca.key -CA ca.crt \
            -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
    required("sh", "dash").current_dir(folder).args(["-ec", script]).succeed();
}

#[test]
fn the_glibc_image_runs_a_dynamic_c_program() {
    let project = on_glibc("config.entrypoint = ['/app']\nadd = [{ path = 'app', to = '/app' }]");
    let source = "#include <math.h>\n#include <pwd.h>\n#include <stdio.h>\n#include <unistd.h>
        int main(int count, char **words) { printf(\"%s %.0f\\n\", getpwuid(getuid())->pw_name, cbrt(27.0 * count)); }";
    project.write("app.c", source);
    required("cc", "gcc").current_dir(project.path()).args(["app.c", "-o", "app", "-lm"]).succeed();
    assert!(required("ldd", "libc-bin").arg(project.path().join("app")).succeed().contains("libm.so.6"));
    assert_eq!(Runc::new(&Sandbox::start()).run(&project.build(), &[]).succeed(), "nonroot 3\n");
}

#[test]
fn python_makes_a_verified_tls_request_and_rejects_an_unknown_authority() {
    let sandbox = Sandbox::start();
    let mut server = sandbox.command("openssl", "openssl");
    issue_certificates(sandbox.path());
    sandbox.spawn("server", server.args("s_server -www -accept 127.0.0.1:8443 -cert tls.crt -key tls.key".split(' ')));
    sandbox.wait_for(sandbox.command("curl", "curl").args(["--cacert", "ca.crt", "https://127.0.0.1:8443"]));

    let project =
        on_glibc("config.entrypoint = ['python3']\nadd = [{ deb = ['python3'], without = ['debconf', 'dpkg'] }]");
    scratchkit(&project, &["vendor"]).succeed();
    let trusting = format!("extends = 'image.toml'\nsystem.extra-ca = [{:?}]", sandbox.path().join("ca.crt"));
    project.write("trusting.toml", trusting);
    let request = |definition: &str| {
        scratchkit(&project, &["build", definition, "--locked", "--offline", "--out", "out"]).succeed();
        let code = "import urllib.request as r; print(r.urlopen('https://127.0.0.1:8443').status)";
        let mut run = sandbox.command(builder().to_str().unwrap(), "scratchkit");
        run.args(["run", "--runtime", "runc", "--network", "host"]).arg(project.path().join("out"));
        run.args(["--", "-c", code]);
        run
    };
    assert_eq!(request("trusting.toml").succeed(), "200\n");
    refuses(&mut request("image.toml"), &["CERTIFICATE_VERIFY_FAILED"]);
}

#[test]
fn every_platform_locks_and_arm_builds_with_its_own_loader() {
    let project = Project::new(
        "platforms = ['linux/amd64', 'linux/arm64', 'linux/arm/v7', 'linux/ppc64le', 'linux/riscv64', 'linux/s390x']
        runtime.init = false
        config.entrypoint = ['hello']
        add = [{ deb = ['hello'], include = ['/bin/hello'], libs = true }]",
    );
    scratchkit(&project, &["lock"]).succeed();
    let lock = lock_of(&project);
    for architecture in ["amd64", "arm64", "armhf", "ppc64el", "riscv64", "s390x"] {
        assert!(lock.contains(&format!("_{architecture}.deb")) && !lock.contains("://"), "{lock}");
    }
    scratchkit(&project, &["build", "--locked", "--platform", "linux/arm64,linux/arm/v7", "--out", "out"]).succeed();
    let list = |platform| scratchkit(&project, &["ls", "out", "--platform", platform]).succeed();
    assert!(list("linux/arm/v7").contains("ld-linux-armhf.so.3"));
    let files = list("linux/arm64");
    let has = ["ld-linux-aarch64.so.1", "aarch64-linux-gnu/libc.so.6", "libm.so.6"].map(|name| files.contains(name));
    assert_eq!(has, [true, true, false], "{files}");
}

#[test]
fn a_vendor_folder_rebuilds_the_digest_with_no_network_no_cache_and_no_apt() {
    let project = Project::new("debian.suite = 'bookworm'\nconfig.entrypoint = ['hello']\nadd = [{ deb = ['hello'] }]");
    scratchkit(&project, &["lock"]).succeed();
    let image = project.build_with(Command::new(builder()), &["--locked"]);
    scratchkit(&project, &["vendor"]).succeed();
    let mut isolated = required("unshare", "util-linux");
    isolated.arg("--net").arg(builder()).env("PATH", "");
    assert_eq!(project.build_with(isolated, &["--locked", "--offline"]).digest, image.digest);
    assert_eq!(Runc::new(&Sandbox::start()).run(&image, &[]).succeed(), "Hello, world!\n");
}

#[test]
fn a_child_of_a_shipped_image_reuses_its_versions_only_for_a_plain_build_soon_after() {
    let project = Project::new("extends = 'builtin:glibc'\nname = '127.0.0.1:9/app'");
    let digest = scratchkit(&project, &["build", "--out", "out"]).succeed();
    let without_apt = |arguments: &[&str]| {
        let mut command = scratchkit(&project, arguments);
        command.env("PATH", "");
        command
    };
    let again = without_apt(&["build", "--out", "out"]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&again.stdout), digest);
    assert!(String::from_utf8_lossy(&again.stderr).contains("the versions of a recent build"));

    for arguments in [&["build", "--out", "out", "--no-cache"][..], &["build", "--out", "out", "--push"], &["lock"]] {
        refuses(&mut without_apt(arguments), &["apt"]);
    }
    let mut age = required("find", "findutils");
    age.arg(project.path().join("cache")).args("-name *.lock -exec touch -d -16min {} +".split(' ')).succeed();
    refuses(&mut without_apt(&["build", "--out", "out"]), &["apt"]);
}

#[test]
fn a_mirror_rule_also_holds_for_the_machines_own_sources() {
    let sources = required("apt-get", "apt").args(["indextargets", "--format", "$(REPO_URI)"]).succeed();
    let rules: Vec<_> = sources.lines().map(|url| format!("{url}=http://127.0.0.1:9/mirror")).collect();
    let project = Project::new("add = [{ deb = ['hello'] }]");
    refuses(scratchkit(&project, &["lock"]).env("SCRATCHKIT_MIRRORS", rules.join(" ")), &["127.0.0.1:9"]);
}
