//! `recipe`: a static tool, built from locked sources by a locked compiler.

mod compile;
mod file;
mod pin;
mod results;

pub use compile::BUCKET;

use crate::host;
use crate::source::{Input, Pinning, Request, Source, Supply};
use schemars::JsonSchema;
use scratchkit_common::{Result, Span};
use scratchkit_definition::{Parsed, Word};
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct RecipeSource {
    /// Source: a static tool, built from source: "git", "ssh", "gpg", a name in the folder `recipes`, or a path.
    recipe: String,
    /// With `deb` or `recipe`: another suite than the usual one.
    suite: Option<Parsed<Word>>,
}

impl Source for RecipeSource {
    fn subject(&self) -> String {
        host::portable(&self.recipe)
    }

    fn pin(&self, pinning: &mut Pinning<'_>, span: Span) -> Result<Vec<Input>> {
        let recipes = file::load(&self.recipe, &pinning.files.host_path(span, ""))?;
        pin::pin(pinning, &recipes, self.suite.as_deref())
    }

    fn supply(&self, request: &Request<'_>) -> Result<Supply> {
        results::supply(&file::load(&self.recipe, &request.host_path(""))?, request)
    }
}
