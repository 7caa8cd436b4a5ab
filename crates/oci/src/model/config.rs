//! The image configuration. oci-spec's own type has no health check, and refuses some configs that Docker writes.

use crate::Platform;
use serde::{Deserialize, Deserializer, Serialize};
use std::collections::BTreeMap;

/// What a layer's history entry starts with; the layer's name follows.
const CREATED_BY: &str = "scratchkit layer ";

/// What another builder wrote and we do not interpret. An image on such a base keeps it.
pub type OtherFields = BTreeMap<String, serde_json::Value>;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ImageConfig {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub created: Option<String>,
    pub os: String,
    pub architecture: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
    #[serde(deserialize_with = "or_default")]
    pub config: RunConfig,
    pub(crate) rootfs: RootFs,
    #[serde(deserialize_with = "or_default")]
    pub history: Vec<History>,
    #[serde(flatten)]
    pub other: OtherFields,
}

impl ImageConfig {
    pub fn platform(&self) -> Option<Platform> {
        Platform::described(&self.os, &self.architecture, self.variant.as_deref())
    }

    /// As in `linux/arm/v7`, also for a platform that we cannot build for.
    pub fn platform_name(&self) -> String {
        let variant = self.variant.iter().filter(|variant| !variant.is_empty());
        [&self.os, &self.architecture].into_iter().chain(variant).cloned().collect::<Vec<_>>().join("/")
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct RootFs {
    #[serde(rename = "type")]
    pub(crate) kind: String,
    #[serde(deserialize_with = "or_default")]
    pub(crate) diff_ids: Vec<crate::Digest>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct History {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub created: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub created_by: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub empty_layer: bool,
    #[serde(flatten)]
    pub other: OtherFields,
}

impl History {
    /// The entry for one of our layers. Some registries reject a config without history.
    pub fn of_layer(name: &str, created: Option<String>) -> Self {
        Self { created, created_by: format!("{CREATED_BY}{name}"), ..Self::default() }
    }

    /// `None` unless it is the entry for one of our layers.
    pub fn layer_name(&self) -> Option<&str> {
        self.created_by.strip_prefix(CREATED_BY).filter(|_| !self.empty_layer)
    }
}

/// How a container of the image is started. Ports and volumes are sets, which JSON spells as maps to `{}`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct RunConfig {
    #[serde(skip_serializing_if = "String::is_empty", deserialize_with = "or_default")]
    pub user: String,
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "or_default")]
    pub env: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "or_default")]
    pub entrypoint: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "or_default")]
    pub cmd: Vec<String>,
    #[serde(skip_serializing_if = "String::is_empty", deserialize_with = "or_default")]
    pub working_dir: String,
    #[serde(skip_serializing_if = "BTreeMap::is_empty", deserialize_with = "or_default")]
    pub exposed_ports: BTreeMap<String, serde_json::Value>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty", deserialize_with = "or_default")]
    pub volumes: BTreeMap<String, serde_json::Value>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty", deserialize_with = "or_default")]
    pub labels: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop_signal: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub healthcheck: Option<Healthcheck>,
    #[serde(flatten)]
    pub other: OtherFields,
}

impl RunConfig {
    /// What an engine executes for the health check.
    pub fn health_command(&self) -> Option<Vec<String>> {
        match self.healthcheck.as_ref()?.test.split_first()? {
            (form, words) if form == "CMD" => Some(words.to_vec()),
            (form, script) if form == "CMD-SHELL" => Some([&["/bin/sh".to_owned(), "-c".to_owned()], script].concat()),
            _ => None,
        }
    }
}

/// What Docker and containerd search when an image sets no PATH.
pub const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

impl RunConfig {
    /// The value of a variable. Runtimes let the last of several win.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.env.iter().rev().find_map(|entry| entry.strip_prefix(name)?.strip_prefix('='))
    }
}

/// Docker's extension. Durations are in nanoseconds.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Healthcheck {
    #[serde(deserialize_with = "or_default")]
    pub test: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interval: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_period: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retries: Option<u32>,
    #[serde(flatten)]
    pub other: OtherFields,
}

/// Go writes `null` for an empty list or map.
fn or_default<'de, D: Deserializer<'de>, T: Default + Deserialize<'de>>(from: D) -> Result<T, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}
