//! Turns planned layers into blobs: layers, a config and a manifest for each platform, and an index over several.

use super::side_by_side::stage_all;
use crate::compress::tar_stream;
use crate::model::config::RootFs;
use crate::model::manifest::MAX_PARTS;
use crate::{Compression, History, ImageConfig, Layers, Platform, RunConfig};
use oci_spec::image::{Descriptor, MediaType};
use scratchkit_common::{Context, Result, ensure};
use scratchkit_tree::archive::{untar, ustar};
use scratchkit_tree::{Content, Entry, ImagePath, Spool};
use serde_json::json;
use std::collections::BTreeMap;

/// What a layer's history entry starts with; the layer's name follows.
const CREATED_BY: &str = "scratchkit layer ";

/// An image for one platform, ready to be written.
pub struct NewImage<'a> {
    pub platform: Platform,
    /// Lowest first.
    pub layers: &'a [NewLayer<'a>],
    pub run: &'a RunConfig,
    pub annotations: &'a BTreeMap<String, String>,
    /// In RFC 3339 form.
    pub created: &'a str,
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

pub struct WrittenImage {
    pub platform: Platform,
    pub manifest: Descriptor,
    pub config: Descriptor,
    pub layers: Vec<(String, Descriptor)>,
    /// The names of the layers that came from the cache, or from another image of this build.
    pub reused: Vec<String>,
}

pub struct ImageWriter<'a> {
    pub layers: &'a Layers<'a>,

    /// Is told of the bytes of file content as they are dealt with.
    pub advance: &'a (dyn Fn(u64) + Sync),
}

impl ImageWriter<'_> {
    pub fn write(&self, image: &NewImage<'_>) -> Result<WrittenImage> {
        check_readable(image.layers)?;
        let mut config = ImageConfig {
            created: Some(image.created.to_owned()),
            os: "linux".to_owned(),
            architecture: image.platform.architecture().to_owned(),
            variant: image.platform.variant().map(str::to_owned),
            config: image.run.clone(),
            rootfs: RootFs { kind: "layers".to_owned(), diff_ids: Vec::new() },
            history: Vec::new(),
        };
        let (staging, mut layers, mut reused) = (self.layers.staging, Vec::new(), Vec::new());
        let staged = stage_all(self.layers, image.layers, self.advance)?;
        for (NewLayer { name, .. }, (blob, diff_id, is_reused)) in image.layers.iter().zip(staged) {
            layers.push((name.clone(), blob));
            reused.extend(is_reused.then(|| name.clone()));
            config.rootfs.diff_ids.push(diff_id);
            // Some registries reject a config without history.
            let created_by = format!("{CREATED_BY}{name}");
            config.history.push(History { created: config.created.clone(), created_by, empty_layer: false });
        }
        let config = staging.put_json(MediaType::ImageConfig, &config)?;
        let descriptors: Vec<&Descriptor> = layers.iter().map(|(_, descriptor)| descriptor).collect();
        let body = json!({ "config": config, "layers": descriptors });
        let mut manifest = self.put_document(MediaType::ImageManifest, body, image.annotations)?;
        set_platform(&mut manifest, image.platform)?;
        Ok(WrittenImage { platform: image.platform, manifest, config, layers, reused })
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
