//! Private namespaces for daemons and their clients.

use crate::{Succeed, required, scratch, wait_until};
use std::cell::{Cell, RefCell};
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::chown;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

/// The outside uid and gid of an unprivileged sandbox's root, and how many follow it.
const FIRST_ID: u32 = 1_000_000;
const ID_COUNT: u32 = 2_000_000;

/// Hides the machine's own sockets, state and settings, so that daemons and clients can use their default paths.
/// The last line keeps the namespaces until the test closes the pipe or dies, or has hung for a quarter of an hour.
const SET_UP: &str = "
    for folder in /run /var/lib /var/log /dev/shm /etc/docker /etc/cni; do
        [ -d $folder ] || continue
        mkdir -p ./private$folder
        mount --bind ./private$folder $folder
    done
    mount --make-rshared /
    ip link set lo up
    hostname sandbox
    echo ready
    exec timeout --foreground 900 cat";

/// Network, mount, PID, IPC and UTS namespaces, with only a loopback interface. Whatever runs there ends with this value.
///
/// Files keep their paths, but for `/run`, `/var/lib` and `/var/log`, which start empty.
pub struct Sandbox {
    keeper: Child,
    user_namespace_keeper: Option<Child>,
    daemons: RefCell<Vec<(Child, PathBuf)>>,
    names_given: Cell<u32>,
    folder: tempfile::TempDir,
}

impl Sandbox {
    /// A sandbox whose root is the machine's.
    pub fn start() -> Self {
        Self::start_with(required("unshare", "util-linux"), None, scratch())
    }

    /// A sandbox whose root is an ordinary user outside. What it reads, programs included, must be readable by everyone.
    pub fn start_unprivileged() -> Self {
        let keeper =
            start_keeper(required("unshare", "util-linux").args(["--user", "sh", "-c", "echo ready; exec cat"]));
        for map in ["uid_map", "gid_map"] {
            fs::write(format!("/proc/{}/{map}", keeper.id()), format!("0 {FIRST_ID} {ID_COUNT}")).unwrap();
        }
        let folder = scratch();
        chown(&folder, Some(FIRST_ID), Some(FIRST_ID)).unwrap();
        let mut unshare = required("nsenter", "util-linux");
        unshare.args(["--user", "--target", &keeper.id().to_string(), "unshare"]);
        Self::start_with(unshare, Some(keeper), folder)
    }

    fn start_with(mut unshare: Command, user_namespace_keeper: Option<Child>, folder: tempfile::TempDir) -> Self {
        required("ip", "iproute2");
        unshare.args(["--net", "--mount", "--pid", "--ipc", "--uts", "--fork", "--kill-child", "--mount-proc"]);
        unshare.arg(required("tini", "tini").get_program()).args(["--", "sh", "-ec", SET_UP]);
        let keeper = start_keeper(unshare.current_dir(&folder));
        Self { keeper, user_namespace_keeper, daemons: RefCell::default(), names_given: Cell::new(0), folder }
    }

    /// A scratch folder, with the same path inside and outside. It is the home and working folder of every command.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Where the test finds `path` as the sandbox sees it, with the sandbox's mounts.
    pub fn reach(&self, path: &Path) -> PathBuf {
        format!("/proc/{}/root{}", self.keeper.id(), path.display()).into()
    }

    /// A name that no other test uses. Containers need one, because cgroups are named after them and are not private.
    pub fn unique_name(&self, prefix: &str) -> String {
        let number = self.names_given.replace(self.names_given.get() + 1);
        format!("{prefix}-{}-{number}", self.keeper.id())
    }

    /// A new, empty folder in [`Sandbox::path`].
    pub fn new_folder(&self, prefix: &str) -> PathBuf {
        let folder = self.path().join(self.unique_name(prefix));
        self.command("mkdir", "coreutils").arg(&folder).succeed();
        folder
    }

    /// Unpacks archives over one another into a new folder, with GNU tar. Owners, modes and attributes are kept.
    pub fn untar(&self, archives: &[PathBuf]) -> PathBuf {
        let root = self.new_folder("root");
        for archive in archives {
            let flags = ["--numeric-owner", "--xattrs", "--xattrs-include=*", "-xpf"];
            self.command("tar", "tar").args(flags).arg(archive).arg("-C").arg(&root).succeed();
        }
        root
    }

    /// Like [`required`], but the program runs in the sandbox, and has none of the caller's settings or credentials.
    pub fn command(&self, program: &str, package: &str) -> Command {
        let keeper = self.keeper.id();
        let mut enter = required("nsenter", "util-linux");
        enter.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.path());
        enter.args(self.user_namespace_keeper.is_some().then_some("--user"));
        enter.args(["--target", &keeper.to_string(), "--net", "--mount", "--ipc", "--uts"]);
        enter.arg(format!("--pid=/proc/{keeper}/ns/pid_for_children"));
        enter.args(["env", "--chdir"]).arg(self.path()).arg(required(program, package).get_program());
        enter
    }

    /// Leaves a [`Sandbox::command`] running. If the test fails, the end of its log is shown.
    pub fn spawn(&self, name: &str, daemon: &mut Command) {
        let path = self.path().join(self.unique_name(name) + ".log");
        let log = File::create(&path).unwrap();
        let child = daemon.stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        self.daemons.borrow_mut().push((child, path));
    }

    /// Repeats `probe` until it succeeds. Fails at once if a daemon has ended.
    #[track_caller]
    pub fn wait_for(&self, probe: &mut Command) {
        wait_until(&format!("{probe:?} succeeds"), || {
            for (daemon, log) in self.daemons.borrow_mut().iter_mut() {
                assert_eq!(daemon.try_wait().unwrap(), None, "the daemon of {} has ended", log.display());
            }
            probe.works()
        });
    }
}

/// Starts a process that says "ready", and then lives until its stdin is closed.
fn start_keeper(command: &mut Command) -> Child {
    let mut keeper = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut answer = String::new();
    BufReader::new(keeper.stdout.take().unwrap()).read_line(&mut answer).unwrap();
    assert_eq!(answer, "ready\n", "cannot make namespaces: run `cargo xtask e2e` as root");
    keeper
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        // `wait` closes stdin. The first process of the namespace then ends, and the kernel kills all others.
        let _ = self.keeper.wait();
        let _ = self.user_namespace_keeper.as_mut().map(Child::wait);
        for (daemon, log) in self.daemons.get_mut() {
            let _ = daemon.wait();
            if std::thread::panicking() {
                let text = fs::read_to_string(&log).unwrap_or_default();
                let lines: Vec<_> = text.lines().collect();
                eprintln!("--- the end of {}\n{}", log.display(), lines[lines.len().saturating_sub(15)..].join("\n"));
            }
        }
    }
}
