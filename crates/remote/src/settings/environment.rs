//! Environment variables, and the files that they lead to.

use scratchkit_common::{Context, Result, cache};
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

pub(crate) struct Environment(BTreeMap<OsString, OsString>);

impl Environment {
    pub(crate) fn new(variables: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        Self(variables.into_iter().collect())
    }

    pub(crate) fn all(&self) -> &BTreeMap<OsString, OsString> {
        &self.0
    }

    /// An empty variable counts as unset: that is how CI systems pass a secret that they lack.
    pub(crate) fn path(&self, name: &str) -> Option<PathBuf> {
        self.0.get(OsStr::new(name)).filter(|value| !value.is_empty()).map(PathBuf::from)
    }

    /// Without the line end that a value from a file often has.
    pub(crate) fn text(&self, name: &str) -> Result<Option<&str>> {
        let Some(value) = self.0.get(OsStr::new(name)) else { return Ok(None) };
        let text = value.to_str().with_context(|| format!("{name} is not UTF-8"))?;
        Ok(Some(text.trim_end_matches(['\r', '\n'])).filter(|text| !text.is_empty()))
    }

    pub(crate) fn in_home(&self, name: &str) -> Option<PathBuf> {
        Some(self.path("HOME")?.join(name))
    }

    /// The XDG specification says to ignore a relative path.
    pub(crate) fn in_config_home(&self, name: &str) -> Option<PathBuf> {
        let base = self.path("XDG_CONFIG_HOME").filter(|path| path.is_absolute()).or_else(|| self.in_home(".config"));
        Some(base?.join(name))
    }

    pub(crate) fn cache_folder(&self) -> Result<PathBuf> {
        cache::folder_from(|name| self.path(name))
    }

    /// The file that `variable` names, which must exist, or else `default` if it does.
    pub(crate) fn file(&self, variable: &str, default: Option<PathBuf>) -> Option<PathBuf> {
        self.path(variable).or(default.filter(|path| path.exists()))
    }
}
