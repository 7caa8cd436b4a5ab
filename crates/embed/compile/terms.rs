//! The terms of a crate from a registry. Its manifest inherits nothing, so no cargo is needed to read it.

use anyhow::{Context, Result};
use scratchkit_auditable::Terms;
use std::fs;
use std::path::Path;
use toml::{Table, Value};

/// With the crate's name and version.
pub fn read(manifest: &Path) -> Result<((String, String), Terms)> {
    let table: Table = fs::read_to_string(manifest)?.parse()?;
    let package = table.get("package").with_context(|| format!("{} has no package", manifest.display()))?;
    let text = |key: &str| package.get(key).and_then(Value::as_str).map(str::to_owned);
    let authors = package.get("authors").and_then(Value::as_array).into_iter().flatten();
    let folder = manifest.parent().context("a manifest is in a folder")?;
    let terms = Terms {
        license: text("license"),
        license_file: text("license-file").map(|file| folder.join(file)),
        authors: authors.filter_map(Value::as_str).map(str::to_owned).collect(),
        repository: text("repository"),
        folders: vec![folder.to_owned()],
    };
    Ok(((text("name").unwrap_or_default(), text("version").unwrap_or_default()), terms))
}
