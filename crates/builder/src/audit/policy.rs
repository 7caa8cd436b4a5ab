//! `[policy]`: which findings fail a build, and which are accepted.

use super::{Check, Finding, Severity};
use crate::definition::{At, Parsed, Problem};
use globset::{GlobBuilder, GlobMatcher};
use schemars::JsonSchema;
use scratchkit_common::{Context, Error, Result, ensure, error};
use scratchkit_tree::{ImagePath, Tree};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::str::FromStr;

/// What the audit demands. It is no part of the image.
#[derive(Deserialize, JsonSchema, Default)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub(crate) struct Policy {
    /// "error", "warn" or "allow" for findings by name, such as { setuid = "error" }. Default: "warn".
    findings: BTreeMap<Check, At<Level>>,
    /// Paths where a finding is accepted, such as { setuid = ["/usr/bin/su"] }.
    waive: BTreeMap<Check, Vec<Parsed<Pattern>>>,
    /// Refuse programs and libraries that are linked dynamically. Default: false.
    pub(super) static_only: bool,
    /// Refuse shells, and anything named sh on PATH, even the word splitter. Default: false.
    pub(super) no_shell: bool,
    /// The most that the files may hold together, unpacked, such as "20 MiB".
    pub(super) max_size: Option<Parsed<Size>>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Level {
    Error,
    Warn,
    Allow,
}

impl Policy {
    pub(super) fn validate(&self) -> Result<()> {
        let Some(level) = self.findings.get(&Check::CannotStart) else { return Ok(()) };
        Err(Problem::new(level.span, "this is always an error\nhint: remove the line").into())
    }

    fn level(&self, check: Check) -> Level {
        match check {
            Check::Shell if self.no_shell => Level::Error,
            Check::StaticOnly | Check::MaxSize => self.findings.get(&check).map_or(Level::Error, |level| level.value),
            _ => self.findings.get(&check).map_or(Level::Warn, |level| level.value),
        }
    }

    /// A rule about what files hold is kept only if every file is read.
    pub(super) fn needs_every_file(&self) -> bool {
        use Check::*;
        let checks = [PrivateKey, WrongArchitecture, MissingLibrary, MissingVersion, CannotLoad];
        self.static_only || checks.into_iter().any(|check| self.level(check) == Level::Error)
    }

    pub(super) fn judge(&self, finding: &Finding, tree: &Tree) -> Severity {
        let patterns = self.waive.get(&finding.check).map_or(&[][..], Vec::as_slice);
        let is_waived = |path: &ImagePath| patterns.iter().any(|pattern| pattern.matches(path, tree));
        match self.level(finding.check) {
            _ if finding.severity == Severity::Error => Severity::Error,
            _ if finding.path.as_ref().is_some_and(is_waived) => Severity::Waived,
            Level::Error => Severity::Error,
            Level::Warn => Severity::Warning,
            Level::Allow => Severity::Waived,
        }
    }
}

struct Pattern(GlobMatcher);

impl FromStr for Pattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim_end_matches('/');
        ensure!(
            !name.is_empty(),
            "this names no path",
            hint = "to accept it everywhere, set it to \"allow\" in `findings`"
        );
        let start = if name.contains('/') { "/" } else { "**/" };
        let glob = format!("{start}{}", name.trim_start_matches('/'));
        Ok(Self(GlobBuilder::new(&glob).literal_separator(true).build()?.compile_matcher()))
    }
}

impl Pattern {
    /// A folder stands for all below it, and /bin/su for /usr/bin/su where /usr is merged.
    fn matches(&self, path: &ImagePath, tree: &Tree) -> bool {
        let real = path.to_string();
        let is_same = |short: &&str| ImagePath::parse(short).is_ok_and(|it| tree.real_path(&it).as_ref() == Some(path));
        let spellings = [Some(real.as_str()), real.strip_prefix("/usr").filter(is_same)];
        spellings
            .into_iter()
            .flatten()
            .flat_map(|it| std::path::Path::new(it).ancestors())
            .any(|it| self.0.is_match(it))
    }
}

pub(crate) struct Size(pub(crate) u64);

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        const UNITS: [(&str, u64); 7] = [
            ("b", 1),
            ("kb", 1_000),
            ("mb", 1_000_000),
            ("gb", 1_000_000_000),
            ("kib", 1 << 10),
            ("mib", 1 << 20),
            ("gib", 1 << 30),
        ];
        let number = text.trim().trim_end_matches(char::is_alphabetic);
        let unit = UNITS.iter().find(|(name, _)| name.eq_ignore_ascii_case(&text.trim()[number.len()..]));
        let number = number.trim().parse::<f64>().ok().filter(|number| number.is_finite() && *number >= 0.0);
        let size = number.zip(unit).map(|(number, (_, bytes))| Self((number * *bytes as f64) as u64));
        size.with_context(|| {
            error!("{text:?} is not a size", hint = "write it with a unit, such as \"20 MiB\" or \"1.5 GB\"")
        })
    }
}
