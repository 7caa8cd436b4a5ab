//! Copies images that were built apart into one layout, as if one build had written them.

use super::image;
use crate::layout::BY_DIGEST;
use crate::model::json;
use crate::{Descriptor, Digest, Document, Image, ImageSet, Manifest, Staging, WrittenImage};
use oci_spec::image::MediaType;
use scratchkit_common::{Context, Result, ensure};
use scratchkit_tree::digest;
use std::fs::File;
use std::io;

impl ImageSet {
    /// Fails if its index lists an image that is not there.
    pub fn check_whole(&self) -> Result<()> {
        let top: Manifest = self.store().document(&self.digest)?;
        top.images()?.iter().flatten().try_for_each(|(_, image)| self.store().blob(image.digest()).map(drop))
    }
}

impl Staging {
    /// Copies the image's blobs, each checked against its digest, and what its layout keeps beside them.
    pub fn copy_image(&self, image: &Image) -> Result<WrittenImage> {
        let platform = image.config.platform();
        let platform =
            platform.with_context(|| format!("{} is not a supported platform", image.config.platform_name()))?;
        let document = Document::new(image.store.blob(&image.digest)?.read_at_most(json::MAX_SIZE)?)?;
        let parsed = Manifest::parse(&document.bytes)?;
        let (config, layers) = parsed.parts()?;
        let (kind, size) = (MediaType::from(document.media_type.as_str()), document.bytes.len() as u64);
        let mut manifest = Descriptor::new(kind, size, image.digest.clone());
        image::set_platform(&mut manifest, platform)?;
        layers.iter().chain([config, &manifest]).try_for_each(|blob| self.copy_blob(image, blob).map(drop))?;
        self.copy_records(image, &image.digest)?;
        let layers = image.layers.iter().map(|layer| (layer.created_by.clone(), layer.descriptor.clone())).collect();
        Ok(WrittenImage { platform, manifest, config: config.clone(), layers, reused: Vec::new() })
    }

    /// Returns the checksum by which the copy can be adopted.
    pub(super) fn copy_blob(&self, image: &Image, expected: &Descriptor) -> Result<String> {
        let mut blob = self.new_blob()?;
        io::copy(&mut image.store.blob(expected.digest())?.open()?, &mut blob)?;
        let checksum = blob.checksum();
        let copied = blob.finish(expected.media_type().clone())?;
        digest::verify(copied.digest(), expected.digest())?;
        ensure!(copied.size() == expected.size(), "its manifest gives {} the wrong size", expected.digest());
        Ok(checksum)
    }

    fn copy_records(&self, image: &Image, manifest: &Digest) -> Result<()> {
        for name in BY_DIGEST.map(|folder| format!("{folder}/{}", manifest.digest())) {
            if let Some(record) = image.store.file(&name).filter(|_| name != digest::blob_name(manifest)) {
                let mut copy = File::create(self.path(&name))?;
                io::copy(&mut record.open()?, &mut copy)?;
                copy.sync_all()?;
            }
        }
        Ok(())
    }
}
