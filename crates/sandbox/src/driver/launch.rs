//! What is needed to start a runtime.

use super::watchdog::Watchdog;
use crate::Container;
use crate::bundle::Bundle;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

pub(crate) struct Launch {
    pub(crate) command: Command,
    /// Files that the command must inherit.
    pub(super) inherited: Vec<File>,
    /// To be kept until the runtime has ended.
    pub(crate) watchdog: Option<Watchdog>,
}

impl Launch {
    pub(super) fn of(command: Command) -> Self {
        Self { command, inherited: Vec::new(), watchdog: None }
    }
}

/// What a runtime is asked to start.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Process {
    /// The container's PID 1.
    Main,
    /// The latest try of the container's probe.
    Probe,
}

impl Process {
    /// Where the runtime tells of it.
    pub(super) fn report(self, bundle: &Bundle) -> PathBuf {
        bundle.file(if self == Self::Main { "main" } else { "probe" })
    }

    pub(super) fn trace(self, bundle: &Bundle) -> PathBuf {
        self.report(bundle).with_extension("trace")
    }

    /// `program`, under the container's tracer if it has one.
    pub(super) fn command(self, program: &Path, container: &Container, bundle: &Bundle) -> Command {
        container.tracer.as_ref().map_or_else(|| Command::new(program), |it| it.around(program, &self.trace(bundle)))
    }
}
