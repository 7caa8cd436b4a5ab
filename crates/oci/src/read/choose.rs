//! Finds the entry of a layout's index that `DIR` or `DIR:TAG` means.

use crate::layout::{IMAGE_NAME, REF_NAME, full_name_of, subject_of_tag};
use oci_spec::image::Descriptor;
use scratchkit_common::{Result, bail, ensure};
use std::collections::HashSet;

/// A layout may have many thousands of tags.
const SHOWN: usize = 20;
/// Under this key, `cosign save` says what each entry is.
const COSIGN_KIND: &str = "kind";

pub(super) fn choose<'a>(entries: &'a [Descriptor], tag: Option<&str>) -> Result<&'a Descriptor> {
    ensure!(!entries.is_empty(), "it holds no image");
    let images = narrowed(Vec::from_iter(entries), |entry| !is_referrer(entry));
    let Some(tag) = tag else {
        // oras also lists each platform's manifest, and an image stays listed when it has lost its tag.
        let named = narrowed(images, |entry| name(entry).is_some());
        ensure!(is_one_image(&named), "it holds several images", hint = "add `:TAG` with one of {}", names(&named));
        return Ok(named[0]);
    };
    let has_ending = |entry| annotation(entry, REF_NAME).and_then(|name| name.rsplit_once(':')).unzip().1 == Some(tag);
    let exact = (entries.iter().find(|entry| annotation(entry, REF_NAME) == Some(tag)))
        .or_else(|| entries.iter().find(|entry| full_name(entry).as_deref() == Some(tag)))
        .or_else(|| entries.iter().find(|entry| annotation(entry, IMAGE_NAME) == Some(tag)))
        .or_else(|| entries.iter().find(|entry| entry.digest().as_ref() == tag));
    let found = exact.map_or_else(|| entries.iter().filter(|entry| has_ending(*entry)).collect(), |entry| vec![entry]);
    if found.is_empty() {
        bail!("it has no tag {tag:?}", hint = "its tags are {}", names(&images));
    }
    ensure!(is_one_image(&found), "several images in it have the tag {tag:?}", hint = "name one of {}", names(&found));
    Ok(found[0])
}

/// For each image that has a name, the first of its names.
pub(super) fn one_name_of_each(entries: &[Descriptor]) -> Vec<String> {
    let mut seen = HashSet::new();
    let named = entries.iter().filter(|entry| !is_referrer(entry)).filter_map(|entry| Some((entry, name(entry)?)));
    named.filter(|(entry, _)| seen.insert(entry.digest())).map(|(_, name)| name).collect()
}

/// `NAME:TAG`, or else the tag alone.
pub(super) fn name(entry: &Descriptor) -> Option<String> {
    full_name(entry).or_else(|| annotation(entry, REF_NAME).map(str::to_owned))
}

fn full_name(entry: &Descriptor) -> Option<String> {
    let (ref_name, image_name) = (annotation(entry, REF_NAME), annotation(entry, IMAGE_NAME));
    full_name_of(ref_name.filter(|name| image_name.is_none() || !name.contains([':', '/'])), image_name)
}

fn annotation<'a>(entry: &'a Descriptor, key: &str) -> Option<&'a str> {
    entry.annotations().as_ref()?.get(key).map(String::as_str)
}

fn is_referrer(entry: &Descriptor) -> bool {
    let is_artifact = entry.artifact_type().as_ref().is_some_and(|kind| !kind.as_ref().contains(".image."));
    is_artifact
        || annotation(entry, REF_NAME).and_then(subject_of_tag).is_some()
        || annotation(entry, COSIGN_KIND).is_some_and(|kind| kind.ends_with("/sigs") || kind.ends_with("/atts"))
}

/// Those that are preferred, or all if none is.
fn narrowed(mut entries: Vec<&Descriptor>, is_preferred: impl Fn(&Descriptor) -> bool) -> Vec<&Descriptor> {
    if entries.iter().any(|entry| is_preferred(entry)) {
        entries.retain(|entry| is_preferred(entry));
    }
    entries
}

fn is_one_image(entries: &[&Descriptor]) -> bool {
    entries.iter().all(|entry| entry.digest() == entries[0].digest())
}

fn names(entries: &[&Descriptor]) -> String {
    let shown = entries
        .iter()
        .take(SHOWN)
        .map(|entry| annotation(entry, REF_NAME).or(annotation(entry, IMAGE_NAME)).unwrap_or(entry.digest().as_ref()));
    let more = if entries.len() > SHOWN { format!(" and {} more", entries.len() - SHOWN) } else { String::new() };
    Vec::from_iter(shown).join(", ") + &more
}
