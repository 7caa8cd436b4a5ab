//! How each runtime is told of a container, and how it reports on it.

mod bubblewrap;
mod launch;
mod oci;
mod watchdog;

use crate::bundle::Bundle;
use crate::{Container, Lookup, trace};
use launch::Launch;
use rustix::process::Pid;
use scratchkit_common::{Context, Result};

pub(crate) use launch::Process;
pub(crate) use watchdog::Watchdog;

pub(crate) fn launch(container: &Container, bundle: &Bundle, terminal: bool) -> Result<Launch> {
    if container.runtime.is_oci() {
        oci::launch(container, bundle, terminal)
    } else {
        bubblewrap::launch(container, bundle)
    }
}

/// Whether the container is so far up that [`enter`] can work.
pub(crate) fn can_enter(container: &Container, bundle: &Bundle) -> bool {
    if container.runtime.is_oci() {
        oci::pid(bundle, Process::Main).is_some()
    } else {
        bubblewrap::can_enter(container, bundle)
    }
}

/// Starts the container's probe in it. The probe ends with the container, so it needs no watchdog.
pub(crate) fn enter(container: &Container, bundle: &Bundle) -> Result<Launch> {
    let words = container.probe.as_ref().context("the container has no command to try")?;
    // An earlier try may have left one.
    let _ = std::fs::remove_file(Process::Probe.report(bundle));
    if container.runtime.is_oci() {
        oci::enter(container, bundle, words)
    } else {
        bubblewrap::enter(container, bundle, words)
    }
}

/// The process as we see it, once it exists.
pub(crate) fn pid(container: &Container, bundle: &Bundle, process: Process) -> Option<Pid> {
    Pid::from_raw(reported(container, bundle, process, "child-pid").filter(|number| *number > 1)?)
}

/// After the runtime has ended: whether its exit code is the program's, and not its own.
pub(crate) fn has_started(container: &Container, bundle: &Bundle, process: Process) -> bool {
    reported(container, bundle, process, "exit-code").is_some()
}

/// After the process's streams have closed: what the tracer saw, if there is one.
pub(crate) fn lookups(container: &Container, bundle: &Bundle, process: Process) -> Result<Vec<Lookup>> {
    let Some(pid) = pid(container, bundle, process).filter(|_| container.tracer.is_some()) else {
        return Ok(Vec::new());
    };
    trace::lookups(&process.trace(bundle), pid.as_raw_pid().unsigned_abs(), container.workdir.relative())
        .context("cannot read what strace wrote")
}

/// crun and runc report only the pid, and only once the program runs.
fn reported(container: &Container, bundle: &Bundle, process: Process, key: &str) -> Option<i32> {
    if container.runtime.is_oci() {
        oci::pid(bundle, process)
    } else {
        bubblewrap::reported(&process.report(bundle), key)
    }
}
