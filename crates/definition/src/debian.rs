//! `[debian]`.

use crate::debian_names::{DebianRepository, Word};
use crate::located::{At, Parsed};
use schemars::JsonSchema;
use serde::Deserialize;

/// Where `deb` entries get their packages.
#[derive(Deserialize, JsonSchema, Default)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub struct Debian {
    /// The release, which is used with its -updates and -security. Default: "trixie".
    pub suite: Option<Parsed<Word>>,
    /// Default: ["main"].
    pub components: Vec<Parsed<Word>>,
    /// "URL" for a mirror, "URL SUITE COMPONENT" for one suite, or "URL ./" for a flat repository. Default: your configuration's, or this machine's.
    pub repositories: Vec<Parsed<DebianRepository>>,
    /// A file with OpenPGP keys to trust beside Debian's.
    pub keyring: Option<At<String>>,
    /// Require the release's security updates. `false` accepts a mirror that lacks them. Default: true.
    pub security: Option<bool>,
    /// Refuse lists that are past their Valid-Until. Default: only over plain HTTP, and not from a snapshot.
    pub check_valid_until: Option<bool>,
}
