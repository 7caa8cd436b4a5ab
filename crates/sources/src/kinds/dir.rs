//! `dir`: an empty folder.

use crate::source::{Request, Source, Supplied, Supply};
use schemars::JsonSchema;
use scratchkit_common::Result;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Dir {
    /// Source: an empty folder.
    #[serde(rename = "dir")]
    _dir: bool,
}

impl Source for Dir {
    fn subject(&self) -> String {
        String::new()
    }

    fn supply(&self, _: &Request<'_>) -> Result<Supply> {
        Ok(Supply::local(Supplied::EmptyFolder))
    }
}
