//! Ends a container when this process is killed. crun and runc do not tie it to their caller, and bubblewrap does so only
//! once it has started.
//!
//! Only another process can act after SIGKILL, and a library has no program of its own to start, so it is a shell.

use scratchkit_common::{Context, Result, TempFolder};
use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

/// Its input ends when this process does. A container that is still being created then gets ten seconds to appear.
const SCRIPT: &str = r#"
pid_file=$1 folder=$2; shift 2
read -r nothing
tries=0
while [ ! -s "$pid_file" ] && [ $((tries += 1)) -le 200 ]; do command -p sleep 0.05; done
read -r line < "$pid_file"
pid=${line#"${line%%[0-9]*}"}; pid=${pid%%[!0-9]*}
[ "$pid" -gt 1 ] && kill -KILL "$pid"
"$@"
command -p chmod -R u+rwx "$folder"
command -p rm -rf "$folder"
"#;

/// Dropping it calls the watch off.
pub(crate) struct Watchdog(Child);

impl Watchdog {
    /// The first number in `pid_file` is the container's PID 1.
    /// `delete` frees what the runtime holds for the container, such as its cgroups. `folder` is removed last.
    pub(super) fn start(pid_file: &Path, delete: &[&OsStr], folder: &TempFolder) -> Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", SCRIPT, "scratchkit-watchdog"]).args([pid_file, folder.path()]).args(delete);
        // It writes nothing, but keeps another run from removing the folder before it has read the pid.
        shell.stdout(folder.share_lock()?);
        // In a group of its own, it survives a signal to ours.
        shell.stdin(Stdio::piped()).stderr(Stdio::null()).process_group(0);
        let started = shell.spawn().context("cannot start /bin/sh, which ends the container if this process is killed");
        started.hint("install a shell, or use bubblewrap").map(Self)
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        // Its input is still open, so it has done nothing yet.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
