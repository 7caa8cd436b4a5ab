//! bubblewrap, from version 0.5.
//!
//! It has no `exec`, and nsenter alone would leave a root user with every capability. So a server runs inside a holder:
//! an outer bubblewrap that has the host's files and the container's tmpfs. For each probe, nsenter goes into the holder,
//! where one more bubblewrap mounts the same folders as the server's did, and joins its other namespaces.

use super::launch::{Launch, Process};
use super::watchdog::Watchdog;
use crate::bundle::{Bundle, ROOT};
use crate::mounts::HOSTNAME;
use crate::runtime::program_on_path;
use crate::{Container, Mount, MountSource};
use rustix::io::{FdFlags, fcntl_setfd};
use scratchkit_common::{Context, Result};
use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

const HOLDER_REPORT: &str = "holder";

pub(super) fn launch(container: &Container, bundle: &Bundle) -> Result<Launch> {
    let program = &container.runtime.program;
    let mut launch = Launch::of(Process::Main.command(program, container, bundle));
    if container.probe.is_some() {
        nsenter()?;
        launch.command.args("--unshare-user --uid 0 --gid 0 --cap-add ALL --die-with-parent --dev-bind / /".split(' '));
        for (number, _) in
            mounts(container)?.iter().enumerate().filter(|(_, it)| matches!(it.source, MountSource::Tmpfs))
        {
            fs::create_dir(held_tmpfs(bundle, number))?;
            launch.command.args(["--perms", "1777", "--tmpfs"]).arg(held_tmpfs(bundle, number));
        }
        pass(&mut launch, "--json-status-fd", File::create(bundle.file(HOLDER_REPORT))?)?;
        launch.command.arg("--").arg(program);
    }
    // On a host without a shell, --die-with-parent still covers all but the first moments.
    launch.watchdog = Watchdog::start(&Process::Main.report(bundle), &[], bundle.outermost()).ok();
    finish(launch, container, bundle, Process::Main, &container.command)
}

pub(super) fn enter(container: &Container, bundle: &Bundle, words: &[String]) -> Result<Launch> {
    let pid = |report: &Path| reported(report, "child-pid").context("bubblewrap did not name its child");
    let (holder, server) = (pid(&bundle.file(HOLDER_REPORT))?, pid(&Process::Main.report(bundle))?);
    let mut launch = Launch::of(Process::Probe.command(&nsenter()?, container, bundle));
    launch.command.args([format!("--user=/proc/{holder}/ns/user"), format!("--mount=/proc/{holder}/ns/mnt")]);
    launch.command.args(["--preserve-credentials", "--target", &server.to_string(), "--ipc", "--uts"]);
    launch.command.args((!container.host_network).then_some("--net")).arg("--").arg(&container.runtime.program);
    for (flag, kind) in [("--pidns", "pid"), ("--userns2", "user")] {
        let namespace = File::open(format!("/proc/{server}/ns/{kind}")).context("cannot enter the container")?;
        pass(&mut launch, flag, namespace)?;
    }
    finish(launch, container, bundle, Process::Probe, words)
}

/// bubblewrap names its child at once, but that has its final namespaces only when it has become the program.
pub(super) fn can_enter(container: &Container, bundle: &Bundle) -> bool {
    let identity = |file: &Path| file.metadata().ok().map(|it| (it.dev(), it.ino()));
    let pid = reported(&Process::Main.report(bundle), "child-pid");
    let running = pid.and_then(|pid| identity(Path::new(&format!("/proc/{pid}/exe"))));
    running.is_some() && running != identity(&container.runtime.program)
}

/// bubblewrap writes one JSON document for each event. It reports an exit code only if the program was executed.
pub(super) fn reported(report: &Path, key: &str) -> Option<i32> {
    let status = fs::read(report).ok()?;
    let events = serde_json::Deserializer::from_slice(&status).into_iter::<serde_json::Value>();
    events.map_while(Result::ok).find_map(|event| event[key].as_i64()?.try_into().ok())
}

fn nsenter() -> Result<PathBuf> {
    let found = program_on_path("nsenter").context("under bubblewrap, `start` needs nsenter, which is not on PATH");
    found.hint("install the package `util-linux`, or use crun or runc")
}

fn finish(
    mut launch: Launch,
    container: &Container,
    bundle: &Bundle,
    process: Process,
    words: &[String],
) -> Result<Launch> {
    // In a file, the values of variables stay out of the process list.
    let file = process.report(bundle).with_extension("options");
    fs::write(&file, options(container, bundle, process)?).context("cannot write bubblewrap's options")?;
    pass(&mut launch, "--args", File::open(file)?)?;
    pass(&mut launch, "--json-status-fd", File::create(process.report(bundle))?)?;
    launch.command.env_clear().arg("--").args(words);
    Ok(launch)
}

fn pass(launch: &mut Launch, flag: &str, file: File) -> Result<()> {
    fcntl_setfd(&file, FdFlags::empty())?;
    launch.command.arg(flag).arg(file.as_raw_fd().to_string());
    launch.inherited.push(file);
    Ok(())
}

/// bubblewrap's own /dev/shm is an ordinary folder.
fn mounts(container: &Container) -> Result<Vec<Mount>> {
    Ok([&[Mount { source: MountSource::Tmpfs, to: "/dev/shm".parse()? }], &container.mounts[..]].concat())
}

fn held_tmpfs(bundle: &Bundle, number: usize) -> PathBuf {
    bundle.file(&format!("tmpfs-{number}"))
}

/// Each word ends in a zero byte.
fn options(container: &Container, bundle: &Bundle, process: Process) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut add = |flags: &str, values: &[&[u8]]| {
        for word in flags.split(' ').map(str::as_bytes).chain(values.iter().copied()) {
            bytes.extend(word.iter().chain(&[0]));
        }
    };
    if process == Process::Main {
        let (uid, gid) = container.ids();
        add("--unshare-user --unshare-pid --unshare-ipc --unshare-uts --as-pid-1 --die-with-parent", &[]);
        add(&format!("--uid {uid} --gid {gid} --hostname {HOSTNAME}"), &[]);
        if !container.host_network {
            add("--unshare-net", &[]);
        }
    }
    add("--new-session --cap-drop ALL", &[]);
    for capability in &container.capabilities {
        add("--cap-add", &[capability.0.as_bytes()]);
    }
    add("--ro-bind", &[bundle.file(ROOT).as_os_str().as_bytes(), b"/"]);
    add("--proc /proc --dev /dev", &[]);
    if container.runtime.as_root {
        // The container's user is the host's root, whom file modes do not keep from the kernel's settings.
        add("--ro-bind /proc/sys /proc/sys", &[]);
    }
    for (number, mount) in mounts(container)?.iter().enumerate() {
        let to = [b"/", mount.to.relative()].concat();
        match &mount.source {
            MountSource::Tmpfs if container.probe.is_none() => add("--perms 1777 --tmpfs", &[&to]),
            MountSource::Tmpfs => add("--bind", &[held_tmpfs(bundle, number).as_os_str().as_bytes(), &to]),
            MountSource::Volume => add("--bind", &[bundle.volume(&mount.to).as_os_str().as_bytes(), &to]),
            MountSource::Host { path, writable } => {
                add(if *writable { "--bind" } else { "--ro-bind" }, &[path.as_os_str().as_bytes(), &to]);
            }
        }
    }
    add("--chdir", &[&[b"/", container.workdir.relative()].concat()]);
    for (name, value) in &container.env {
        add("--setenv", &[name.as_bytes(), value.as_bytes()]);
    }
    Ok(bytes)
}
