//! What the audit reports.

use crate::checks::Unloadable;
use scratchkit_common::Error;
use scratchkit_tree::ImagePath;
use serde::{Deserialize, Serialize};
use std::fmt;

/// The name of a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    CannotStart,
    CannotLoad,
    MissingLibrary,
    MissingVersion,
    WrongArchitecture,
    UnknownPlatform,
    DanglingLink,
    RootUser,
    NonNumericUser,
    Setuid,
    WorldWritable,
    Shell,
    PackageManager,
    PrivateKey,
    ExpiredCertificate,
    StaticOnly,
    MaxSize,
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    Error,
    Warning,
    Waived,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

pub struct Finding {
    pub check: Check,
    /// An error before the policy is applied stays one, whatever the policy says.
    pub severity: Severity,
    pub path: Option<ImagePath>,
    pub message: String,
    pub hint: String,
}

impl Finding {
    pub(super) fn new(check: Check, path: Option<&ImagePath>, message: String, hint: &str) -> Self {
        Self { check, severity: Severity::Warning, path: path.cloned(), message, hint: hint.to_owned() }
    }

    /// `what` completes a sentence that starts with the path.
    pub(super) fn about(check: Check, path: &ImagePath, what: &str, hint: &str) -> Self {
        Self::new(check, Some(path), format!("{path} {what}"), hint)
    }

    /// `otherwise` names an error that has no name of its own.
    pub(super) fn of_error(otherwise: Check, path: Option<&ImagePath>, error: &Error) -> Self {
        let text = format!("{error:#}");
        let (message, hint) = text.rsplit_once("\nhint: ").unwrap_or((&text, "replace the file"));
        let check = error.downcast_ref::<Unloadable>().map_or(otherwise, |error| error.check);
        Self::new(check, path, message.to_owned(), hint)
    }

    pub(super) fn fatal(self) -> Self {
        Self { severity: Severity::Error, ..self }
    }
}
