//! Turns planned layers into blobs: layers, a config and a manifest for each platform, and an index over several.

use super::side_by_side::stage_all;
use crate::compress::tar_stream;
use crate::model::config::RootFs;
use crate::model::manifest::MAX_PARTS;
use crate::{Compression, History, ImageConfig, Layers, Platform, RunConfig};
use oci_spec::image::{Descriptor, Digest, MediaType};
use scratchkit_common::{Context, Result, ensure};
use scratchkit_tree::archive::{untar, ustar};
use scratchkit_tree::{Content, Entry, ImagePath, Spool};
use serde_json::json;
use std::collections::BTreeMap;

/// An image for one platform, ready to be written.
pub struct NewImage<'a> {
    pub platform: Platform,
    /// Lowest first.
    pub layers: &'a [NewLayer<'a>],
    pub run: &'a RunConfig,
    pub annotations: &'a BTreeMap<String, String>,
    /// In RFC 3339 form.
    pub created: &'a str,
    /// An entry of its history, after those of the layers.
    pub note: Option<History>,
}

pub struct NewLayer<'tree> {
    pub name: String,
    /// Each comes after all of its parent folders.
    pub entries: Vec<(ImagePath, &'tree Entry)>,
    /// It counts where the build has the default compression.
    pub compression: Option<Compression>,
}

impl NewLayer<'_> {
    /// What it adds to the total that [`ImageWriter::advance`] reaches.
    pub fn content_size(&self) -> u64 {
        self.entries.iter().filter_map(|(_, entry)| entry.content()).map(Content::size).sum()
    }
}

/// A layer whose blob is in the staging folder.
pub struct StagedLayer {
    pub name: String,
    pub(super) blob: Descriptor,
    pub(super) diff_id: Digest,
    pub(super) is_reused: bool,
}

pub struct WrittenImage {
    pub platform: Platform,
    pub manifest: Descriptor,
    pub config: Descriptor,
    pub layers: Vec<(String, Descriptor)>,
    /// The digests of the layers that came from the cache, or from another image of this build.
    pub reused: Vec<Digest>,
}

pub struct ImageWriter<'a> {
    pub layers: &'a Layers<'a>,

    /// Is told of the bytes of file content as they are dealt with.
    pub advance: &'a (dyn Fn(u64) + Sync),
}

impl ImageWriter<'_> {
    pub fn write(&self, image: &NewImage<'_>) -> Result<WrittenImage> {
        let created = Some(image.created.to_owned());
        let history = image.layers.iter().map(|layer| History::of_layer(&layer.name, created.clone()));
        let history = history.chain(image.note.clone()).collect();
        let config = ImageConfig { created, config: image.run.clone(), history, ..ImageConfig::default() };
        self.assemble(image.platform, config, self.stage(image.layers)?, image.annotations)
    }

    /// Makes the blobs of these layers.
    pub fn stage(&self, layers: &[NewLayer<'_>]) -> Result<Vec<StagedLayer>> {
        check_readable(layers)?;
        let staged = layers.iter().zip(stage_all(self.layers, layers, self.advance)?);
        Ok(staged
            .map(|(layer, (blob, diff_id, is_reused))| StagedLayer {
                name: layer.name.clone(),
                blob,
                diff_id,
                is_reused,
            })
            .collect())
    }

    /// Writes the config and the manifest over layers that are staged. `config` gets its platform and its layers here.
    pub fn assemble(
        &self,
        platform: Platform,
        mut config: ImageConfig,
        layers: Vec<StagedLayer>,
        annotations: &BTreeMap<String, String>,
    ) -> Result<WrittenImage> {
        (config.os, config.architecture) = ("linux".to_owned(), platform.architecture().to_owned());
        config.variant = platform.variant().map(str::to_owned).or(config.variant);
        let diff_ids = layers.iter().map(|layer| layer.diff_id.clone()).collect();
        config.rootfs = RootFs { kind: "layers".to_owned(), diff_ids };
        let config = self.layers.staging.put_json(MediaType::ImageConfig, &config)?;
        let body = json!({ "config": config, "layers": Vec::from_iter(layers.iter().map(|layer| &layer.blob)) });
        let mut manifest = self.put_document(MediaType::ImageManifest, body, annotations)?;
        set_platform(&mut manifest, platform)?;
        let reused = layers.iter().filter(|layer| layer.is_reused).map(|layer| layer.blob.digest().clone()).collect();
        let layers = layers.into_iter().map(|layer| (layer.name, layer.blob)).collect();
        Ok(WrittenImage { platform, manifest, config, layers, reused })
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
        self.layers.staging.put_json(media_type, &body)
    }
}

/// Applies the limits of reading an image, so that we write none that `ls`, `check` or a push would refuse.
fn check_readable(layers: &[NewLayer<'_>]) -> Result<()> {
    ensure!(
        layers.len() <= MAX_PARTS,
        "the image would have {} layers, and the limit is {MAX_PARTS}",
        layers.len(),
        hint = "give several entries the same `layer`"
    );
    let too_large = |counted: Result<()>| {
        counted.context("the image would be too large to read back").hint("leave files out with `exclude`")
    };
    let spool = &mut Spool::discarding();
    for layer in layers {
        tar_stream::for_each_member(&layer.entries, |member, _| too_large(untar::count_written(&member, spool)))?;
        // The zeros at the end of a layer count too.
        too_large(untar::members(&mut ustar::END.as_slice(), spool).map(drop))?;
    }
    Ok(())
}

pub(crate) fn set_platform(manifest: &mut Descriptor, platform: Platform) -> Result<()> {
    let mut described = json!({ "os": "linux", "architecture": platform.architecture() });
    if let Some(variant) = platform.variant() {
        described["variant"] = variant.into();
    }
    manifest.set_platform(Some(serde_json::from_value(described)?));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use scratchkit_tree::Origin;
    use scratchkit_tree::limits::MAX_UNPACKED;

    fn file(size: u64) -> Entry {
        Entry::file(Content::discarded(size), 0o644, &Origin::named("test"))
    }

    fn layer<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> NewLayer<'a> {
        let entries = entries.into_iter().zip(0..).map(|(entry, number)| (format!("{number}").parse().unwrap(), entry));
        NewLayer { name: "test".to_owned(), entries: entries.collect(), compression: None }
    }

    fn refusal(layers: &[NewLayer<'_>]) -> String {
        check_readable(layers).unwrap_err().message()
    }

    #[test]
    fn contents_count_across_layers_and_hard_links_count_once() {
        let (half, byte) = (file(MAX_UNPACKED / 2), file(1));
        check_readable(&[layer([&half, &half.clone(), &half.clone()]), layer([&half])]).unwrap();
        assert!(refusal(&[layer([&half]), layer([&half, &byte])]).contains("the limit of 64 GiB"));
    }

    #[test]
    fn attributes_count_for_every_name() {
        let mut entry = file(0);
        entry.meta.xattrs = [("user.note".to_owned(), vec![b'x'; 64 << 10])].into_iter().collect();
        check_readable(&[layer([&entry; 4000])]).unwrap();
        assert!(refusal(&[layer([&entry; 4096])]).contains("the limit of 256 MiB"));
    }

    #[test]
    fn layers_are_counted() {
        let layers = Vec::from_iter((0..=MAX_PARTS).map(|_| layer([])));
        check_readable(&layers[1..]).unwrap();
        assert!(refusal(&layers).contains("1001 layers"));
    }
}
