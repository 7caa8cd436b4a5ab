//! Which definition to build, and how its remote inputs are had.

use scratchkit_common::{Context, Result};
use scratchkit_definition::{Files, LockUse, Shipped, ShippedFile, Vars};
use scratchkit_oci::Platform;
use scratchkit_sources::KINDS;
use serde::Serialize;
use std::path::{Path, PathBuf};

pub(crate) const SHIPPED: Shipped = Shipped(&include!(concat!(env!("OUT_DIR"), "/shipped.rs")));

/// A definition, with the values of its variables. It is read when it is used, so mistakes in it are reported then.
#[derive(Clone, Debug)]
pub struct Definition {
    path: PathBuf,
    /// `None` for the file at `path`.
    text: Option<String>,
    pub(crate) vars: Vars,
    pub(crate) platforms: Vec<Platform>,
    pub(crate) lock: LockUse,
    pub(crate) offline: bool,
    pub(crate) vendor: Option<PathBuf>,
}

impl Definition {
    /// `path` is a definition, the folder of an `image.toml`, or `builtin:NAME` for a shipped image.
    pub fn from_file(path: impl Into<PathBuf>) -> Self {
        let (text, vars, platforms, lock, offline, vendor) = Default::default();
        Self { path: path.into(), text, vars, platforms, lock, offline, vendor }
    }

    /// A definition that is not saved. It is read as if it were the file at `path`: its relative paths start in that
    /// folder, and its lock is beside that name.
    pub fn from_toml(text: impl Into<String>, path: impl Into<PathBuf>) -> Self {
        Self { text: Some(text.into()), ..Self::from_file(path) }
    }

    /// The same for any value that has the keys of a definition, such as one from `serde_json::json!` or your own types.
    pub fn from_value(value: &impl Serialize, path: impl Into<PathBuf>) -> Result<Self> {
        Ok(Self::from_toml(toml::to_string(value).context("cannot write the definition as TOML")?, path))
    }

    /// Sets the variable `{{name}}`, over its value in `[vars]`.
    pub fn var(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.vars.insert(name.into(), value.into());
        self
    }

    /// Replaces the definition's own platforms, unless the list is empty.
    pub fn platforms(self, platforms: impl IntoIterator<Item = Platform>) -> Self {
        Self { platforms: platforms.into_iter().collect(), ..self }
    }

    pub fn lock_use(self, lock: LockUse) -> Self {
        Self { lock, ..self }
    }

    /// Uses only the vendor folders and the cache.
    pub fn offline(self, offline: bool) -> Self {
        Self { offline, ..self }
    }

    /// Also looks for inputs in this vendor folder.
    pub fn vendor_folder(self, folder: impl Into<Option<PathBuf>>) -> Self {
        Self { vendor: folder.into(), ..self }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Runs `work` on the definition's files, and gives its errors their file and line.
    pub(crate) fn with_files<T>(&self, work: impl FnOnce(&Files) -> Result<T>) -> Result<T> {
        let files = match &self.text {
            Some(text) => Files::from_text(text, &self.path, SHIPPED),
            None => Files::load(&self.path, SHIPPED),
        }?;
        work(&files).map_err(|error| files.explain(error))
    }
}

/// The JSON Schema of a definition, for editors.
pub fn schema() -> serde_json::Value {
    scratchkit_definition::schema(KINDS)
}
