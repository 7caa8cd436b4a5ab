//! What is needed to start a runtime.

use super::watchdog::Watchdog;
use std::fs::File;
use std::process::Command;

pub(crate) struct Launch {
    pub(crate) command: Command,
    /// Files that the command must inherit.
    pub(crate) _inherited: Vec<File>,
    /// To be kept until the runtime has ended.
    pub(crate) watchdog: Option<Watchdog>,
}
