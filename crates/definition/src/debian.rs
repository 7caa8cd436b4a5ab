//! `[debian]`.

use crate::debian_names::{DebianRepository, Word};
use crate::located::{At, Parsed};
use schemars::JsonSchema;
use serde::Deserialize;

/// Where `deb` entries get their packages.
#[derive(Deserialize, JsonSchema, Default)]
#[serde(deny_unknown_fields, default)]
pub struct Debian {
    /// The release, which is used with its -updates and -security. Default: "trixie".
    pub suite: Option<Parsed<Word>>,
    /// Default: ["main"].
    pub components: Vec<Parsed<Word>>,
    /// "URL" for a mirror, or "URL SUITE COMPONENT" for one suite. Default: your configuration's, or this machine's.
    pub repositories: Vec<Parsed<DebianRepository>>,
    /// A file with OpenPGP keys to trust beside Debian's.
    pub keyring: Option<At<String>>,
}
