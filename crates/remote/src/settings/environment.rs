//! Environment variables, and the files that they lead to.

use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

const MAX_FILE_SIZE: u64 = 16 << 20;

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

    /// Our folder in an XDG base directory. The specification says to ignore a relative one.
    pub(crate) fn xdg(&self, variable: &str, default: &str) -> Option<PathBuf> {
        let base = self.path(variable).filter(|path| path.is_absolute()).or_else(|| self.in_home(default))?;
        Some(base.join("scratchkit"))
    }

    /// The file that `variable` names, which must exist, or else `default` if it does.
    pub(crate) fn file(&self, variable: &str, default: Option<PathBuf>) -> Option<PathBuf> {
        self.path(variable).or(default.filter(|path| path.exists()))
    }
}

pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(bytes.len() as u64 <= MAX_FILE_SIZE, "{} is larger than the limit of 16 MiB", path.display());
    Ok(bytes)
}

/// UTF-8, or the UTF-16 that PowerShell writes, without a byte-order mark or carriage returns.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let text = match &read_bytes(path)?[..] {
        [0xff, 0xfe, rest @ ..] => {
            let units: Vec<u16> = rest.as_chunks().0.iter().map(|pair| u16::from_le_bytes(*pair)).collect();
            String::from_utf16_lossy(&units)
        }
        bytes => String::from_utf8_lossy(bytes).into_owned(),
    };
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}
