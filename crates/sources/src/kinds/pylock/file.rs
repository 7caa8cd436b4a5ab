//! The text of a `pylock.toml`, as far as installing needs it.

use crate::python::normalized;
use scratchkit_common::{Context, Result, ensure, error, spelling, text};
use scratchkit_definition::toml_error;
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const HOW_TO_WRITE: &str = "write one with `uv export --format pylock.toml -o pylock.toml`, or with `pip lock`";

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct LockFile {
    lock_version: Option<String>,
    pub(super) created_by: String,
    pub(super) requires_python: Option<String>,
    pub(super) environments: Vec<String>,
    extras: Vec<String>,
    dependency_groups: Vec<String>,
    default_groups: Vec<String>,
    pub(super) packages: Vec<Package>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct Package {
    pub(super) name: String,
    pub(super) version: Option<String>,
    pub(super) marker: Option<String>,
    pub(super) requires_python: Option<String>,
    pub(super) vcs: Option<IgnoredAny>,
    pub(super) directory: Option<Directory>,
    pub(super) archive: Option<Archive>,
    pub(super) sdist: Option<IgnoredAny>,
    #[serde(default)]
    pub(super) wheels: Vec<Archive>,
}

#[derive(Deserialize)]
pub(super) struct Directory {
    pub(super) path: String,
    #[serde(default)]
    pub(super) subdirectory: String,
}

#[derive(Deserialize)]
pub(super) struct Archive {
    pub(super) name: Option<String>,
    pub(super) url: Option<String>,
    pub(super) path: Option<String>,
    pub(super) size: Option<u64>,
    #[serde(default)]
    pub(super) hashes: BTreeMap<String, String>,
}

impl LockFile {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let text = text::read(path).hint(&format!("it is relative to the definition; {HOW_TO_WRITE}"))?;
        let parsed = toml::from_str::<Self>(&text).map_err(|error| toml_error(&error, &text));
        let file = parsed.with_context(|| format!("{} is not a pylock.toml", path.display())).hint(HOW_TO_WRITE)?;
        let version = file.lock_version.as_deref().with_context(|| {
            error!("{} is not a pylock.toml: it has no `lock-version`", path.display(), hint = "{HOW_TO_WRITE}")
        })?;
        ensure!(
            version.split('.').next() == Some("1"),
            "{} has lock-version {version:?}, and this scratchkit knows 1",
            path.display(),
            hint = "upgrade scratchkit"
        );
        Ok(file)
    }

    pub(super) fn extras(&self, wanted: &[String]) -> Result<BTreeSet<String>> {
        among("extra", wanted, &self.extras)
    }

    pub(super) fn groups(&self, wanted: &[String], with_defaults: Option<bool>) -> Result<BTreeSet<String>> {
        let mut groups = among("group", wanted, &[&self.dependency_groups[..], &self.default_groups].concat())?;
        groups.extend(self.default_groups.iter().filter(|_| with_defaults.unwrap_or(true)).map(|it| normalized(it)));
        Ok(groups)
    }
}

/// `wanted`, normalized. It fails unless each is `known`.
pub(super) fn among(noun: &str, wanted: &[String], known: &[String]) -> Result<BTreeSet<String>> {
    let [wanted, known] = [wanted, known].map(|names| BTreeSet::from_iter(names.iter().map(|it| normalized(it))));
    let Some(name) = wanted.difference(&known).next() else { return Ok(wanted) };
    let hint = if known.is_empty() {
        format!("it lists none; with uv and pip, choose each {noun} when you write the file")
    } else {
        spelling::suggest(name, known.iter().map(String::as_str))
    };
    Err(error!("the file has no {noun} {name:?}", hint = "{hint}"))
}
