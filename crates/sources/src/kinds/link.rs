//! `link`: a symlink.

use crate::source::{Request, Source, Supplied, Supply};
use schemars::JsonSchema;
use scratchkit_common::Result;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Link {
    /// Source: a symlink to this target.
    link: String,
}

impl Source for Link {
    fn subject(&self) -> String {
        String::new()
    }

    fn supply(&self, _: &Request<'_>) -> Result<Supply> {
        Ok(Supply::local(Supplied::Link { target: self.link.clone() }))
    }
}
