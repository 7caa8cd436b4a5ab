//! What an application has set itself, as opposed to what it has from its base.

use scratchkit_attest::Package;
use scratchkit_oci::RunConfig;
use scratchkit_sources::base::Additions;
use serde::{Deserialize, Serialize};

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
    pub(crate) init: Option<bool>,
    /// The words that `[launch]` puts in front of the entrypoint.
    pub(crate) launcher: Vec<String>,
    pub(crate) launcher_expands: bool,
    /// The user that the launcher becomes.
    pub(crate) worker: Option<String>,
    /// Libraries that are loaded by name.
    pub(crate) dlopen: Vec<String>,
    pub(crate) additions: Additions,
    pub(crate) packages: Vec<Declared>,
}

/// An entry's `package`, which the SBOM cannot learn from the image's files.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Declared {
    pub(crate) package: Package,
    /// The entry's first file.
    pub(crate) file: String,
}
