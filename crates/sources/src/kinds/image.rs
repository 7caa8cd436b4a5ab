//! `image`: the files of another image, in a registry or on disk.

use crate::source::{Download, Inherited, Input, Pinning, Request, Source, SourceTree, Supply};
use crate::{host, pull};
use schemars::JsonSchema;
use scratchkit_analysis::closure::Variables;
use scratchkit_common::{Context, Result, Span, ensure, error};
use scratchkit_definition::{At, Pinned};
use scratchkit_oci::{Image, ImageSet, Reference};
use scratchkit_tree::{Accounts, Tree};
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct OtherImage {
    /// Source: files of another image: a reference, or "oci:" and the path of a layout or an archive.
    image: String,
    /// With `image`: use its configuration wherever `[config]` says nothing.
    inherit_config: Option<At<bool>>,
}

impl Source for OtherImage {
    fn subject(&self) -> String {
        subject(&self.image)
    }

    fn pin(&self, pinning: &mut Pinning<'_>, _: Span) -> Result<Vec<Input>> {
        pin(pinning, &self.image)
    }

    fn supply(&self, request: &Request<'_>) -> Result<Supply> {
        let (image, tree) = read(&self.image, request)?;
        let run = &image.config.config;
        let inherit = |key: &At<bool>| -> Result<Inherited> {
            Ok(Inherited { run: run.clone(), accounts: Accounts::of(&tree)?, span: key.span })
        };
        let inherited = self.inherit_config.as_ref().filter(|key| key.value).map(inherit).transpose()?;
        let (identity, variables) = (Some(image.digest.to_string()), Variables::of(run));
        let source = SourceTree { tree, identity, variables, ..SourceTree::default() };
        let inputs = vec![Pinned::new("manifest", image.digest.clone(), None)];
        Ok(Supply { inputs, inherited, ..Supply::derived(source.into()).or_to("/") })
    }
}

pub(crate) fn subject(text: &str) -> String {
    host::portable(on_disk(text).unwrap_or(text))
}

/// The image that `text` names, and its files.
pub(super) fn read(text: &str, request: &Request<'_>) -> Result<(Image, Tree)> {
    let image = open(text, request)?;
    let tree =
        request.workplace.shared.tree(&image.digest, |spool| image.flatten(spool)).context("cannot read the image")?;
    Ok((image, tree))
}

/// The path and tag of an image on disk. The prefixes are skopeo's, and any of them opens any of the three forms.
pub(crate) fn on_disk(text: &str) -> Option<&str> {
    ["oci:", "oci-archive:", "docker-archive:"].iter().find_map(|prefix| text.strip_prefix(prefix))
}

pub(crate) fn reference(text: &str) -> Result<Reference> {
    let is_path = text.starts_with(['.', '/']) || text.ends_with(".tar");
    ensure!(!is_path, "{text:?} is not an image reference", hint = "for a layout or an archive, write \"oci:{text}\"");
    text.trim_start_matches("docker://").parse()
}

pub(crate) fn pin(pinning: &mut Pinning<'_>, text: &str) -> Result<Vec<Input>> {
    if on_disk(text).is_some() {
        return Ok(Vec::new());
    }
    let (reference, platform, remote) = (reference(text)?, pinning.platform, pinning.remote);
    let blobs = pinning
        .lock
        .pin(platform, format!("image {reference}"), || pull::resolve(remote, &reference, Some(platform)))?;
    Ok(blobs.into_iter().map(|blob| Input::new(blob.clone(), pull::wanted(&reference, &blob))).collect())
}

fn open(text: &str, request: &Request<'_>) -> Result<Image> {
    let (folder, downloads): (_, &[Download]) = (&request.host_path(""), request.downloads);
    let set = match on_disk(text) {
        Some(location) => {
            let found = ImageSet::locate(folder, location);
            let (path, tag) = found
                .with_context(|| error!("{location} does not exist", hint = "it is relative to the definition"))?;
            if path.is_file() {
                request.workplace.own_files.refuse_as_input(&path)?;
            }
            ImageSet::open(&path, tag)?
        }
        None => {
            let top = &downloads.first().context("the lock lists no file for it")?.input.pinned.digest;
            let blobs = downloads.iter().map(|blob| (blob.input.pinned.digest.clone(), blob.content.clone()));
            ImageSet::of_blobs(top, text.to_owned(), blobs)?
        }
    };
    set.select(Some(request.workplace.platform))
}
