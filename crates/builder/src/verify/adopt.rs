//! What a rebuild takes from the image, because it came from the first build's flags and not from the definition.

use crate::open::refuse_absent_platforms;
use crate::options::{Annotation, AnnotationLevel};
use crate::stages::metadata::Metadata;
use crate::stages::on_base::{Boundary, names_base};
use crate::stages::resolve::Variant;
use scratchkit_attest::Claims;
use scratchkit_common::{Context, Result, error};
use scratchkit_oci::{Compression, Image, ImageSet, Platform};
use scratchkit_tree::FIXED_TIME;

/// Those that were `asked` for, or else all of the image's.
pub(super) fn platforms(set: &ImageSet, asked: &[Platform]) -> Result<Vec<Platform>> {
    refuse_absent_platforms(set, asked)?;
    let platform = |image: &Image| {
        let name = image.config.platform_name();
        let unknown = || error!("scratchkit cannot build for {name}", hint = "choose the others with --platform");
        image.config.platform().with_context(unknown)
    };
    if asked.is_empty() { set.images.iter().map(platform).collect() } else { Ok(asked.to_vec()) }
}

pub(super) fn compression(set: &ImageSet, level: Option<u8>) -> Result<Compression> {
    let mut layers = set.images.iter().flat_map(|image| &image.layers);
    let is_zstd = layers.any(|layer| layer.descriptor.media_type().as_ref().ends_with("zstd"));
    Compression::new(if is_zstd { "zstd" } else { "gzip" }, level)
}

/// The time, annotations and labels for one platform, and a line for each that was taken from the image. Without `claims`,
/// one counts as a flag's if the definition does not have it.
pub(super) fn metadata(
    variant: &Variant<'_>,
    set: &ImageSet,
    claims: Option<&Claims>,
) -> Result<(Metadata, Vec<String>)> {
    let old = set
        .images
        .iter()
        .find(|old| old.config.platform() == Some(variant.platform))
        .context("the image lacks a platform")?;
    let time = old.config.created.as_ref().and_then(|text| text.parse::<jiff::Timestamp>().ok());
    let created = time.and_then(|time| u64::try_from(time.as_second()).ok()).unwrap_or(FIXED_TIME);
    let mut taken = Vec::from_iter(time.filter(|_| created != FIXED_TIME).map(|time| format!("the time {time}")));

    let (own, of_index) = (&variant.keys.config.annotations, set.annotations()?);
    let is_flagged =
        |key: &String| claims.map_or(!own.contains_key(key), |claims| claims.annotations_from_flags.contains(key));
    let on_manifest =
        old.annotations.iter().filter(|(key, _)| is_flagged(key)).map(|pair| (pair, AnnotationLevel::Manifest(None)));
    // The provenance has only the annotations of manifests.
    let on_index = of_index
        .iter()
        .filter(|(key, _)| is_flagged(key) || !own.contains_key(*key))
        .map(|pair| (pair, AnnotationLevel::Index));
    let given = Vec::from_iter(
        on_manifest
            .chain(on_index)
            .filter(|((key, _), _)| variant.keys.base.is_none() || !names_base(key))
            .map(|((key, value), level)| Annotation { level, ..Annotation::new(key, value) }),
    );
    taken.extend(given.iter().map(|Annotation { key, value, .. }| format!("the annotation {key}={value}")));

    // A base's labels come with the base.
    let mut labels = Boundary::of(old)?.map_or_else(|| old.config.config.labels.clone(), |it| it.own.run.labels);
    let own = &variant.keys.config.labels;
    labels.retain(|key, _| claims.map_or(!own.contains_key(key), |claims| claims.labels_from_flags.contains(key)));
    taken.extend(labels.iter().map(|(key, value)| format!("the label {key}={value}")));
    Ok((Metadata::new(variant, true, created, &given)?.with_labels(labels)?, taken))
}
