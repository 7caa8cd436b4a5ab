//! Names, tags, labels and annotations that come from the CI job, and not from the definition.
//!
//! Each flag takes one value on each line, as `docker/metadata-action` writes them. They are not parsed by clap, which would
//! quote a password in them.

use clap::builder::NonEmptyStringValueParser;
use clap::error::ErrorKind;
use scratchkit_builder::{Annotation, Names};
use scratchkit_common::{Context, Result, ensure, error};
use std::collections::BTreeMap;

#[derive(clap::Args)]
pub struct NameFlags {
    /// Use this name instead of the image's own
    #[arg(long, value_name = "REGISTRY/NAME")]
    name: Option<String>,
    /// Use these tags instead of the image's own: TAG or NAME:TAG, separated by commas or line ends
    #[arg(short, long = "tag", value_name = "TAG")]
    tags: Vec<String>,
}

impl NameFlags {
    pub fn names(&self) -> Names {
        let name = self.name.as_ref().map(|name| or_wrong_usage("--name", name.trim().parse()));
        let mut names = Names { name, ..Names::default() };
        for value in &self.tags {
            or_wrong_usage("--tag", add_tags(&mut names, value));
        }
        names
    }
}

fn add_tags(names: &mut Names, value: &str) -> Result<()> {
    let tags = Vec::from_iter(lines(value).flat_map(|line| line.split(',')).map(str::trim).filter(|it| !it.is_empty()));
    // The definition's own tags, which would stand in, may have `latest`.
    ensure!(!tags.is_empty(), "it is empty", hint = "check the step that was to list the tags");
    tags.into_iter().try_for_each(|tag| names.add(tag))
}

#[derive(clap::Args)]
pub struct MetadataFlags {
    /// Set a label, over the definition's and the base's; one on each line
    #[arg(long = "label", value_name = "KEY=VALUE")]
    labels: Vec<String>,
    /// Set an annotation, over the definition's; `index:` or `manifest:` in front sets it only there
    #[arg(long = "annotation", value_name = "KEY=VALUE")]
    annotations: Vec<String>,
    /// Set the annotation and the label org.opencontainers.image.source
    #[arg(long, value_name = "URL", value_parser = NonEmptyStringValueParser::new())]
    image_source: Option<String>,
    /// Set the annotation and the label org.opencontainers.image.revision
    #[arg(long, value_name = "COMMIT", value_parser = NonEmptyStringValueParser::new())]
    image_revision: Option<String>,
    /// Set the annotation and the label org.opencontainers.image.version
    #[arg(long, value_name = "VERSION", value_parser = NonEmptyStringValueParser::new())]
    image_version: Option<String>,
}

impl MetadataFlags {
    pub fn annotations(&self) -> Vec<Annotation> {
        let stated = self.annotations.iter().flat_map(|value| lines(value));
        let stated = stated.map(|line| or_wrong_usage("--annotation", pair(line).and_then(|_| line.parse())));
        stated.chain(self.standard().map(|(key, value)| Annotation::new(key, value))).collect()
    }

    pub fn labels(&self) -> BTreeMap<String, String> {
        let stated = self.labels.iter().flat_map(|value| lines(value));
        stated.map(|line| or_wrong_usage("--label", pair(line))).chain(self.standard()).collect()
    }

    fn standard(&self) -> impl Iterator<Item = (String, String)> {
        let flags =
            [("source", &self.image_source), ("revision", &self.image_revision), ("version", &self.image_version)];
        flags.into_iter().filter_map(|(name, value)| Some((format!("org.opencontainers.image.{name}"), value.clone()?)))
    }
}

/// Those that are not blank, without their indentation.
fn lines(value: &str) -> impl Iterator<Item = &str> {
    value.trim_start_matches('\u{feff}').split(['\n', '\r']).map(str::trim_start).filter(|line| !line.is_empty())
}

fn pair(line: &str) -> Result<(String, String)> {
    let (key, value) = line.split_once('=').filter(|(key, _)| !key.is_empty()).with_context(|| {
        error!(
            "{line:?} is not KEY=VALUE",
            hint = "each line is one pair; a value of several lines goes in the definition"
        )
    })?;
    Ok((key.to_owned(), value.to_owned()))
}

pub fn or_wrong_usage<T>(flag: &str, result: Result<T>) -> T {
    result.unwrap_or_else(|error| {
        let lines = error.context(format!("invalid value for {flag}")).lines();
        clap::Error::raw(ErrorKind::InvalidValue, lines.join("\n") + "\n").exit()
    })
}
