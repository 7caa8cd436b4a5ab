//! Opens an image in a layout or an archive, ours or not.

use super::choose::{self, choose};
use super::docker_archive;
use super::store::Store;
use crate::Graph;
use crate::model::json;
use crate::{ImageConfig, Manifest, Platform, Sidecar};
use oci_spec::image::{Descriptor, Digest};
use scratchkit_common::{Context, Result, TempFolder, bail, ensure, error};
use scratchkit_tree::Content;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

/// Far more than there are platforms, even with a version of Windows for each.
const MAX_IMAGES: usize = 256;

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

impl ImageSet {
    /// Splits `DIR`, `DIR:TAG`, `FILE` or `FILE:TAG`, by which of them exists below `folder`.
    pub fn locate<'a>(folder: &Path, location: &'a str) -> Option<(PathBuf, Option<&'a str>)> {
        let splits = location.rmatch_indices(':').map(|(at, _)| (&location[..at], Some(&location[at + 1..])));
        let candidates = [(location, None)].into_iter().chain(splits).filter(|(path, _)| !path.is_empty());
        candidates.map(|(path, tag)| (folder.join(path), tag)).find(|(path, _)| path.exists())
    }

    /// Opens a layout, or an OCI or Docker archive.
    pub fn open(path: &Path, tag: Option<&str>) -> Result<Self> {
        Self::try_open(path, tag).with_context(|| format!("cannot open {}", path.display()))
    }

    fn try_open(path: &Path, tag: Option<&str>) -> Result<Self> {
        let (store, entries) = open_index(path)?;
        let digest = choose(&entries, tag)?.digest();
        let same = entries.iter().filter(|entry| entry.digest() == digest);
        Self::new(store, digest, same.filter_map(choose::name).collect())
    }

    /// For each image of a layout or an archive that has a tag, a name by which [`open`](Self::open) finds it.
    pub fn list(path: &Path) -> Result<Vec<String>> {
        let (_, entries) = open_index(path).with_context(|| format!("cannot open {}", path.display()))?;
        Ok(choose::one_name_of_each(&entries))
    }

    /// Opens what a build has just written to this folder. Unlike a tag, a digest cannot be moved by another build.
    pub fn open_digest(folder: &Path, digest: &Digest, names: Vec<String>) -> Result<Self> {
        Self::new(Store::Folder(folder.to_owned()), digest, names)
            .with_context(|| format!("cannot open {}", folder.display()))
    }

    /// The annotations of its index, or of its only manifest.
    pub fn annotations(&self) -> Result<BTreeMap<String, String>> {
        Ok(self.store().document::<Manifest>(&self.digest)?.annotations.unwrap_or_default())
    }

    /// An image that was pulled. A platform whose manifest is not among the blobs is left out.
    pub fn of_blobs(top: &Digest, name: String, blobs: impl IntoIterator<Item = (Digest, Content)>) -> Result<Self> {
        Self::new(Store::of_blobs(blobs), top, vec![name])
    }

    fn new(store: Store, digest: &Digest, names: Vec<String>) -> Result<Self> {
        let store = Arc::new(store);
        let top: Manifest = store.document(digest)?;
        let images = match top.images()? {
            None => vec![Image::new(&store, digest, &top)?],
            Some(children) => {
                ensure!(children.len() <= MAX_IMAGES, "its index lists more than the limit of {MAX_IMAGES} images");
                let present = children.iter().map(|(_, child)| child.digest()).filter(|child| store.has_image(child));
                present.map(|child| Image::new(&store, child, &store.document(child)?)).collect::<Result<_>>()?
            }
        };
        ensure!(!images.is_empty(), "it holds none of the images that its index lists");
        Ok(Self { digest: digest.clone(), names, images })
    }

    pub fn graph(&self) -> Result<Graph> {
        let store = self.store();
        let mut graph = Graph::below(&self.digest, &|digest| store.blob(digest)?.read_at_most(json::MAX_SIZE))?;
        graph.blobs.values_mut().for_each(|blob| blob.content = store.blob(&blob.digest).ok());
        Ok(graph)
    }

    pub(crate) fn store(&self) -> &Store {
        &self.images[0].store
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
        found.with_context(|| error!("there is no image for {wanted}", hint = "it has {}", present.join(", ")))
    }
}

fn open_index(path: &Path) -> Result<(Store, Vec<Descriptor>)> {
    let store = Store::open(path)?;
    match store.json_file::<Manifest>("index.json")? {
        Some(index) => Ok((store, index.manifests.unwrap_or_default())),
        None if path.is_file() => docker_archive::convert(&store)?.context("it is an archive, but not of an image"),
        None => bail!("it has no index.json", hint = "give the folder that a build wrote its layout to"),
    }
}

impl Image {
    /// The digests of each layer, before and after compression.
    pub fn layer_digests(&self) -> impl Iterator<Item = (&Digest, &Digest)> {
        self.config.rootfs.diff_ids.iter().zip(self.layers.iter().map(|layer| layer.descriptor.digest()))
    }

    fn new(store: &Arc<Store>, digest: &Digest, manifest: &Manifest) -> Result<Self> {
        let (config, layers) = manifest.parts()?;
        let config: ImageConfig = store.document(config.digest())?;
        let mut steps = config.history.iter().filter(|step| !step.empty_layer).map(|step| step.created_by.clone());
        let layer = |descriptor| Layer { descriptor, created_by: steps.next().unwrap_or_default() };
        let layers = layers.iter().cloned().map(layer).collect();
        let annotations = manifest.annotations.clone().unwrap_or_default();
        Ok(Self { digest: digest.clone(), annotations, config, layers, store: store.clone() })
    }

    pub fn sidecar(&self, kind: Sidecar) -> Option<Content> {
        self.store.file(&kind.file_name(&self.digest))
    }

    /// Adds one to the finished layout that this image is in.
    pub fn keep_sidecar(&self, kind: Sidecar, bytes: &[u8]) -> io::Result<()> {
        let Store::Folder(layout) = &*self.store else { return Err(io::ErrorKind::ReadOnlyFilesystem.into()) };
        let folder = TempFolder::new_in(layout)?;
        let staged = folder.path().join("sidecar");
        fs::write(&staged, bytes)?;
        fs::rename(staged, layout.join(kind.file_name(&self.digest)))
    }
}
