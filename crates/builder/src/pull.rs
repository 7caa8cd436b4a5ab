//! Images in registries, and opening an IMAGE wherever it is.

use crate::lock::Pinned;
use crate::project::Observer;
use scratchkit_common::{Context, Result, bail};
use scratchkit_oci::{Descriptor, Digest, ImageSet, Manifest, Platform, Reference};
use scratchkit_remote::{Location, Options, Remote, Source, Wanted};
use scratchkit_tree::Content;
use std::path::Path;

const INDEX: &str = "index";
const MANIFEST: &str = "manifest";
const LAYER: &str = "layer";

/// Every blob of the image for `platform`, or for all, starting with the one that the reference names.
pub(crate) fn resolve(remote: &Remote, reference: &Reference, platform: Option<Platform>) -> Result<Vec<Pinned>> {
    let (digest, bytes) = remote.manifest(reference)?;
    let top = Manifest::parse(&bytes)?;
    let Some(images) = top.images()? else { return blobs_of_image(digest, &bytes) };
    let mut chosen: Vec<&Descriptor> = images.iter().map(|(_, image)| *image).collect();
    if let Some(platform) = platform {
        let found = images.iter().find(|(has, _)| *has == Some(platform)).with_context(|| {
            let others: Vec<String> = images.iter().filter_map(|(has, _)| has.map(|has| has.to_string())).collect();
            format!("{reference} has no image for {platform}\nhint: it has {}", others.join(", "))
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

pub(crate) fn wanted(reference: &Reference, blob: &Pinned) -> Wanted {
    let repository = reference.repository().clone();
    let is_manifest = blob.name == INDEX || blob.name == MANIFEST;
    let from = vec![if is_manifest { Location::Manifest(repository) } else { Location::Blob(repository) }];
    Wanted { name: format!("the {} of {reference}", blob.name), digest: blob.digest.clone(), size: blob.size, from }
}

/// How much of an image in a registry is needed.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Configs,
    /// Without a platform: the only one, or this machine's.
    Files(Option<Platform>),
    Everything,
}

/// Tells a layout (`DIR` or `DIR:TAG`) or an archive from a reference that names its registry.
pub fn find_image(location: &str) -> Result<Source> {
    let local = location.strip_prefix("oci:").unwrap_or(location);
    if let Some((path, tag)) = ImageSet::locate(Path::new(""), local) {
        return ImageSet::open(&path, tag).map(Source::Local);
    }
    // A mistyped folder must not become a request to Docker Hub.
    let is_host = |first: &str| !first.starts_with('.') && (first.contains(['.', ':']) || first == "localhost");
    if local != location || !location.split_once('/').is_some_and(|(first, _)| is_host(first)) {
        bail!(
            "{local} does not exist",
            hint = "an image is a layout (DIR or DIR:TAG), an archive, \
             or a reference with its registry, such as docker.io/library/debian:12"
        );
    }
    location.parse().map(Source::Registry)
}

/// Opens an image wherever it is, and downloads what is needed of one in a registry.
pub fn open_image(location: &str, need: Need, observer: &dyn Observer) -> Result<ImageSet> {
    let reference = match find_image(location)? {
        Source::Local(set) => return Ok(set),
        Source::Registry(reference) => reference,
    };
    let remote = Remote::new(Options { offline: false, vendor: Vec::new() })?;
    let platform = match need {
        Need::Files(platform) => Some(platform.map_or_else(Platform::of_this_machine, Ok)?),
        Need::Configs | Need::Everything => None,
    };
    let mut blobs = resolve(&remote, &reference, platform)?;
    blobs.retain(|blob| need != Need::Configs || !blob.name.starts_with(LAYER));
    let wanted: Vec<Wanted> = blobs.iter().map(|blob| wanted(&reference, blob)).collect();
    let mut contents = Vec::new();
    for (blob, path) in blobs.iter().zip(remote.fetch(&wanted, &|bytes| observer.downloaded(bytes))?) {
        let metadata = path.metadata()?;
        contents.push((blob.digest.clone(), Content::host(path, &metadata)));
    }
    ImageSet::of_blobs(&blobs[0].digest, reference.to_string(), contents)
}
