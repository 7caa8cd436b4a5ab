//! Reading the project's folder. Paths are relative to it, and `""` is the folder itself.

use scratchkit_common::{Context, Result, text};
use serde_json::Value;
use std::path::{Path, PathBuf};

pub struct Project(PathBuf);

impl Project {
    pub fn at(folder: &Path) -> Self {
        Self(folder.to_owned())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// The folder's own name.
    pub fn name(&self) -> String {
        let real = self.0.canonicalize().unwrap_or_default();
        real.file_name().and_then(|name| name.to_str()).unwrap_or("app").to_owned()
    }

    pub fn has(&self, name: &str) -> bool {
        self.path(name).is_file()
    }

    pub fn has_folder(&self, name: &str) -> bool {
        self.path(name).is_dir()
    }

    pub fn first_of<'a>(&self, names: &[&'a str]) -> Option<&'a str> {
        names.iter().copied().find(|name| self.has(name))
    }

    /// The paths of what is in `folder` and is not hidden, sorted.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(folder)).into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        let mut paths = Vec::from_iter(names.filter(|name| !name.starts_with('.')).map(|name| join(folder, &name)));
        paths.sort();
        paths
    }

    /// The files at most `depth` folders below `folder` whose names have this ending, the highest first.
    pub fn find(&self, folder: &str, ending: &str, depth: usize) -> Vec<String> {
        let (mut level, mut found) = (vec![folder.to_owned()], Vec::new());
        for _ in 0..=depth {
            let paths = Vec::from_iter(level.iter().flat_map(|folder| self.list(folder)));
            found.extend(paths.iter().filter(|path| path.ends_with(ending) && self.has(path)).cloned());
            let is_own = |path: &String| {
                !["node_modules", "vendor", "testdata"].contains(&last_name(path))
                    && self.path(path).symlink_metadata().is_ok_and(|it| it.is_dir())
            };
            level = paths.into_iter().filter(is_own).collect();
        }
        found
    }

    /// For a file that is only searched for signs. It is empty if it cannot be read.
    pub fn text(&self, name: &str) -> String {
        let bytes = self.has(name).then(|| text::read_bytes(&self.path(name)).ok()).flatten().unwrap_or_default();
        text::decode(&bytes).replace('\r', "\n")
    }

    /// `Null` if there is no such file.
    pub fn toml(&self, name: &str) -> Result<Value> {
        self.parse(name, |text| toml::from_str(text).map_err(|cause| place_of(text, &cause)))
    }

    pub fn json(&self, name: &str) -> Result<Value> {
        self.parse(name, |text| serde_json::from_str(text).map_err(|cause| cause.to_string()))
    }

    fn parse(&self, name: &str, parse: impl Fn(&str) -> Result<Value, String>) -> Result<Value> {
        if !self.has(name) {
            return Ok(Value::Null);
        }
        let path = self.path(name);
        let parsed = parse(&text::read(&path)?).map_err(scratchkit_common::Error::new);
        parsed.with_context(|| format!("cannot read {}", path.display())).hint("correct it, or pass --language none")
    }
}

/// Without the line's text, which may have a login in it.
fn place_of(text: &str, cause: &toml::de::Error) -> String {
    let before = cause.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
    format!("{} at line {}", cause.message(), before.matches('\n').count() + 1)
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

pub fn last_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The strings of an array.
pub fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// The names in a table.
pub fn keys(table: &Value) -> impl Iterator<Item = &str> {
    table.as_object().into_iter().flatten().map(|(key, _)| key.as_str())
}

/// For a command that is printed to be pasted.
pub fn shell_word(text: &str) -> String {
    shlex::try_quote(text).map_or_else(|_| format!("{text:?}"), Into::into)
}
