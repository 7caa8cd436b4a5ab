//! The image that is being verified.

use crate::open::{Need, find_image, open_image};
use scratchkit_attest::{Claims, Documents, PROVENANCE_MEDIA_TYPE};
use scratchkit_common::{Observer, Result, ensure};
use scratchkit_oci::{Image, ImageSet, Platform, Reference};
use scratchkit_remote::{ImageLocation, Options, Remote};

pub(super) struct Subject {
    /// From a registry, it has no layers: they are downloaded only to explain a mismatch.
    pub(super) set: ImageSet,
    /// By digest, since a tag can move meanwhile.
    reference: Option<Reference>,
}

impl Subject {
    pub(super) fn open(location: &str, offline: bool, observer: &dyn Observer) -> Result<Self> {
        match find_image(location)? {
            ImageLocation::Local(set) => check_blobs(&set).map(|()| Self { set, reference: None }),
            ImageLocation::Registry(reference) => {
                ensure!(!offline, "--offline forbids asking for {reference}", hint = "verify a layout or an archive");
                let set = open_image(location, Need::Configs, observer)?;
                Ok(Self { reference: Some(reference.with_digest(set.digest.clone())), set })
            }
        }
    }

    /// What the image's builder said of it.
    pub(super) fn claims(&self, platforms: &[Platform]) -> Result<Option<Claims>> {
        match &self.reference {
            None => Documents::of(&self.set)?.map(|documents| documents.claims(platforms)).transpose(),
            Some(reference) => {
                let remote = Remote::new(Options { offline: false, vendor: Vec::new() })?;
                let about = |digest| {
                    Claims::in_statements(&remote.attached(reference, digest, PROVENANCE_MEDIA_TYPE)?, platforms)
                };
                if let Some(claims) = about(&self.set.digest)? {
                    return Ok(Some(claims));
                }
                // An index that was merged from a registry has no provenance, but its manifests have.
                let is_below = |image: &&Image| image.digest != self.set.digest && is_among(image, platforms);
                let each = self.set.images.iter().filter(is_below).map(|image| about(&image.digest));
                Ok(each.collect::<Result<Option<Vec<_>>>>()?.and_then(|each| each.into_iter().reduce(Claims::and)))
            }
        }
    }

    /// With some of its platforms left out, there is no index to compare.
    pub(super) fn matches(&self, rebuilt: &ImageSet, platforms: &[Platform]) -> bool {
        let (chosen, others): (Vec<_>, Vec<_>) = self.set.images.iter().partition(|image| is_among(image, platforms));
        let is_rebuilt = |image: &Image| rebuilt.images.iter().any(|ours| ours.digest == image.digest);
        if others.is_empty() { self.set.digest == rebuilt.digest } else { chosen.into_iter().all(is_rebuilt) }
    }

    pub(super) fn with_layers(self, platforms: &[Platform], observer: &dyn Observer) -> Result<ImageSet> {
        let download = |reference: Reference| open_image(&reference.to_string(), Need::Everything, observer);
        let mut set = self.reference.map_or(Ok(self.set), download)?;
        set.images.retain(|image| is_among(image, platforms));
        Ok(set)
    }
}

fn is_among(image: &Image, platforms: &[Platform]) -> bool {
    image.config.platform().is_some_and(|platform| platforms.contains(&platform))
}

/// A registry's clients check each blob as they pull it. Files on disk have had no such check.
fn check_blobs(set: &ImageSet) -> Result<()> {
    for blob in set.graph()?.blobs.values() {
        let (digest, actual) = (&blob.digest, blob.content.as_ref().map(|content| content.digest()).transpose()?);
        let state = if actual.is_some() { "damaged" } else { "missing" };
        ensure!(actual.as_ref() == Some(digest), "the blob {digest} is {state}", hint = "fetch the image again");
    }
    Ok(())
}
