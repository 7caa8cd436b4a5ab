//! What a rebuild takes from the image, because it came from the first build's flags and not from the definition.

use scratchkit_builder::{Claims, Observer, Plan};
use scratchkit_common::{Context, Result, bail, error};
use scratchkit_oci::{Compression, Image, ImageSet, Platform};
use std::collections::BTreeSet;

/// Those that were `asked` for, or else all of the image's.
pub(super) fn platforms(set: &ImageSet, asked: &[Platform]) -> Result<Vec<Platform>> {
    let has = |platform: &&Platform| set.images.iter().any(|image| image.config.platform() == Some(**platform));
    if let Some(absent) = asked.iter().find(|platform| !has(platform)) {
        let present: Vec<String> = set.images.iter().map(|image| image.config.platform_name()).collect();
        bail!("there is no image for {absent}", hint = "it has {}", present.join(", "));
    }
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

/// Without `claims`, an annotation counts as a flag's if the definition does not have it.
pub(super) fn settings(plan: &mut Plan, set: &ImageSet, claims: Option<&Claims>, observer: &dyn Observer) {
    let mut taken = BTreeSet::new();
    for new in &mut plan.images {
        let Some(old) = set.images.iter().find(|old| old.config.platform() == Some(new.platform)) else { continue };
        if let Some(created) = old.config.created.as_ref().filter(|created| **created != new.created) {
            new.created = created.clone();
            taken.insert(format!("the time {created}"));
        }
        for (key, value) in &old.annotations {
            if claims.map_or(!new.annotations.contains_key(key), |claims| claims.flagged.contains(key)) {
                new.annotations.insert(key.clone(), value.clone());
                taken.insert(format!("the annotation {key}={value}"));
            }
        }
    }
    taken.iter().for_each(|what| observer.note(&format!("taken from the image, and so not verified: {what}")));
}
