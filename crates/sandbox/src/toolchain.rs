//! A sandbox for compilers: one read-only root for many commands, with no network and no privileges.

use crate::Runtime;
use crate::bundle::{Bundle, ROOT};
use scratchkit_common::{Context, Result, ensure};
use scratchkit_tree::Tree;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A command sees the same user, host name and variables on every machine. They may reach what it compiles.
const ISOLATION: &str = "--unshare-all --unshare-user --uid 1000 --gid 1000 --cap-drop ALL --hostname workshop \
    --new-session --die-with-parent --setenv PATH /usr/bin:/usr/sbin --setenv HOME /tmp --setenv LC_ALL C --setenv TZ UTC";
/// Where the caller is root, file modes do not keep a command from the kernel's settings.
const MOUNTS: &str = "--proc /proc --remount-ro /proc --dev /dev --tmpfs /tmp --chdir /";

pub struct Toolchain {
    bubblewrap: PathBuf,
    bundle: Bundle,
}

impl Toolchain {
    /// It is apart from [`Toolchain::new`], so that a caller can fail before it makes the root.
    pub fn find_sandbox() -> Result<PathBuf> {
        Runtime::Bubblewrap
            .on_path()
            .context("its sandbox, bwrap, is not on PATH")
            .hint("install the package `bubblewrap`")
    }

    pub fn new(bubblewrap: PathBuf, mut root: Tree, mount_points: &[&str]) -> Result<Self> {
        for point in mount_points.iter().chain(&["/proc", "/dev", "/tmp"]) {
            crate::mounts::make_point(&mut root, &point.parse()?, true)?;
        }
        let toolchain = Self { bubblewrap, bundle: Bundle::unpack(&root, Vec::new(), false)? };
        let trial = toolchain.command().arg("true").output().context("cannot start bwrap")?;
        ensure!(
            trial.status.success(),
            "its sandbox does not start: {}",
            String::from_utf8_lossy(&trial.stderr).trim_end(),
            hint = "allow user namespaces (sysctl user.max_user_namespaces=15000; on \
             Ubuntu also kernel.apparmor_restrict_unprivileged_userns=0; in a container, its seccomp profile)"
        );
        Ok(toolchain)
    }

    /// Runs `words` with the host's `folders` writable at their mount points. Returns whether it succeeded.
    pub fn run(
        &self,
        words: &[&str],
        folders: &[(&Path, &str)],
        environment: &[(&str, String)],
        log: File,
    ) -> Result<bool> {
        let mut command = self.command();
        for (folder, point) in folders {
            command.arg("--bind").arg(folder).arg(point);
        }
        for (name, value) in environment {
            command.args(["--setenv", name, value]);
        }
        command.arg("--").args(words).stdout(log.try_clone()?).stderr(log);
        Ok(command.status().context("cannot start bwrap")?.success())
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.bubblewrap);
        command.env_clear().stdin(Stdio::null()).args(ISOLATION.split(' '));
        command.arg("--ro-bind").arg(self.bundle.file(ROOT)).arg("/").args(MOUNTS.split(' '));
        command
    }
}
