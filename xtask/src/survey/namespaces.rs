//! Runs commands in root folders as a container engine would, with a loopback network that those roots share.

use crate::tools::{Run, find};
use anyhow::{Context, Result, ensure};
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

pub const HOST_NAME: &str = "survey";

/// As in Docker, any user may bind a low port and send a ping. The last line keeps the namespaces until stdin closes.
const SET_UP: &str = r#"
    ip link set lo up
    hostname "$0"
    echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start
    echo 0 65535 >/proc/sys/net/ipv4/ping_group_range
    echo ready
    exec cat"#;

/// Its arguments are the lower folders, the upper one, and the one that becomes `/work`.
const MOUNT: &str = r#"
    mkdir overlay root
    mount -t overlay overlay -o "lowerdir=$0,upperdir=$1,workdir=overlay,volatile" root
    cd root
    mkdir -p proc sys dev work
    mount --bind "$2" work
    mount -t proc proc proc
    mount --bind -o ro proc/sys proc/sys
    mount -t sysfs -o ro sysfs sys
    mount -t tmpfs -o mode=755 tmpfs dev
    cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty dev
    mkdir -m 1777 dev/shm dev/pts
    mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
    ln -s pts/ptmx /proc/self/fd dev
    ln -s fd/0 dev/stdin
    ln -s fd/1 dev/stdout
    ln -s fd/2 dev/stderr"#;

/// What Docker leaves to root, without the right to make devices.
const CAPABILITIES: &str = "-all,+chown,+dac_override,+fowner,+fsetid,+kill,+setgid,+setuid,+setpcap,\
                            +net_bind_service,+net_raw,+sys_chroot,+audit_write,+setfcap";

/// Every process and mount in them ends with this value.
pub struct Namespaces {
    keeper: Child,
}

/// A mounted root folder, with the environment of its commands.
pub struct Root {
    path: PathBuf,
    env: Vec<String>,
}

impl Namespaces {
    pub fn start() -> Result<Self> {
        let mut unshare = Command::new(find("unshare")?);
        unshare.args(["--net", "--mount", "--pid", "--ipc", "--uts", "--fork", "--kill-child", "--mount-proc"]);
        unshare.arg(find("tini")?).args(["--", "sh", "-ec", SET_UP, HOST_NAME]);
        let mut this = Self { keeper: unshare.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()? };
        let mut answer = String::new();
        BufReader::new(this.keeper.stdout.take().context("no pipe")?).read_line(&mut answer)?;
        ensure!(answer == "ready\n", "cannot make namespaces");
        Ok(this)
    }

    /// Mounts `layers`, the highest first, in `folder`. What commands write goes to `upper` in that folder.
    pub fn mount(&self, folder: &Path, layers: &[PathBuf], work: &Path, env: &[String]) -> Result<Root> {
        let upper = folder.join("upper");
        fs::create_dir_all(&upper)?;
        let mut mount = self.enter()?;
        mount.args(["env", "--chdir"]).arg(folder).args(["sh", "-ec", MOUNT]);
        mount.arg(std::env::join_paths(layers)?).arg(upper).arg(work).run()?;
        Ok(Root { path: folder.join("root"), env: env.to_vec() })
    }

    /// A command that starts in `/work`, to which the program and its arguments are still to be added. `None` means
    /// that the root has no such user.
    pub fn command(&self, root: &Root, user: &str, more_env: &[String]) -> Result<Option<Command>> {
        let passwd = fs::read_to_string(self.proc(&format!("root{}/etc/passwd", root.path.display())))?;
        let mut accounts = passwd.lines().map(|line| line.split(':').collect::<Vec<_>>());
        let account = accounts.find(|fields| fields[0] == user);
        let Some([_, _, uid, gid, _, home, _]) = account.as_deref() else { return Ok(None) };
        let mut command = self.enter()?;
        command.args(["setpriv", "--bounding-set", CAPABILITIES, "env", "--ignore-environment"]);
        command.arg(format!("HOME={home}")).args(&root.env).args(more_env);
        command.arg(find("unshare")?).arg("--root").arg(&root.path);
        command.args(["--wd", "/work", "--setuid", uid, "--setgid", gid, "--"]);
        Ok(Some(command))
    }

    /// Whether a server waits on this TCP or UDP port.
    pub fn is_listening(&self, port: u16) -> bool {
        let end = format!(":{port:04X}");
        [("tcp", "0A"), ("tcp6", "0A"), ("udp", "07"), ("udp6", "07")].iter().any(|(table, listening)| {
            fs::read_to_string(self.proc(&format!("net/{table}"))).unwrap_or_default().lines().any(|line| {
                let fields: Vec<_> = line.split_whitespace().collect();
                matches!(fields[..], [_, local, _, state, ..] if local.ends_with(&end) && state == *listening)
            })
        })
    }

    fn proc(&self, file: &str) -> String {
        format!("/proc/{}/{file}", self.keeper.id())
    }

    fn enter(&self) -> Result<Command> {
        let mut enter = Command::new(find("nsenter")?);
        enter.args(["--target", &self.keeper.id().to_string(), "--net", "--mount", "--ipc", "--uts"]);
        enter.arg(format!("--pid={}", self.proc("ns/pid_for_children")));
        Ok(enter)
    }
}

impl Drop for Namespaces {
    fn drop(&mut self) {
        // `wait` closes stdin. The first process of the namespace then ends, and the kernel kills all others.
        let _ = self.keeper.wait();
    }
}
