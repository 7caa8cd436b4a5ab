//! The blobs of an image in a registry, as files to pin and download.

use scratchkit_common::{Context, Result, error};
use scratchkit_definition::Pinned;
use scratchkit_oci::{Descriptor, Digest, Manifest, Platform, Reference};
use scratchkit_remote::{Location, Remote, Wanted};

const INDEX: &str = "index";
const MANIFEST: &str = "manifest";
const LAYER: &str = "layer";

/// Every blob of the image for `platform`, or for all, starting with the one that the reference names.
pub fn resolve(remote: &Remote, reference: &Reference, platform: Option<Platform>) -> Result<Vec<Pinned>> {
    let (digest, bytes) = remote.manifest(reference)?;
    let top = Manifest::parse(&bytes)?;
    let Some(images) = top.images()? else { return blobs_of_image(digest, &bytes) };
    let mut chosen: Vec<&Descriptor> = images.iter().map(|(_, image)| *image).collect();
    if let Some(platform) = platform {
        let found = images.iter().find(|(has, _)| *has == Some(platform)).with_context(|| {
            let others: Vec<String> = images.iter().filter_map(|(has, _)| has.map(|has| has.to_string())).collect();
            error!("{reference} has no image for {platform}", hint = "it has {}", others.join(", "))
        })?;
        chosen = vec![found.1];
    }
    let mut blobs = vec![Pinned::new(INDEX, digest, Some(bytes.len() as u64))];
    for image in chosen {
        let (digest, bytes) = remote.manifest(&reference.with_digest(image.digest().clone()))?;
        blobs.extend(blobs_of_image(digest, &bytes)?);
    }
    Ok(blobs)
}

fn blobs_of_image(digest: Digest, bytes: &[u8]) -> Result<Vec<Pinned>> {
    let manifest = Manifest::parse(bytes)?;
    let (config, layers) = manifest.parts()?;
    let pinned = |name: String, part: &Descriptor| Pinned::new(name, part.digest().clone(), Some(part.size()));
    let layers = layers.iter().zip(1..).map(|(layer, number)| pinned(format!("{LAYER} {number}"), layer));
    let first = [Pinned::new(MANIFEST, digest, Some(bytes.len() as u64)), pinned("config".to_owned(), config)];
    Ok(first.into_iter().chain(layers).collect())
}

pub fn wanted(reference: &Reference, blob: &Pinned) -> Wanted {
    let repository = reference.repository().clone();
    let is_manifest = blob.name == INDEX || blob.name == MANIFEST;
    let from = vec![if is_manifest { Location::Manifest(repository) } else { Location::Blob(repository) }];
    Wanted { name: format!("the {} of {reference}", blob.name), digest: blob.digest.clone(), size: blob.size, from }
}

pub fn is_layer(blob: &Pinned) -> bool {
    blob.name.starts_with(LAYER)
}
