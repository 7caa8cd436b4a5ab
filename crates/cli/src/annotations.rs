//! Annotations that come from the CI job, and not from the definition.

use clap::builder::NonEmptyStringValueParser;
use scratchkit_builder::Annotation;

#[derive(clap::Args)]
pub struct Annotations {
    /// Set an annotation, over the definition's; `index:` or `manifest:` in front sets it only there
    #[arg(long = "annotation", value_name = "KEY=VALUE")]
    pairs: Vec<Annotation>,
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

impl Annotations {
    pub fn list(&self) -> Vec<Annotation> {
        let standard =
            [("source", &self.image_source), ("revision", &self.image_revision), ("version", &self.image_version)];
        let standard = standard.into_iter().filter_map(|(name, value)| {
            Some(Annotation::new(format!("org.opencontainers.image.{name}"), value.clone()?))
        });
        self.pairs.iter().cloned().chain(standard).collect()
    }
}
