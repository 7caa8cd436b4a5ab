//! How each runtime is told of a container, and how it reports on it.

mod bubblewrap;
mod launch;
mod oci;
mod watchdog;

use crate::Container;
use crate::bundle::Bundle;
use launch::Launch;
use rustix::process::Pid;
use scratchkit_common::Result;
use std::process::Command;

pub(crate) use watchdog::Watchdog;

pub(crate) fn launch(container: &Container, bundle: &Bundle, terminal: bool) -> Result<Launch> {
    let program = &container.runtime.program;
    let command = container.tracer.as_ref().map_or_else(|| Command::new(program), |it| it.around(program, bundle));
    if container.runtime.is_oci() {
        oci::launch(command, container, bundle, terminal)
    } else {
        bubblewrap::launch(command, container, bundle)
    }
}

/// The container's PID 1 as we see it, once it exists.
pub(crate) fn pid(container: &Container, bundle: &Bundle) -> Option<Pid> {
    let number = if container.runtime.is_oci() { oci::pid(bundle) } else { bubblewrap::reported(bundle, "child-pid") };
    Pid::from_raw(number.filter(|number| *number > 1)?)
}

/// After the runtime has ended: whether its exit code is the program's, and not its own.
pub(crate) fn has_started(container: &Container, bundle: &Bundle) -> bool {
    if container.runtime.is_oci() { oci::pid(bundle) } else { bubblewrap::reported(bundle, "exit-code") }.is_some()
}
