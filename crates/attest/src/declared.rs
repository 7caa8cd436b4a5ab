//! What a definition says of its image that the image itself does not show.

use crate::provenance;
use crate::record::{Record, Role};
use scratchkit_common::{Context, Result};
use scratchkit_tree::{Content, Provider};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// For one platform. It travels in a layout's record, and through a registry in the provenance.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Declared {
    /// Empty if the definition lists none.
    pub platforms: Vec<String>,
    pub tag_suffix: String,
    /// The versions of each entry's `package`, by its name.
    pub packages: BTreeMap<String, BTreeSet<String>>,
}

impl Declared {
    pub fn in_record(record: &Record) -> Self {
        let mut packages: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        let stated =
            record.sources.iter().filter(|source| source.role != Role::Builder && source.provider != Provider::Base);
        for package in stated.filter_map(|source| source.package.as_ref()) {
            packages.entry(package.name.clone()).or_default().extend(package.version.clone());
        }
        Self {
            platforms: record.platforms.clone().unwrap_or_default(),
            tag_suffix: record.tag_suffix.clone(),
            packages,
        }
    }

    /// `statements` are those that are attached to one platform's manifest.
    pub fn in_statements(statements: &[Content]) -> Result<Option<Self>> {
        let Some(statement) = provenance::last_of_ours(statements)? else { return Ok(None) };
        let by_platform = statement["predicate"]["buildDefinition"]["internalParameters"]["declared"].as_object();
        let only = by_platform.and_then(|all| all.values().next());
        only.map(Self::deserialize).transpose().context("its provenance is damaged")
    }
}
