//! What the start checks and the audit report.

use scratchkit_common::Result;
use scratchkit_definition::Check;
use scratchkit_tree::ImagePath;
use serde::Serialize;
use std::{fmt, io};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    /// It fails a build.
    Error,
    Warning,
    /// The policy accepts it.
    Waived,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One thing that is wrong with an image.
#[derive(Clone, Debug)]
pub struct Finding {
    /// Its name, as in `[policy]`.
    pub check: Check,
    pub severity: Severity,
    /// The file that it is about.
    pub path: Option<ImagePath>,
    pub message: String,
    /// What to do about it.
    pub hint: String,
    /// The part of the configuration that cannot work because of it.
    pub setting: Option<Setting>,
    /// No policy can accept it.
    pub(crate) is_fatal: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Setting {
    User,
    WorkingFolder,
    DefaultCommand,
    Command,
    HealthCheck,
    /// One of the launcher's steps: first those of each start, then `locate`, and then those of the first start.
    Step(usize),
}

/// The result of a check that stops at its first finding.
pub(crate) type Checked<T = ()> = Result<T, Box<Finding>>;

impl Finding {
    pub(crate) fn new(check: Check, message: impl Into<String>, hint: impl Into<String>) -> Self {
        let (message, hint) = (message.into(), hint.into());
        Self { check, severity: Severity::Warning, path: None, message, hint, setting: None, is_fatal: false }
    }

    /// `what` completes a sentence that starts with the path.
    pub(crate) fn about(check: Check, path: &ImagePath, what: &str, hint: &str) -> Self {
        Self::new(check, format!("{path} {what}"), hint).at_path(path)
    }

    pub(crate) fn at_path(self, path: &ImagePath) -> Self {
        Self { path: Some(path.clone()), ..self }
    }

    /// Puts what follows from it in front of the message.
    pub(crate) fn within(mut self: Box<Self>, consequence: &str) -> Box<Self> {
        self.message = format!("{consequence}: {}", self.message);
        self
    }

    /// The end of a hint, which says how to accept this finding at `path`.
    pub(crate) fn waiver(&self, path: &ImagePath) -> String {
        format!("add `waive.{} = [{:?}]` under [policy]", self.check, globset::escape(&path.to_string()))
    }

    /// It is an error unless the policy says otherwise.
    pub(crate) fn grave(self) -> Self {
        Self { severity: Severity::Error, ..self }
    }

    /// It is an error whatever the policy says.
    pub(crate) fn fatal(self) -> Self {
        Self { is_fatal: true, ..self.grave() }
    }
}

/// A finding that a file cannot be loaded, for a cause that has no name of its own.
pub(crate) fn unloadable(message: impl Into<String>, hint: impl Into<String>) -> Box<Finding> {
    Finding::new(Check::CannotLoad, message, hint).into()
}

impl From<io::Error> for Box<Finding> {
    fn from(error: io::Error) -> Self {
        unloadable(error.to_string(), "make the file readable, and try again")
    }
}
