//! crun and runc, which share a command line and the OCI runtime configuration.

use super::launch::Launch;
use super::watchdog::Watchdog;
use crate::bundle::{Bundle, ROOT};
use crate::mounts::HOSTNAME;
use crate::{Container, Mount, MountSource, Runtime};
use rustix::process::{getegid, geteuid};
use scratchkit_common::{Context, Result};
use serde_json::{Value, json};
use std::ffi::OsStr;
use std::fs;
use std::process::Command;

const PID_FILE: &str = "pid";

pub(super) fn launch(mut command: Command, container: &Container, bundle: &Bundle, terminal: bool) -> Result<Launch> {
    let config = config(container, terminal)?.to_string();
    fs::write(bundle.file("config.json"), config).context("cannot write the runtime's configuration")?;
    let tracers_words = command.get_args().len();
    if container.runtime.kind == Runtime::Crun {
        command.arg("--cgroup-manager=disabled");
    }
    // With these, a runtime would hand systemd's sockets to the container.
    command.env_remove("NOTIFY_SOCKET").env_remove("LISTEN_FDS");
    command.arg("--root").arg(bundle.file("state"));
    let delete = [container.runtime.program.as_os_str()].into_iter().chain(command.get_args().skip(tracers_words));
    let delete = Vec::from_iter(delete.chain(["delete", "--force"].map(OsStr::new)).chain(bundle.path().file_name()));
    let watchdog = Watchdog::start(&bundle.file(PID_FILE), &delete, bundle.outermost())?;
    command.args(["run", "--bundle"]).arg(bundle.path());
    command.arg("--pid-file").arg(bundle.file(PID_FILE)).args(bundle.path().file_name());
    Ok(Launch { command, _inherited: Vec::new(), watchdog: Some(watchdog) })
}

pub(super) fn pid(bundle: &Bundle) -> Option<i32> {
    fs::read_to_string(bundle.file(PID_FILE)).ok()?.trim().parse().ok()
}

fn config(container: &Container, terminal: bool) -> Result<Value> {
    let (uid, gid) = container.ids();
    let real_ids = container.runtime.has_real_ids();
    let capabilities: Vec<&str> = container.capabilities.iter().map(|capability| capability.0.as_str()).collect();
    let namespaces = ["pid", "mount", "ipc", "uts"].into_iter();
    let namespaces =
        namespaces.chain((!container.host_network).then_some("network")).chain((!real_ids).then_some("user"));
    let mut mounts = vec![
        virtual_mount("/proc", "proc", &["nosuid", "nodev", "noexec"]),
        virtual_mount("/dev", "tmpfs", &["nosuid", "mode=755"]),
        virtual_mount("/dev/pts", "devpts", &["nosuid", "noexec", "newinstance", "ptmxmode=0666", "mode=0620"]),
        virtual_mount("/dev/shm", "tmpfs", &["nosuid", "nodev", "noexec", "mode=1777"]),
    ];
    for each in &container.mounts {
        mounts.push(mount(each)?);
    }
    let mut config = json!({
        "ociVersion": "1.0.2",
        "root": { "path": ROOT, "readonly": true },
        "hostname": HOSTNAME,
        "mounts": mounts,
        "process": {
            "terminal": terminal,
            "args": container.command,
            "env": container.env.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>(),
            "cwd": container.workdir.to_string(),
            "user": { "uid": uid, "gid": gid, "umask": 0o022 },
            "noNewPrivileges": true,
            "capabilities": { "bounding": capabilities, "permitted": capabilities, "effective": capabilities },
        },
        "linux": {
            "namespaces": namespaces.map(|kind| json!({ "type": kind })).collect::<Vec<_>>(),
            "maskedPaths": ["/proc/acpi", "/proc/kcore", "/proc/keys", "/proc/scsi", "/proc/timer_list"],
            "readonlyPaths": ["/proc/bus", "/proc/fs", "/proc/irq", "/proc/sys", "/proc/sysrq-trigger"],
        },
    });
    // Otherwise crun 1.8 leaves the window without a size.
    if terminal && let Ok(size) = rustix::termios::tcgetwinsize(std::io::stdin()) {
        config["process"]["consoleSize"] = json!({ "height": size.ws_row, "width": size.ws_col });
    }
    if real_ids {
        config["process"]["user"]["additionalGids"] = json!(container.user.groups);
    } else {
        config["linux"]["uidMappings"] = json!([{ "containerID": uid, "hostID": geteuid().as_raw(), "size": 1 }]);
        config["linux"]["gidMappings"] = json!([{ "containerID": gid, "hostID": getegid().as_raw(), "size": 1 }]);
    }
    Ok(config)
}

fn virtual_mount(to: &str, kind: &str, options: &[&str]) -> Value {
    json!({ "destination": to, "type": kind, "source": kind, "options": options })
}

fn mount(Mount { source, to }: &Mount) -> Result<Value> {
    let not_text = || format!("cannot mount at {to}: crun and runc take only UTF-8 paths");
    let to = str::from_utf8(to.relative()).map(|path| format!("/{path}")).with_context(not_text)?;
    Ok(match source {
        MountSource::Tmpfs => virtual_mount(&to, "tmpfs", &["nosuid", "nodev", "mode=1777"]),
        MountSource::Host { path, writable } => json!({
            "destination": to,
            "type": "bind",
            "source": path.to_str().with_context(not_text)?,
            "options": ["rbind", "nosuid", "nodev", if *writable { "rw" } else { "ro" }],
        }),
    })
}
