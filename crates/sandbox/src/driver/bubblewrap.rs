//! bubblewrap, from version 0.5.

use super::launch::Launch;
use super::watchdog::Watchdog;
use crate::bundle::{Bundle, ROOT};
use crate::mounts::HOSTNAME;
use crate::{Container, MountSource};
use rustix::io::{FdFlags, fcntl_setfd};
use scratchkit_common::{Context, Result};
use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

const STATUS_FILE: &str = "status";

pub(super) fn launch(mut command: Command, container: &Container, bundle: &Bundle) -> Result<Launch> {
    // In a file, the values of variables stay out of the process list.
    fs::write(bundle.file("options"), options(container, bundle)).context("cannot write bubblewrap's options")?;
    let (options, status) = (File::open(bundle.file("options"))?, File::create(bundle.file(STATUS_FILE))?);
    for (flag, file) in [("--args", &options), ("--json-status-fd", &status)] {
        fcntl_setfd(file, FdFlags::empty())?;
        command.arg(flag).arg(file.as_raw_fd().to_string());
    }
    command.env_clear().arg("--").args(&container.command);
    // On a host without a shell, --die-with-parent still covers all but the first moments.
    let watchdog = Watchdog::start(&bundle.file(STATUS_FILE), &[], bundle.outermost()).ok();
    Ok(Launch { command, _inherited: vec![options, status], watchdog })
}

/// bubblewrap writes one JSON document for each event. It reports an exit code only if the program was executed.
pub(super) fn reported(bundle: &Bundle, key: &str) -> Option<i32> {
    let status = fs::read(bundle.file(STATUS_FILE)).ok()?;
    let events = serde_json::Deserializer::from_slice(&status).into_iter::<serde_json::Value>();
    events.map_while(Result::ok).find_map(|event| event[key].as_i64()?.try_into().ok())
}

/// Each word ends in a zero byte.
fn options(container: &Container, bundle: &Bundle) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut add = |flags: &str, values: &[&[u8]]| {
        for word in flags.split(' ').map(str::as_bytes).chain(values.iter().copied()) {
            bytes.extend(word.iter().chain(&[0]));
        }
    };
    let (uid, gid) = container.ids();
    add("--unshare-user --unshare-pid --unshare-ipc --unshare-uts --as-pid-1 --new-session --die-with-parent", &[]);
    add(&format!("--uid {uid} --gid {gid} --hostname {HOSTNAME} --cap-drop ALL"), &[]);
    if !container.host_network {
        add("--unshare-net", &[]);
    }
    for capability in &container.capabilities {
        add("--cap-add", &[capability.0.as_bytes()]);
    }
    add("--ro-bind", &[bundle.file(ROOT).as_os_str().as_bytes(), b"/"]);
    add("--proc /proc --dev /dev", &[]);
    if container.runtime.as_root {
        // The container's user is the host's root, whom file modes do not keep from the kernel's settings.
        add("--ro-bind /proc/sys /proc/sys", &[]);
    }
    for mount in &container.mounts {
        let to = [b"/", mount.to.relative()].concat();
        match &mount.source {
            MountSource::Tmpfs => add("--perms 1777 --tmpfs", &[&to]),
            MountSource::Host { path, writable } => {
                add(if *writable { "--bind" } else { "--ro-bind" }, &[path.as_os_str().as_bytes(), &to]);
            }
        }
    }
    add("--chdir", &[&[b"/", container.workdir.relative()].concat()]);
    for (name, value) in &container.env {
        add("--setenv", &[name.as_bytes(), value.as_bytes()]);
    }
    bytes
}
