//! `[policy]`: which findings fail a build, and which are accepted.

use crate::diagnosis;
use crate::located::{At, Parsed};
use crate::values::Size;
use schemars::JsonSchema;
use scratchkit_common::{Result, error};
use scratchkit_tree::Patterns;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;

/// What the audit demands. It is no part of the image.
#[derive(Deserialize, JsonSchema, Default)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub struct Policy {
    /// "error", "warn" or "allow" for findings by name, such as { setuid = "error" }.
    findings: BTreeMap<Check, At<Level>>,
    /// Paths where a finding is accepted, such as { setuid = ["/usr/bin/su"] }.
    waive: BTreeMap<Check, Waiver>,
    /// Refuse programs and libraries that are linked dynamically. Default: false.
    pub static_only: bool,
    /// Refuse shells, and anything named sh on PATH, even the word splitter. Default: false.
    pub no_shell: bool,
    /// The most that the files may hold together, unpacked, such as "20 MiB".
    pub max_size: Option<Parsed<Size>>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    Error,
    Warn,
    Allow,
}

impl Policy {
    pub(crate) fn validate(&self) -> Result<()> {
        let Some(level) = self.findings.get(&Check::CannotStart) else { return Ok(()) };
        Err(error!("this is always an error", hint = "remove the line").at(level.span))
    }

    /// `None` where the policy says nothing, and the finding keeps its own severity.
    pub fn level(&self, check: Check) -> Option<Level> {
        if check == Check::Shell && self.no_shell {
            return Some(Level::Error);
        }
        self.findings.get(&check).map(|level| level.value)
    }

    /// The paths where a finding is accepted.
    pub fn waived(&self, check: Check) -> Option<&Patterns> {
        self.waive.get(&check).map(|waiver| &waiver.0)
    }
}

#[derive(JsonSchema)]
struct Waiver(#[schemars(with = "Vec<String>")] Patterns);

impl<'de> Deserialize<'de> for Waiver {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let patterns = Patterns::new(Vec::<String>::deserialize(from)?.iter().map(String::as_str));
        let otherwise = "to accept it everywhere, set it to \"allow\" in `findings`";
        patterns.map(Self).map_err(|error| diagnosis::through_serde(error.or_hint(otherwise)))
    }
}

/// The name of a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    CannotStart,
    CannotLoad,
    MissingLibrary,
    MissingVersion,
    MissingSymbol,
    MissingDependency,
    WrongArchitecture,
    WrongLibc,
    UnknownPlatform,
    NotExecutable,
    DanglingLink,
    RootUser,
    NonNumericUser,
    UnmappedOwner,
    Setuid,
    WorldWritable,
    Shell,
    PackageManager,
    PrivateKey,
    Credentials,
    LfsPointer,
    ExpiredCertificate,
    StaticOnly,
    MaxSize,
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
