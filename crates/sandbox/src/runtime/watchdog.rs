//! Ends a container of crun or runc when this process is killed. Neither ties a container to its caller.
//!
//! Only another process can act after SIGKILL, and a library has no program of its own to start, so it is a shell.

use scratchkit_common::{Context, Result};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

/// Its input ends when this process does. A container that is still being created then gets ten seconds to appear.
const SCRIPT: &str = r#"
pid_file=$1 folder=$2; shift 2
read -r nothing
tries=0
while [ -d "$folder" ] && [ ! -s "$pid_file" ] && [ $((tries += 1)) -le 200 ]; do command -p sleep 0.05; done
read -r pid < "$pid_file"
[ "$pid" -gt 1 ] && kill -KILL "$pid"
"$@"
command -p rm -rf "$folder"
"#;

/// Dropping it calls the watch off.
pub(crate) struct Watchdog(Child);

impl Watchdog {
    /// `delete` frees what the runtime holds for the container, such as its cgroups. `folder` is removed last.
    pub(super) fn start(pid_file: &Path, delete: &Command, folder: &Path) -> Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", SCRIPT, "scratchkit-watchdog"]).args([pid_file, folder]);
        shell.arg(delete.get_program()).args(delete.get_args());
        // In a group of its own, it survives a signal to ours.
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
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
