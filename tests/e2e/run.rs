//! `scratchkit run` and `scratchkit test` on each runtime, as root and as an ordinary user.

use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
use rustix::termios::{Winsize, tcgetattr, tcsetwinsize};
use scratchkit_tests::{
    Project, Succeed, assert_image_tests_pass, builder, builder_with_kept_cache, required, scratch, wait_until,
    workspace_root, write_executable,
};
use std::fs::{self, File, Permissions};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::process::{Command, Stdio};

const DEFINITION: &str = r#"
config.entrypoint = ["busybox", "sh", "-c"]
add = [{ dir = true, to = "/locked", mode = "0555" }, { text = "x", to = "/locked/file" }]
test = [
    { args = ["cat; exit 3"], stdin = "in", stdout = "in", exit-code = 3 },
    { run = ["busybox", "sleep", "600"], timeout = "1s" },
    { run = ["missing"], exit-code = 1 },
]"#;

/// crun refuses a mix of cgroup versions, so the second is hidden in a mount namespace of the test's own.
pub(crate) fn as_caller(uid: u32, program: &Path) -> Command {
    let script = "! mountpoint -q /sys/fs/cgroup/unified || umount /sys/fs/cgroup/unified
                  exec setpriv --reuid $0 --regid $0 --clear-groups \"$@\"";
    let mut command = required("unshare", "util-linux");
    command.args(["--mount", "sh", "-c", script, &uid.to_string()]).arg(program);
    command
}

fn check(runtime: &str, caller: u32, uid: u32, owner: u32) {
    required(runtime, if runtime == "bwrap" { "bubblewrap" } else { runtime });
    let busybox = required("busybox", "busybox-static").get_program().to_owned();
    let added = format!("add = [{{ path = {busybox:?}, to = '/usr/bin/busybox' }}, ");
    let project = Project::new(&DEFINITION.replace("add = [", &added));
    let (image, temporary, program) = (project.build(), scratch(), project.path().join("scratchkit"));
    write_executable(&program, &fs::read(builder()).unwrap());
    fs::set_permissions(&temporary, Permissions::from_mode(0o1777)).unwrap();
    let scratchkit = |verb: &str| {
        let mut command = as_caller(caller, &program);
        command.args([verb, "--runtime", runtime]).env("TMPDIR", temporary.path()).current_dir(project.path());
        command
    };
    let run = |script: &str| {
        let mut command = scratchkit("run");
        command.arg(&image.layout).args(["-e", "A=\"b\" $c", "--tmpfs", "/var/run/new", "-v", "image.toml:/in:ro"]);
        command.args(["--", script]);
        command
    };
    let seen = run("id -u; stat -c %u /etc/passwd; echo $PPID $A; grep -E 'CapBnd|NoNew' /proc/self/status; \
                    ip -o link show up | cut -d' ' -f2; touch /tmp/x /in /run/new/x 2>&1; head -c7 /in")
    .succeed();
    let expected = format!(
        "{uid}\n{owner}\n1 \"b\" $c\nCapBnd:\t0000000000000000\nNoNewPrivs:\t1\nlo:\n\
         touch: /tmp/x: Read-only file system\ntouch: /in: Read-only file system\n\nconfig"
    );
    assert_eq!(seen, expected);

    let mut child = run("trap 'exit 7' TERM; echo ready; sleep 120 & wait").stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    rustix::process::kill_process(rustix::process::Pid::from_child(&child), rustix::process::Signal::TERM).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(7));

    // What the killed run leaves in TMPDIR must be gone by the end of this test.
    let marker = format!("sleep 600.{}", temporary.path().metadata().unwrap().ino());
    let is_running = || required("pgrep", "procps").args(["-xf", &marker]).output().unwrap().status.success();
    let mut killed = run(&format!("exec {marker}")).stdin(Stdio::null()).spawn().unwrap();
    wait_until("the container runs", is_running);
    for entry in fs::read_dir(&temporary).unwrap() {
        assert_eq!(entry.unwrap().metadata().unwrap().mode() & 0o077, 0);
    }
    killed.kill().unwrap();
    killed.wait().unwrap();
    wait_until("the container has ended", || !is_running());

    let more = |flags: &[&str]| scratchkit("run").arg(&image.layout).args(flags).output().unwrap();
    let capable = more(&["--cap-add", "net_bind_service", "--", "grep -E 'CapEff|CapBnd' /proc/self/status"]);
    let is_noted = String::from_utf8_lossy(&capable.stderr).contains("added capabilities take effect");
    let effective = if uid == 0 || is_noted { 0x400 } else { 0 };
    let expected = format!("CapEff:\t{effective:016x}\nCapBnd:\t0000000000000400\n");
    assert_eq!((String::from_utf8(capable.stdout).unwrap(), is_noted), (expected, runtime == "bwrap"));
    assert!(more(&["-v", "named:/data"]).stderr.ends_with(b"\nhint: create it first; there are no named volumes\n"));

    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let connect = format!("nc 127.0.0.1 {} -e true", server.local_addr().unwrap().port());
    let reaches = |network| more(&["--network", network, "--", &connect]).status.success();
    assert_eq!((reaches("none"), reaches("host")), (false, true));

    let mut stubborn = scratchkit("run");
    stubborn.arg(&image.layout).args(["--entrypoint", "busybox", "--", "sh", "-c", STUBBORN]);
    // crun 1.8 does not follow a window that changes its size.
    at_a_terminal_ctrl_c_kills(stubborn, runtime != "crun");

    let report = String::from_utf8(scratchkit("test").output().unwrap().stdout).unwrap();
    for part in ["ok   (entrypoint) cat", "killed at the timeout", "no executable file", "1 passed, 2 failed"] {
        assert!(report.contains(part), "{report}");
    }
    wait_until("TMPDIR is empty", || fs::read_dir(&temporary).unwrap().count() == 0);
}

/// Says its window's size for each line that is typed.
const STUBBORN: &str = "trap '' INT; echo ready; while read line; do echo \"<$line $(stty size)>\"; done; sleep 600";

fn at_a_terminal_ctrl_c_kills(run: Command, follows_size: bool) {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let keyboard = File::from(openpt(flags).unwrap());
    unlockpt(&keyboard).unwrap();
    let terminal = ioctl_tiocgptpeer(&keyboard, flags).unwrap();
    let resize = |ws_row| tcsetwinsize(&keyboard, Winsize { ws_row, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
    let modes = || tcgetattr(&terminal).unwrap().local_modes;
    let before = modes();
    resize(24);
    let mut session = required("setsid", "util-linux");
    session.arg("--ctty").arg(run.get_program()).args(run.get_args()).current_dir(run.get_current_dir().unwrap());
    session.envs(run.get_envs().map(|(name, value)| (name, value.unwrap())));
    let stream = || terminal.try_clone().unwrap();
    let mut child = session.stdin(stream()).stdout(stream()).stderr(stream()).spawn().unwrap();
    rustix::io::ioctl_fionbio(&keyboard, true).unwrap();
    let mut screen = Vec::new();
    let mut type_until = |keys: &str, shown: &str| {
        wait_until(shown, || {
            (&keyboard).write_all(keys.as_bytes()).unwrap();
            let _would_block = (&keyboard).read_to_end(&mut screen);
            String::from_utf8_lossy(&screen).contains(shown)
        })
    };
    type_until("", "ready");
    type_until("a\r", "<a 24 80>");
    if follows_size {
        resize(50);
        type_until("b\r", "<b 50 80>");
    }
    wait_until("Ctrl-C ends the run", || {
        (&keyboard).write_all(b"\x03").unwrap();
        child.try_wait().unwrap().is_some()
    });
    assert_eq!((child.wait().unwrap().code(), modes()), (Some(137), before));
}

macro_rules! cases {
    ($($name:ident: $($value:expr),*;)*) => { $(#[test] fn $name() { check($($value),*) })* };
}

cases! {
    crun_as_root: "crun", 0, 65532, 0;
    crun_rootless: "crun", 65534, 65532, 65532;
    runc_as_root: "runc", 0, 65532, 0;
    runc_rootless: "runc", 65534, 0, 0;
    bubblewrap_as_root: "bwrap", 0, 65532, 65532;
    bubblewrap_rootless: "bwrap", 65534, 65532, 65532;
}

#[test]
fn every_shipped_image_passes_its_tests() {
    let folders = fs::read_dir(workspace_root().join("images")).unwrap().map(|folder| folder.unwrap().path());
    let servers = crate::servers::SHIPPED.map(|(name, _)| name);
    let tested_elsewhere = [&crate::workloads::SHIPPED[..], &servers, &["python", "node", "jre"]].concat();
    let folders = folders.filter(|folder| !tested_elsewhere.iter().any(|name| folder.ends_with(name)));
    let definitions: Vec<_> = folders.map(|folder| folder.join("image.toml")).filter(|file| file.exists()).collect();
    assert!(!definitions.is_empty());
    for definition in definitions {
        let is_builder = definition.ends_with("builder/image.toml");
        let var = is_builder.then(|| format!("--var=binary={}", scratchkit_tests::dist_builder().display()));
        assert_image_tests_pass(builder_with_kept_cache().arg("test").arg(definition).args(var));
    }
}
