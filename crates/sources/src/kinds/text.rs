//! `text`: a file that is written in the definition.

use crate::source::{Request, Source, Supplied, Supply};
use schemars::JsonSchema;
use scratchkit_common::Result;
use scratchkit_tree::Content;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Text {
    /// Source: a file with this text.
    text: String,
}

impl Source for Text {
    fn subject(&self) -> String {
        String::new()
    }

    fn supply(&self, _: &Request<'_>) -> Result<Supply> {
        Ok(Supply::local(Supplied::File {
            name: None,
            content: Content::memory(self.text.clone().into_bytes()),
            mode: 0o644,
        }))
    }
}
