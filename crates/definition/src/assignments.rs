//! `env` as a sequence. A value may build on the one before it, which merging the files would lose.

use crate::removal;
use crate::vars::Substitution;
use scratchkit_common::{Context, Result, Span};
use toml::de::DeTable;

/// One key of `env`, in one file.
pub struct Assignment {
    pub name: String,
    /// With `{{name}}` replaced. A failure matters only if something uses the value.
    pub value: Result<String>,
    pub span: Span,
}

/// Parents come first. What is not a string is left to the reader of the merged table, which refuses it.
pub(crate) fn of(files: &[DeTable<'_>], substitution: &mut Substitution<'_>) -> Vec<Assignment> {
    let mut all = Vec::new();
    for table in files {
        if removal::clears_env(table) {
            all.clear();
        }
        let env = table.get("config").and_then(|config| config.get_ref().get("env")?.get_ref().as_table());
        let mut pairs = Vec::from_iter(env.into_iter().flatten());
        pairs.sort_by_key(|(_, value)| value.span().start);
        for (name, value) in pairs {
            let (Some(text), span) = (value.get_ref().as_str(), Span::from(value.span())) else { continue };
            all.push(Assignment { name: name.to_string(), value: substitution.apply(text).at(span), span });
        }
    }
    all
}
