//! crun and runc, which share a command line and the OCI runtime configuration.

use super::launch::{Launch, Process};
use super::watchdog::Watchdog;
use crate::bundle::{Bundle, ROOT};
use crate::mounts::HOSTNAME;
use crate::{Container, Mount, MountSource, Runtime};
use rustix::process::{getegid, geteuid};
use scratchkit_common::{Context, Result};
use serde_json::{Value, json};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::Path;
use std::process::Command;

pub(super) fn launch(container: &Container, bundle: &Bundle, terminal: bool) -> Result<Launch> {
    let config = config(container, bundle, terminal)?.to_string();
    fs::write(bundle.file("config.json"), config).context("cannot write the runtime's configuration")?;
    let (flags, pid_file) = (global_flags(container, bundle), Process::Main.report(bundle));
    let delete = [container.runtime.program.as_os_str()].into_iter().chain(flags.iter().map(OsString::as_os_str));
    let delete = Vec::from_iter(delete.chain(["delete", "--force"].map(OsStr::new)).chain(bundle.path().file_name()));
    let watchdog = Watchdog::start(&pid_file, &delete, bundle.outermost())?;
    let mut command = runtime(container, bundle, Process::Main);
    command.args(["run", "--bundle"]).arg(bundle.path());
    command.arg("--pid-file").arg(pid_file).args(bundle.path().file_name());
    Ok(Launch { watchdog: Some(watchdog), ..Launch::of(command) })
}

pub(super) fn enter(container: &Container, bundle: &Bundle, words: &[String]) -> Result<Launch> {
    let file = bundle.file("process.json");
    fs::write(&file, process(container, words, false).to_string())
        .context("cannot write the runtime's configuration")?;
    let mut command = runtime(container, bundle, Process::Probe);
    command.args(["exec", "--process"]).arg(file);
    command.arg("--pid-file").arg(Process::Probe.report(bundle)).args(bundle.path().file_name());
    Ok(Launch::of(command))
}

fn runtime(container: &Container, bundle: &Bundle, process: Process) -> Command {
    let mut command = process.command(&container.runtime.program, container, bundle);
    // With these, a runtime would hand systemd's sockets to the container.
    command.env_remove("NOTIFY_SOCKET").env_remove("LISTEN_FDS").args(global_flags(container, bundle));
    command
}

fn global_flags(container: &Container, bundle: &Bundle) -> Vec<OsString> {
    let cgroups = (container.runtime.kind == Runtime::Crun).then(|| "--cgroup-manager=disabled".into());
    cgroups.into_iter().chain(["--root".into(), bundle.file("state").into()]).collect()
}

pub(super) fn pid(bundle: &Bundle, process: Process) -> Option<i32> {
    fs::read_to_string(process.report(bundle)).ok()?.trim().parse().ok()
}

fn config(container: &Container, bundle: &Bundle, terminal: bool) -> Result<Value> {
    let (uid, gid) = container.ids();
    let real_ids = container.runtime.has_real_ids();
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
        mounts.push(mount(each, bundle)?);
    }
    let mut config = json!({
        "ociVersion": "1.0.2",
        "root": { "path": ROOT, "readonly": true },
        "hostname": HOSTNAME,
        "mounts": mounts,
        "process": process(container, &container.command, terminal),
        "linux": {
            "namespaces": namespaces.map(|kind| json!({ "type": kind })).collect::<Vec<_>>(),
            "maskedPaths": ["/proc/acpi", "/proc/kcore", "/proc/keys", "/proc/scsi", "/proc/timer_list"],
            "readonlyPaths": ["/proc/bus", "/proc/fs", "/proc/irq", "/proc/sys", "/proc/sysrq-trigger"],
        },
    });
    if !real_ids {
        config["linux"]["uidMappings"] = json!([{ "containerID": uid, "hostID": geteuid().as_raw(), "size": 1 }]);
        config["linux"]["gidMappings"] = json!([{ "containerID": gid, "hostID": getegid().as_raw(), "size": 1 }]);
    }
    Ok(config)
}

fn process(container: &Container, words: &[String], terminal: bool) -> Value {
    let (uid, gid) = container.ids();
    let capabilities: Vec<&str> = container.capabilities.iter().map(|capability| capability.0.as_str()).collect();
    let mut process = json!({
        "terminal": terminal,
        "args": words,
        "env": container.env.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>(),
        "cwd": container.workdir.to_string(),
        "user": { "uid": uid, "gid": gid, "umask": 0o022 },
        "noNewPrivileges": true,
        "capabilities": { "bounding": capabilities, "permitted": capabilities, "effective": capabilities },
    });
    // Otherwise crun 1.8 leaves the window without a size.
    if terminal && let Ok(size) = rustix::termios::tcgetwinsize(std::io::stdin()) {
        process["consoleSize"] = json!({ "height": size.ws_row, "width": size.ws_col });
    }
    if container.runtime.has_real_ids() {
        process["user"]["additionalGids"] = json!(container.user.groups);
    }
    process
}

fn virtual_mount(to: &str, kind: &str, options: &[&str]) -> Value {
    json!({ "destination": to, "type": kind, "source": kind, "options": options })
}

fn mount(Mount { source, to }: &Mount, bundle: &Bundle) -> Result<Value> {
    let not_text = || format!("cannot mount at {to}: crun and runc take only UTF-8 paths");
    let destination = str::from_utf8(to.relative()).map(|path| format!("/{path}")).with_context(not_text)?;
    let bind = |path: &Path, writable: bool| {
        Ok(json!({
            "destination": destination,
            "type": "bind",
            "source": path.to_str().with_context(not_text)?,
            "options": ["rbind", "nosuid", "nodev", if writable { "rw" } else { "ro" }],
        }))
    };
    match source {
        MountSource::Tmpfs => Ok(virtual_mount(&destination, "tmpfs", &["nosuid", "nodev", "mode=1777"])),
        MountSource::Volume => bind(&bundle.volume(to), true),
        MountSource::Host { path, writable } => bind(path, *writable),
    }
}
