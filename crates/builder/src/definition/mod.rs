//! `image.toml`: reading it, with the files that it extends, and pointing at its lines.

mod debian_section;
mod files;
mod located;
mod merge;
mod model;
mod package;
mod problem;

mod tests_section;
mod values;
mod vars;

pub(crate) use files::Files;
pub(crate) use located::{At, Parsed, Span};
pub(crate) use model::*;
pub(crate) use package::Line;
pub(crate) use problem::{Locate, Problem};
pub(crate) use tests_section::{FileEntry, TestEntry, Texts};
pub(crate) use values::*;

use crate::audit::Policy;
use scratchkit_common::Result;
use scratchkit_oci::Platform;
use serde::Deserialize;
use std::collections::BTreeMap;
use toml::de::DeTable;

impl Files {
    /// The definition as it reads for one platform.
    pub(crate) fn definition(&self, overrides: &BTreeMap<String, String>, platform: Platform) -> Result<Definition> {
        interpret(self.merged()?, overrides, platform)
    }

    /// Only the `[policy]`, so that variables which other sections use need no value.
    pub(crate) fn policy(&self, platform: Platform) -> Result<Policy> {
        let mut table = self.merged()?;
        for section in ["name", "tags", "platforms", "config", "system", "runtime", "launch", "debian", "add", "test"] {
            table.remove(section);
        }
        Ok(interpret(table, &BTreeMap::new(), platform)?.policy)
    }
}

fn interpret(mut table: DeTable<'_>, overrides: &BTreeMap<String, String>, platform: Platform) -> Result<Definition> {
    vars::substitute(&mut table, overrides, platform)?;
    let deserializer = toml::de::Deserializer::from(toml::Spanned::new(0..0, table));
    Ok(Definition::deserialize(deserializer).map_err(|error| problem::from_toml(&error, 0))?)
}

/// A JSON Schema of the definition, for editors.
pub fn schema() -> serde_json::Value {
    let settings = schemars::generate::SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<Definition>().to_value()
}
