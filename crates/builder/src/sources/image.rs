//! `image`: the files of another image, in a registry or on disk.

use super::{Input, Pinning};
use crate::pull;
use scratchkit_common::{Context, Result, ensure, error};
use scratchkit_oci::{Image, ImageSet, Platform, Reference};
use std::path::Path;

/// The path and tag of an image on disk. The prefixes are skopeo's, and any of them opens any of the three forms.
pub(super) fn on_disk(text: &str) -> Option<&str> {
    ["oci:", "oci-archive:", "docker-archive:"].iter().find_map(|prefix| text.strip_prefix(prefix))
}

fn reference(text: &str) -> Result<Reference> {
    let is_path = text.starts_with(['.', '/']) || text.ends_with(".tar");
    ensure!(!is_path, "{text:?} is not an image reference", hint = "for a layout or an archive, write \"oci:{text}\"");
    text.trim_start_matches("docker://").parse()
}

pub(super) fn pin(pinning: &mut Pinning<'_>, text: &str) -> Result<Vec<Input>> {
    if on_disk(text).is_some() {
        return Ok(Vec::new());
    }
    let (reference, platform, remote) = (reference(text)?, pinning.platform, pinning.remote);
    let blobs = pinning
        .lock
        .pin(platform, format!("image {reference}"), || pull::resolve(remote, &reference, Some(platform)))?;
    Ok(blobs.into_iter().map(|blob| Input::new(blob.clone(), pull::wanted(&reference, &blob))).collect())
}

/// `folder` is the definition's.
pub(super) fn open(text: &str, folder: &Path, inputs: &[Input], platform: Platform) -> Result<Image> {
    let set = match on_disk(text) {
        Some(location) => {
            let found = ImageSet::locate(folder, location);
            let (path, tag) = found
                .with_context(|| error!("{location} does not exist", hint = "it is relative to the definition"))?;
            ImageSet::open(&path, tag)?
        }
        None => {
            let top = &inputs.first().context("the lock lists no file for it")?.pinned.digest;
            let blobs = inputs.iter().map(|input| (input.pinned.digest.clone(), input.content().clone()));
            ImageSet::of_blobs(top, text.to_owned(), blobs)?
        }
    };
    set.select(Some(platform))
}
