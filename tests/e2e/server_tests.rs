//! Tests with `start`, and declared volumes, on each runtime, as root and as an ordinary user.

use crate::run::as_caller;
use rustix::process::{Pid, Signal, kill_process};
use scratchkit_tests::{Project, Succeed, builder, required, scratch, wait_until, write_executable};
use std::fs::{self, Permissions};
use std::io::Read;
use std::os::fd::OwnedFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};

/// `serve ACTION` answers HTTP, and does ACTION on the stop signal.
const IMAGE: &str = r#"
[config]
entrypoint = ["busybox", "sh", "-c"]
cmd = [". /serve; serve 'exit 0'"]
workdir = "/data"
volumes = ["/data", "/data/inner", "/var/run/app", "/srv/app/state", "/tmp"]
stop-signal = "SIGQUIT"
healthcheck.command = ["busybox", "wget", "-qO-", "http://127.0.0.1:8080/seed"]
[[add]]
text = '''serve() { trap "$1" QUIT; echo starting > /dev/stdout; echo warning > /dev/stderr
                    httpd -p 8080 -h /data; while :; do sleep 0.1; done; }'''
to = "/serve"
[[add]]
dir = true
to = "/data"
owner = "nonroot"
mode = "0750"
[[add]]
text = "sown"
to = "/data/seed"
[[add]]
text = "deep"
to = "/data/inner/seed"
"#;

const PASSING: &str = r#"
[[test]]
start = []
stdout = "sown"
stderr = ""

[[test]]
name = "the tries share the server's files, namespaces and settings"
start = ["echo a > /mem/a; echo b > /dev/shm/b; echo c > /run/app/c; . /serve; serve 'exit 131'"]
run = ["busybox", "sh", "-c", '''
    echo x >> tries; [ $(wc -l < tries) -ge 3 ] && wget -qO- http://127.0.0.1:8080/inner/seed || exit 1
    for kind in net pid ipc uts user; do [ $(readlink /proc/1/ns/$kind) = $(readlink /proc/$$/ns/$kind) ] || exit 2; done
    [ "$(grep -E '^([UG]id|CapEff|CapPrm|NoNew)' /proc/1/status)" = "$(grep -E '^([UG]id|CapEff|CapPrm|NoNew)' /proc/$$/status)" ] || exit 3
    cat - /mem/a /dev/shm/b /run/app/c; head -c1 /fixture; echo $A $PWD > /dev/stdout; touch /x; exit 5''']
env.A = "set"
tmpfs = ["/mem"]
mounts = [{ path = "image.toml", to = "/fixture" }]
stdin = "in"
exit-code = 5
stdout = "deepina\nb\nc\n\nset /data\n"
stderr-contains = "Read-only"
timeout = "20s"

[[test]]
name = "root has only the added capability"
start = ["cd /; . /serve; trap 'exit 0' QUIT; touch /tmp/up; while :; do sleep 0.1; done"]
run = ["busybox", "sh", "-c", "ls /tmp; id -u; grep -E 'CapPrm|CapEff' /proc/self/status"]
user = "0"
cap-add = ["dac_override"]
stdout = "up\n0\nCapPrm:\t0000000000000002\nCapEff:\t0000000000000002\n"
timeout = "20s"

[[test]]
name = "volumes have the image's files, owners and modes"
args = ['''set -e; [ $(stat -c %u /data) = $(id -u) ]; stat -c %a /data /tmp /dev/shm; cat seed inner/seed; ls
           touch /tmp/a /var/run/app/a /dev/shm/a; chmod 700 /data; mkdir -p a/b; touch a/b/c; chmod 0 a/b a inner .''']
stdout = "750\n1777\n1777\nsowndeepinner\nseed\n"

[[test]]
name = "mounts replace volumes, and nest with them"
args = ["set -e; stat -c %a /run/app /srv/app/state; touch /srv/a /srv/app/state/a /data/mem/a /data/a; ls inner"]
tmpfs = ["/run/app", "/srv", "/data/mem"]
mounts = [{ path = "fixtures", to = "/data/inner" }]
stdout = "1777\n755\nfixture\n"
"#;

const FAILING: &str = r#"
[[test]]
name = "never ready"
start = []
stdout = "other"
timeout = "5s"
[[test]]
name = "hanging try"
start = []
run = ["busybox", "sh", "-c", "echo waiting; sleep 600"]
timeout = "5s"
[[test]]
name = "early"
start = ["seq 100000; echo no config; exit 4"]
timeout = "1h"
[[test]]
name = "deaf"
start = [". /serve; serve ''"]
[[test]]
name = "unclean"
start = [". /serve; serve 'echo lost data; exit 1'"]
[[test]]
name = "missing"
start = []
run = ["absent"]
timeout = "1h"
"#;

struct Machine {
    project: Project,
    temporary: tempfile::TempDir,
    runtime: &'static str,
    caller: u32,
}

impl Machine {
    fn new(runtime: &'static str, caller: u32) -> Self {
        required(runtime, if runtime == "bwrap" { "bubblewrap" } else { runtime });
        let (project, temporary) = (Project::with_busybox(IMAGE), scratch());
        project.write("fixtures/fixture", "");
        write_executable(&project.path().join("scratchkit"), &fs::read(builder()).unwrap());
        fs::set_permissions(&temporary, Permissions::from_mode(0o1777)).unwrap();
        Self { project, temporary, runtime, caller }
    }

    fn scratchkit(&self, verb: &str) -> Command {
        let mut command = as_caller(self.caller, &self.project.path().join("scratchkit"));
        command.args([verb, "--runtime", self.runtime]).env("TMPDIR", self.temporary.path());
        command.current_dir(self.project.path());
        command
    }

    fn test(&self, tests: &str) -> Command {
        self.project.write("tests.toml", format!("extends = 'image.toml'\n{tests}"));
        let mut command = self.scratchkit("test");
        command.arg("tests.toml");
        command
    }

    fn report(&self, tests: &str, flags: &[&str]) -> String {
        let output = self.test(tests).args(flags).output().unwrap();
        assert_eq!(fs::read_dir(&self.temporary).unwrap().count(), 0);
        String::from_utf8([output.stderr, output.stdout].concat()).unwrap()
    }
}

fn servers_pass_and_volumes_are_writable(machine: &Machine) {
    let report = machine.report(PASSING, &[]);
    assert!(report.contains("ok   (start): (health check)\n") && report.ends_with("5 passed, 0 failed\n"), "{report}");
}

fn each_failure_names_its_cause(machine: &Machine) {
    let report = machine.report(FAILING, &[]);
    assert!(report.ends_with("0 passed, 6 failed\n"), "{report}");
    let expected: [&[&str]; 6] = [
        &["within the timeout of 5s", "expected: \"other\"", "actual:   \"sown\"", " starting\n", " warning\n"],
        &["killed at the timeout", "stdout was \"waiting\\n\"", " starting\n"],
        &["ended with exit code 4", " 100000\n       no config\n"],
        &["stop signal (SIGQUIT)", "still running after 10s", " starting\n"],
        &["expected: exit code 0 or 131", "actual:   exit code 1\n", " lost data\n"],
        &["no executable file \"absent\""],
    ];
    for (failure, parts) in report.split("FAIL ").skip(1).zip(expected) {
        assert!(parts.iter().all(|part| failure.contains(part)) && failure.lines().count() < 50, "{report}");
    }
}

fn a_real_time_signal_stops_and_both_sides_are_traced(machine: &Machine) {
    required("strace", "strace");
    let test = r#"config.stop-signal = "SIGRTMIN+3"
        [[test]]
        start = ["trap 'exit 0' 37; cat /etc/of-server /data/of-volume; touch up; while :; do sleep 0.1; done"]
        run = ["busybox", "sh", "-c", "cat /etc/of-try; ls up"]"#;
    let report = machine.report(test, &["--trace", "--offline"]);
    assert!(report.ends_with("  /etc/of-server\n  /etc/of-try\n\n1 passed, 0 failed\n"), "{report}");
    assert!(!report.contains("  /data/of-volume\n"), "{report}");
}

fn a_signal_leaves_nothing_behind(machine: &Machine) {
    let marker = format!("sleep 600.{}", machine.temporary.path().metadata().unwrap().ino());
    let running = || required("pgrep", "procps").args(["-cxf", &marker]).output().unwrap().stdout;
    let test = format!("[[test]]\nstart = ['exec {marker}']\nrun = ['busybox', 'sh', '-c', 'exec {marker}']");
    for (signal, code) in [(Signal::INT, Some(130)), (Signal::KILL, None)] {
        let mut child = machine.test(&test).stdout(Stdio::null()).spawn().unwrap();
        wait_until("the server and the try run", || running() == b"2\n");
        kill_process(Pid::from_child(&child), signal).unwrap();
        assert_eq!(child.wait().unwrap().code(), code);
        wait_until("both have ended", || running() == b"0\n");
        // A killed process leaves its other folders to the next one.
        if code.is_some() {
            assert_eq!(fs::read_dir(&machine.temporary).unwrap().count(), 0);
        }
    }
}

fn run_has_volumes_and_streams_that_open_by_path(machine: &Machine) {
    let (image, shared) = (machine.project.build(), scratch());
    chown(&shared, Some(machine.caller), None).unwrap();
    fs::set_permissions(&shared, Permissions::from_mode(0o777)).unwrap();
    let run = |flags: &[&str], script: &str| {
        let mut command = machine.scratchkit("run");
        command.arg(&image.layout).args(flags).args(["--", script]);
        command
    };
    // A socket, as systemd gives, cannot itself be opened by path.
    let (mut ours, theirs) = UnixStream::pair().unwrap();
    let script = "set -e; touch new; ls > /dev/stdout; echo > /dev/stderr";
    assert!(run(&[], script).stdout(OwnedFd::from(theirs)).status().unwrap().success());
    let mut listing = String::new();
    ours.read_to_string(&mut listing).unwrap();
    assert_eq!(listing, "inner\nnew\nseed\n");

    let above = format!("{}:/srv", shared.path().display());
    let refused = run(&["-v", &format!("{above}:ro")], "true").output().unwrap();
    assert!(String::from_utf8(refused.stderr).unwrap().contains("/app/state first"));
    assert_eq!(run(&["-v", &above], "touch /srv/kept /srv/app/state/lost && ls").succeed(), "inner\nseed\n");
    assert!(shared.path().join("kept").exists());
    assert_eq!(fs::read_dir(shared.path().join("app/state")).unwrap().count(), 0);
    run(&["-v", &format!("{}:/run/app", shared.path().display())], "rm /var/run/app/kept").succeed();
    assert!(!shared.path().join("kept").exists());
    assert_eq!(fs::read_dir(&machine.temporary).unwrap().count(), 0);
}

macro_rules! cases {
    ($($name:ident: $runtime:expr, $caller:expr;)*) => { $(#[test] fn $name() {
        let machine = Machine::new($runtime, $caller);
        servers_pass_and_volumes_are_writable(&machine);
        each_failure_names_its_cause(&machine);
        a_real_time_signal_stops_and_both_sides_are_traced(&machine);
        run_has_volumes_and_streams_that_open_by_path(&machine);
        a_signal_leaves_nothing_behind(&machine);
    })* };
}

cases! {
    crun_as_root: "crun", 0;
    crun_rootless: "crun", 65534;
    runc_as_root: "runc", 0;
    runc_rootless: "runc", 65534;
    bubblewrap_as_root: "bwrap", 0;
    bubblewrap_rootless: "bwrap", 65534;
}

#[test]
fn bubblewrap_needs_nsenter_for_a_server() {
    let (project, path) = (Project::with_busybox(&format!("{IMAGE}[[test]]\nstart = []")), scratch());
    std::os::unix::fs::symlink(required("bwrap", "bubblewrap").get_program(), path.path().join("bwrap")).unwrap();
    let output = Command::new(builder()).arg("test").env("PATH", path.path()).current_dir(project.path()).output();
    let report = String::from_utf8(output.unwrap().stdout).unwrap();
    assert!(report.contains("needs nsenter") && report.contains("hint: install the package `util-linux`"), "{report}");
}
