//! Annotations that come from the CI job, and not from the definition.

use clap::builder::NonEmptyStringValueParser;
use scratchkit_builder::Plan;
use scratchkit_common::{Context, Result, ensure};

#[derive(clap::Args)]
pub struct Annotations {
    /// Set an annotation, over the definition's
    #[arg(long = "annotation", value_name = "KEY=VALUE", value_parser = key_and_value)]
    pairs: Vec<(String, String)>,
    /// Set the annotation org.opencontainers.image.source
    #[arg(long, value_name = "URL", value_parser = NonEmptyStringValueParser::new())]
    image_source: Option<String>,
    /// Set the annotation org.opencontainers.image.revision
    #[arg(long, value_name = "COMMIT", value_parser = NonEmptyStringValueParser::new())]
    image_revision: Option<String>,
    /// Set the annotation org.opencontainers.image.version
    #[arg(long, value_name = "VERSION", value_parser = NonEmptyStringValueParser::new())]
    image_version: Option<String>,
}

fn key_and_value(text: &str) -> Result<(String, String)> {
    let (key, value) = text.split_once('=').filter(|(key, _)| !key.is_empty()).context("write it as KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}

impl Annotations {
    pub fn apply(&self, plan: &mut Plan) -> Result<()> {
        let standard =
            [("source", &self.image_source), ("revision", &self.image_revision), ("version", &self.image_version)];
        let standard = standard
            .into_iter()
            .filter_map(|(name, value)| Some((format!("org.opencontainers.image.{name}"), value.clone()?)));
        for (key, value) in self.pairs.iter().cloned().chain(standard) {
            ensure!(!has_login(&value), "the URL for {key} holds credentials", hint = "leave out the part up to `@`");
            for (image, record) in plan.images.iter_mut().zip(&mut plan.records) {
                record.flagged.insert(key.clone());
                image.annotations.insert(key.clone(), value.clone());
            }
        }
        Ok(())
    }
}

/// The URL that a CI job clones from often has the job's token, as the password or as the user.
fn has_login(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let rest = lower.strip_prefix("https://").or(lower.strip_prefix("http://"));
    rest.and_then(|rest| rest.split(['/', '?', '#', ' ']).next()).is_some_and(|authority| authority.contains('@'))
}
