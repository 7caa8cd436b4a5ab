//! Takes a layer of another image into a new one, byte for byte.

use super::image::StagedLayer;
use crate::{Descriptor, Image, Staging};
use oci_spec::image::MediaType;
use scratchkit_common::Result;
use scratchkit_tree::archive::decompress::{self, Format};
use std::fs;
use std::path::Path;

impl Staging {
    /// `index` counts from 0. `memory` is a folder for checksums, by which a blob that the layout has is not copied again.
    pub fn keep_layer(&self, image: &Image, index: usize, name: &str, memory: Option<&Path>) -> Result<StagedLayer> {
        let old = &image.layers[index].descriptor;
        let (digest, size) = (old.digest(), old.size());
        let memory = memory.map(|folder| folder.join(format!("{}.checksum", digest.digest())));
        let known = memory.as_ref().and_then(|file| fs::read_to_string(file).ok()).unwrap_or_default();
        if !self.adopt(digest, size, &known, Path::new("")) {
            let checksum = self.copy_blob(image, old)?;
            // A cache that cannot be written only makes the next build copy the blob again.
            let _ = memory.map(|file| fs::write(file, checksum));
        }

        // An OCI manifest must not have Docker's types, and some tools call a plain layer compressed.
        let media_type = match decompress::format(&image.store.blob(digest)?.head(16)?) {
            None => MediaType::ImageLayer,
            Some(Format::Gzip) => MediaType::ImageLayerGzip,
            Some(Format::Zstd) => MediaType::ImageLayerZstd,
            Some(_) => old.media_type().clone(),
        };
        let mut blob = Descriptor::new(media_type, size, digest.clone());
        // Lazy pullers find a layer's table of contents through these.
        blob.set_annotations(old.annotations().clone());
        let diff_id = image.config.rootfs.diff_ids[index].clone();
        Ok(StagedLayer { name: name.to_owned(), blob, diff_id, is_reused: true })
    }
}
