//! `[debian]`.

use super::{At, Parsed};
use schemars::JsonSchema;
use scratchkit_debian::{Repository, Word};
use serde::Deserialize;

/// Where `deb` entries get their packages.
#[derive(Deserialize, JsonSchema, Default)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Debian {
    /// The release, which is used with its -updates and -security. Default: "trixie".
    pub(crate) suite: Option<Parsed<Word>>,
    /// Default: ["main"].
    pub(crate) components: Vec<Parsed<Word>>,
    /// "URL" for a mirror, or "URL SUITE COMPONENT" for one suite. Default: your configuration's, or this machine's.
    pub(crate) repositories: Vec<Parsed<Repository>>,
    /// A file with OpenPGP keys to trust beside Debian's.
    pub(crate) keyring: Option<At<String>>,
}
