//! What an application has set itself, as opposed to what it has from its base.

use scratchkit_attest::DeclaredPackage;
use scratchkit_definition::Removed;
use scratchkit_oci::RunConfig;
use scratchkit_sources::base::Additions;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// A rebase refuses an image that has a field which it does not know.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Own {
    /// Without the command and the variables. The user is as the definition spells it.
    pub(crate) run: RunConfig,
    /// An empty one clears the base's.
    pub(crate) entrypoint: Option<Vec<String>>,
    pub(crate) cmd: Option<Vec<String>>,
    /// In their order, and not expanded, so that `$PATH` follows the base.
    pub(crate) env: Vec<(String, String)>,
    /// What it does not take from the base's config.
    pub(crate) removed: Removed,
    /// The folders of the volumes that it has taken away from its parents.
    pub(crate) former_volumes: Vec<String>,
    pub(crate) init: Option<bool>,
    /// The words that `[launch]` puts in front of the entrypoint.
    pub(crate) launcher: Vec<String>,
    pub(crate) launcher_expands: bool,
    /// The user that the launcher becomes.
    pub(crate) worker: Option<String>,
    /// Libraries that are loaded by name.
    pub(crate) dlopen: Vec<String>,
    pub(crate) additions: Additions,
    /// These two are read as [`Notes`](scratchkit_attest::Notes) too.
    pub(crate) tag_suffix: String,
    pub(crate) packages: Vec<DeclaredPackage>,
    /// Those that `deb` names. The ones that the base had are in none of the application's layers.
    pub(crate) named_packages: BTreeSet<String>,
}
