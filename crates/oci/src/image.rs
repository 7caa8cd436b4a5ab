//! Opens an image in a layout or an archive, ours or not.

use crate::layout::{IMAGE_NAME, REF_NAME};
use crate::origins::{self, Origins};
use crate::store::Store;
use crate::{ImageConfig, Platform};
use anyhow::{Context, Result, bail, ensure};
use oci_spec::image::{Descriptor, Digest};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

/// What a tag points to: an image for each of one or more platforms.
pub struct ImageSet {
    pub digest: Digest,
    pub names: Vec<String>,
    pub images: Vec<Image>,
}

pub struct Image {
    /// The manifest's digest.
    pub digest: Digest,
    pub annotations: BTreeMap<String, String>,
    pub config: ImageConfig,
    pub layers: Vec<Layer>,
    pub(crate) store: Arc<Store>,
}

pub struct Layer {
    pub descriptor: Descriptor,
    pub created_by: String,
}

/// An index or a manifest. Docker's media types have the same shapes as OCI's.
#[derive(Deserialize)]
struct Document {
    manifests: Option<Vec<Descriptor>>,
    config: Option<Descriptor>,
    layers: Option<Vec<Descriptor>>,
    annotations: Option<BTreeMap<String, String>>,
}

impl ImageSet {
    /// Opens `DIR`, `DIR:TAG`, `FILE` or `FILE:TAG`.
    pub fn open(location: &str) -> Result<Self> {
        let splits = location.rmatch_indices(':').map(|(at, _)| (&location[..at], Some(&location[at + 1..])));
        let Some((path, tag)) = [(location, None)].into_iter().chain(splits).find(|(path, _)| Path::new(path).exists())
        else {
            bail!("{location} does not exist\nhint: an image is a layout folder (DIR or DIR:TAG) or an archive");
        };
        Self::open_tag(Path::new(path), tag).with_context(|| format!("cannot open {path}"))
    }

    fn open_tag(path: &Path, tag: Option<&str>) -> Result<Self> {
        let store = Arc::new(Store::open(path)?);
        let index: Document = store
            .json_file("index.json")?
            .context("it has no index.json\nhint: give the folder that `scratchkit build --out` wrote")?;
        let entries = index.manifests.unwrap_or_default();
        let digest = choose(&entries, tag)?.digest().clone();
        let same = entries.iter().filter(|entry| *entry.digest() == digest);
        let names = same.filter_map(|entry| annotation(entry, IMAGE_NAME).or(annotation(entry, REF_NAME)));
        let names = names.map(str::to_owned).collect();

        let top: Document = store.document(&digest)?;
        let images = match &top.manifests {
            None => vec![Image::new(&store, &digest, top)?],
            Some(children) => {
                // Attestations are listed as the platform unknown/unknown, and a partial copy lacks some platforms.
                let usable = children.iter().filter(|child| {
                    child.platform().as_ref().is_none_or(|platform| platform.os().to_string() != "unknown")
                        && store.blob(child.digest()).is_ok()
                });
                usable
                    .map(|child| Image::new(&store, child.digest(), store.document(child.digest())?))
                    .collect::<Result<_>>()?
            }
        };
        ensure!(!images.is_empty(), "it holds none of the images that its index lists");
        Ok(Self { digest, names, images })
    }

    /// The image for `platform`; without one, the only image, or else this machine's.
    pub fn select(mut self, platform: Option<Platform>) -> Result<Image> {
        let wanted = match platform {
            None if self.images.len() == 1 => return Ok(self.images.remove(0)),
            None => Platform::of_this_machine()?,
            Some(platform) => platform,
        };
        let present: Vec<String> = self.images.iter().map(|image| image.config.platform_name()).collect();
        let found = self.images.into_iter().find(|image| image.config.platform() == Some(wanted));
        found.with_context(|| format!("there is no image for {wanted}\nhint: it has {}", present.join(", ")))
    }
}

fn annotation<'a>(entry: &'a Descriptor, key: &str) -> Option<&'a str> {
    entry.annotations().as_ref()?.get(key).map(String::as_str)
}

fn choose<'a>(entries: &'a [Descriptor], tag: Option<&str>) -> Result<&'a Descriptor> {
    let tagged = |tag: &str| {
        let is_tag = |name: &str| name == tag || name.rsplit_once(':').is_some_and(|(_, end)| end == tag);
        entries.iter().find(|entry| annotation(entry, REF_NAME).is_some_and(is_tag))
    };
    let first = entries.first().context("it holds no image")?;
    let tags = || entries.iter().filter_map(|entry| annotation(entry, REF_NAME)).collect::<Vec<_>>().join(", ");
    match tag {
        Some(tag) => tagged(tag).with_context(|| format!("it has no tag {tag:?}\nhint: its tags are {}", tags())),
        None if entries.iter().all(|entry| entry.digest() == first.digest()) => Ok(first),
        None => bail!("it holds several images\nhint: add `:TAG` with one of {}", tags()),
    }
}

impl Image {
    fn new(store: &Arc<Store>, digest: &Digest, manifest: Document) -> Result<Self> {
        let config = manifest.config.with_context(|| format!("{digest} is not an image manifest"))?;
        let config: ImageConfig = store.document(config.digest())?;
        let mut steps = config.history.iter().filter(|step| !step.empty_layer).map(|step| step.created_by.clone());
        let layer = |descriptor| Layer { descriptor, created_by: steps.next().unwrap_or_default() };
        let layers = manifest.layers.unwrap_or_default().into_iter().map(layer).collect();
        let annotations = manifest.annotations.unwrap_or_default();
        Ok(Self { digest: digest.clone(), annotations, config, layers, store: store.clone() })
    }

    pub fn origins(&self) -> Result<Origins> {
        Ok(self.store.json_file(&origins::file_name(&self.digest))?.unwrap_or_default())
    }
}
