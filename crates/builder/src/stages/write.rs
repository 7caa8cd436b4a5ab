//! Writes one platform's layers, config and manifest into the staging folder, and beside them what its documents need.

use super::check::Checked;
use super::record::{declared_packages, record};
use scratchkit_attest::{Inventory, Notes, Origins};
use scratchkit_common::{Observer, Result, Task};
use scratchkit_definition::At;
use scratchkit_oci::{
    Compression, Descriptor, ImageWriter, Layers, NewImage, NewLayer, Sidecar, Staging, WrittenImage,
};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::thread;

pub(crate) struct Writer<'a> {
    pub(crate) staging: &'a Staging,
    pub(crate) layers: Layers<'a>,
    pub(crate) compression: Compression,
    /// Documents will be asked for, so the files are read for them while they are at hand.
    pub(crate) with_inventory: bool,
    /// A folder for remembering which layers of a base the layout has.
    pub(crate) memory: Option<PathBuf>,
}

impl Writer<'_> {
    pub(crate) fn write(
        &self,
        checked: &Checked<'_>,
        layers: &[NewLayer<'_>],
        observer: &dyn Observer,
    ) -> Result<WrittenImage> {
        let (image, created) = (&checked.image, &checked.image.metadata.created_as_text()?);
        let (packages, keys) = (declared_packages(&image.tree, &image.variant.entries), &image.variant.keys);
        let notes = Notes { packages, tag_suffix: At::or_default(&keys.tag_suffix) };
        let new = NewImage {
            platform: image.variant.platform,
            layers,
            run: &image.run,
            annotations: &image.metadata.of_manifest,
            created,
            note: notes.history_entry(Some(created.clone())),
        };
        observer.expect(Task::Compress, layers.iter().map(NewLayer::content_size).sum());
        let writer = ImageWriter { layers: &self.layers, advance: &|bytes| observer.advance(Task::Compress, bytes) };
        let tree = &image.tree;
        let (written, origins) = thread::scope(|scope| {
            let origins = scope.spawn(|| Origins::encode(tree));
            let written = match &image.on_base {
                Some(on_base) => on_base.write(tree, &new, &writer, self.staging, self.memory.as_deref()),
                None => writer.write(&new),
            };
            (written, origins.join().expect("listing origins does not panic"))
        });

        let written = written?;
        let put = |kind, bytes: &[u8]| self.staging.put_sidecar(kind, written.manifest.digest(), bytes);
        put(Sidecar::Origins, &origins)?;
        put(Sidecar::Record, &record(image, self.compression)?.to_bytes())?;
        if self.with_inventory {
            put(Sidecar::Inventory, &Inventory::of(tree)?.to_bytes())?;
        }
        Ok(written)
    }

    /// What the tags point to: the manifest of a single image, or an index of several.
    pub(crate) fn top(&self, images: &[WrittenImage], annotations: &BTreeMap<String, String>) -> Result<Descriptor> {
        ImageWriter { layers: &self.layers, advance: &|_| {} }.top(images, annotations)
    }
}
