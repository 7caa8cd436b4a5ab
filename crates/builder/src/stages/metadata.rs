//! What an image says of itself that does not come from its files: its time, and what flags have set.

use super::resolve::Variant;
use crate::options::{Annotation, AnnotationLevel};
use scratchkit_common::{Context, Result, ensure, error};
use scratchkit_oci::Repository;
use scratchkit_tree::FIXED_TIME;
use std::collections::{BTreeMap, BTreeSet};

pub(crate) type Annotations = BTreeMap<String, String>;

/// For one platform.
#[derive(Clone, Default)]
pub(crate) struct Metadata {
    /// In seconds since 1970.
    pub(crate) created: u64,
    pub(crate) of_manifest: Annotations,
    pub(crate) of_index: Annotations,
    /// The keys that the caller set, and not the definition.
    pub(crate) from_caller: BTreeSet<String>,
    /// The caller's, which win over all others.
    pub(crate) labels: BTreeMap<String, String>,
    /// The caller's, if it replaces the definition's.
    pub(crate) name: Option<Repository>,
}

impl Metadata {
    pub(crate) fn new(variant: &Variant<'_>, has_index: bool, created: u64, given: &[Annotation]) -> Result<Self> {
        let own = &variant.keys.config.annotations;
        let mut metadata = Self { created, of_manifest: own.clone(), of_index: own.clone(), ..Self::default() };
        for Annotation { key, value, level } in given {
            refuse_login(key, value)?;
            let (on_manifest, on_index) = match level {
                AnnotationLevel::Both => (true, true),
                AnnotationLevel::Index => (!has_index, true),
                AnnotationLevel::Manifest(only) => (only.is_none_or(|only| only == variant.platform), false),
            };
            metadata.of_manifest.extend(on_manifest.then(|| (key.clone(), value.clone())));
            metadata.of_index.extend(on_index.then(|| (key.clone(), value.clone())));
            metadata.from_caller.insert(key.clone());
        }
        Ok(metadata)
    }

    pub(crate) fn with_labels(self, labels: BTreeMap<String, String>) -> Result<Self> {
        labels.iter().try_for_each(|(key, value)| refuse_login(key, value))?;
        Ok(Self { labels, ..self })
    }

    pub(crate) fn created_as_text(&self) -> Result<String> {
        Ok(jiff::Timestamp::from_second(self.created.try_into()?)?.to_string())
    }
}

/// The time that the caller `stated`, or else that of `SOURCE_DATE_EPOCH`, or else the fixed one.
pub(crate) fn creation_time(stated: Option<u64>) -> Result<u64> {
    let text =
        stated.map_or_else(|| std::env::var("SOURCE_DATE_EPOCH").unwrap_or_default(), |seconds| seconds.to_string());
    let seconds = if text.is_empty() { Some(FIXED_TIME) } else { text.trim().parse().ok() };
    let is_time =
        |seconds: &u64| i64::try_from(*seconds).is_ok_and(|seconds| jiff::Timestamp::from_second(seconds).is_ok());
    seconds.filter(is_time).with_context(|| {
        error!(
            "SOURCE_DATE_EPOCH is {text:?}",
            hint = "it takes seconds since 1970, as `git log -1 --format=%ct` prints them"
        )
    })
}

/// The URL that a CI job clones from often has the job's token, as the password or as the user.
fn refuse_login(key: &str, value: &str) -> Result<()> {
    let lower = value.to_ascii_lowercase();
    let rest = lower.strip_prefix("https://").or(lower.strip_prefix("http://"));
    let authority = rest.and_then(|rest| rest.split(['/', '?', '#', ' ']).next()).unwrap_or_default();
    ensure!(!authority.contains('@'), "the URL for {key} holds credentials", hint = "leave out the part up to `@`");
    Ok(())
}
