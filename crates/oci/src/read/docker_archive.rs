//! Archives with a `manifest.json` that names files, and no OCI index. crane, ko, kaniko and jib write them with
//! compressed layers, and `docker save` wrote them before version 25 with plain ones.

use super::store::Store;
use crate::layout::{IMAGE_NAME, REF_NAME};
use crate::model::json;
use oci_spec::image::{Descriptor, MediaType};
use scratchkit_common::{Context, Result};
use scratchkit_tree::Content;
use scratchkit_tree::archive::decompress::{self, Format};
use serde::Deserialize;
use serde_json::json;
use std::collections::HashMap;
use std::io;
use std::sync::Arc;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Saved {
    config: String,
    repo_tags: Option<Vec<String>>,
    layers: Vec<String>,
}

/// The same images as blobs, with the entries of an index.
pub(crate) fn convert(archive: &Store) -> Result<Option<(Store, Vec<Descriptor>)>> {
    let Some(images) = archive.json_file::<Vec<Saved>>("manifest.json")? else { return Ok(None) };
    let (mut blobs, mut entries) = (Vec::new(), Vec::new());
    let mut keep = |media_type: MediaType, content: Content| -> Result<Descriptor> {
        let descriptor = Descriptor::new(media_type, content.size(), content.digest()?);
        blobs.push((descriptor.digest().clone(), content));
        Ok(descriptor)
    };
    // Images share layers, and hashing one is the whole cost.
    let mut hashed: HashMap<&str, Descriptor> = HashMap::new();
    for image in &images {
        let file = |name: &str| {
            archive.file(name).with_context(|| format!("its manifest.json names {name:?}, which it lacks"))
        };
        let mut layers = Vec::new();
        for name in &image.layers {
            if !hashed.contains_key(name.as_str()) {
                let (media_type, layer) = as_layer(file(name)?)?;
                hashed.insert(name, keep(media_type, layer)?);
            }
            layers.push(hashed[name.as_str()].clone());
        }
        let config = keep(MediaType::ImageConfig, file(&image.config)?)?;
        let manifest = json::canonical(&json!({ "schemaVersion": 2, "config": config, "layers": layers }))?;
        let mut entry = keep(MediaType::ImageManifest, Content::memory(manifest))?;
        let names = image.repo_tags.as_deref().unwrap_or_default();
        if names.is_empty() {
            entries.push(entry.clone());
        }
        for name in names {
            entry.set_annotations(Some([REF_NAME, IMAGE_NAME].map(|key| (key.to_owned(), name.clone())).into()));
            entries.push(entry.clone());
        }
    }
    Ok(Some((Store::of_blobs(blobs), entries)))
}

/// The archive states no media type, so the first bytes decide.
fn as_layer(file: Content) -> Result<(MediaType, Content)> {
    Ok(match decompress::format(&file.head(16)?) {
        None => (MediaType::ImageLayer, file),
        Some(Format::Gzip) => (MediaType::ImageLayerGzip, file),
        Some(Format::Zstd) => (MediaType::ImageLayerZstd, file),
        // `docker load` takes xz and bzip2, but no media type stands for them.
        Some(_) => {
            let mut plain = tempfile::tempfile()?;
            let size = io::copy(&mut decompress::decompress(file.open()?)?, &mut plain)?;
            (MediaType::ImageLayer, Content::span(&Arc::new(plain), 0, size))
        }
    })
}
