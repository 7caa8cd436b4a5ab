//! Turns trees into blobs: layers, a config and a manifest for each platform, and an index over several.

use crate::config::RootFs;
use crate::{History, ImageConfig, Platform, RunConfig, Sidecar, Staging, Tree, gzip, layer, origins};
use anyhow::Result;
use oci_spec::image::{Descriptor, MediaType};
use serde_json::json;
use std::collections::BTreeMap;
use std::num::NonZeroUsize;

/// What a layer's history entry starts with; the layer's name follows.
const CREATED_BY: &str = "scratchkit layer ";

/// An image for one platform, ready to be written.
pub struct NewImage {
    pub platform: Platform,
    pub tree: Tree,
    /// The names of the layers, lowest first. One that holds nothing is left out.
    pub layers: Vec<String>,
    pub run: RunConfig,
    pub annotations: BTreeMap<String, String>,
    /// In RFC 3339 form.
    pub created: String,
}

impl NewImage {
    /// The total that [`ImageWriter::advance`] reaches.
    pub fn content_size(&self) -> u64 {
        self.tree.iter().filter_map(|(_, entry)| entry.content()).map(crate::Content::size).sum()
    }
}

pub struct WrittenImage {
    pub platform: Platform,
    pub manifest: Descriptor,
    pub config: Descriptor,
    pub layers: Vec<(String, Descriptor)>,
}

pub struct ImageWriter<'a> {
    pub staging: &'a Staging,
    pub jobs: NonZeroUsize,
    /// Is told of the bytes of file content as they are read.
    pub advance: &'a dyn Fn(u64),
}

impl ImageWriter<'_> {
    pub fn write(&self, image: &NewImage) -> Result<WrittenImage> {
        let mut config = ImageConfig {
            created: Some(image.created.clone()),
            os: "linux".to_owned(),
            architecture: image.platform.architecture().to_owned(),
            variant: image.platform.variant().map(str::to_owned),
            config: image.run.clone(),
            rootfs: RootFs { kind: "layers".to_owned(), diff_ids: Vec::new() },
            history: Vec::new(),
        };
        let mut layers = Vec::new();
        for (number, name) in image.layers.iter().enumerate() {
            let entries = layer::select(&image.tree, name);
            // Runtimes refuse an image with no layer at all.
            let needed = layers.is_empty() && number + 1 == image.layers.len();
            if entries.is_empty() && !needed {
                continue;
            }
            let mut blob = self.staging.new_blob()?;
            let diff_id = gzip::compress(&mut blob, self.jobs, |tar| layer::write_tar(&entries, tar, self.advance))?;
            layers.push((name.clone(), blob.finish(MediaType::ImageLayerGzip)?));
            config.rootfs.diff_ids.push(diff_id);
            // Some registries reject a config without history.
            let created_by = format!("{CREATED_BY}{name}");
            config.history.push(History { created: config.created.clone(), created_by, empty_layer: false });
        }
        let config = self.staging.put_json(MediaType::ImageConfig, &config)?;
        let descriptors: Vec<&Descriptor> = layers.iter().map(|(_, descriptor)| descriptor).collect();
        let body = json!({ "config": config, "layers": descriptors });
        let mut manifest = self.put_document(MediaType::ImageManifest, body, &image.annotations)?;
        set_platform(&mut manifest, image.platform)?;
        self.staging.put_sidecar(Sidecar::Origins, manifest.digest(), &origins::record(&image.tree)?)?;
        Ok(WrittenImage { platform: image.platform, manifest, config, layers })
    }

    /// What the tags point to: the manifest of a single image, or an index of several.
    pub fn top(&self, images: &[WrittenImage], annotations: &BTreeMap<String, String>) -> Result<Descriptor> {
        if let [only] = images {
            return Ok(only.manifest.clone());
        }
        let manifests: Vec<&Descriptor> = images.iter().map(|image| &image.manifest).collect();
        self.put_document(MediaType::ImageIndex, json!({ "manifests": manifests }), annotations)
    }

    fn put_document(
        &self,
        media_type: MediaType,
        mut body: serde_json::Value,
        annotations: &BTreeMap<String, String>,
    ) -> Result<Descriptor> {
        body["schemaVersion"] = 2.into();
        body["mediaType"] = json!(media_type);
        if !annotations.is_empty() {
            body["annotations"] = json!(annotations);
        }
        self.staging.put_json(media_type, &body)
    }
}

pub(crate) fn set_platform(manifest: &mut Descriptor, platform: Platform) -> Result<()> {
    let mut described = json!({ "os": "linux", "architecture": platform.architecture() });
    if let Some(variant) = platform.variant() {
        described["variant"] = variant.into();
    }
    manifest.set_platform(Some(serde_json::from_value(described)?));
    Ok(())
}
