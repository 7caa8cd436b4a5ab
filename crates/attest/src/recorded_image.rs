//! One platform's image, with all that its layout knows of it.

use crate::inventory::{File, Inventory};
use crate::notes::Notes;
use crate::origins::Origins;
use crate::package::Package;
use crate::record::{Record, Role, SourceRecord};
use scratchkit_common::{Context, Result};
use scratchkit_oci::Image;
use scratchkit_tree::Provider;
use std::collections::{BTreeSet, HashMap};

pub(crate) struct RecordedImage<'a> {
    pub(crate) image: &'a Image,
    pub(crate) record: Record,
    pub(crate) origins: Origins,
    pub(crate) inventory: Inventory,
    /// The layout does not have the inventory yet.
    pub(crate) has_new_inventory: bool,
    /// For each file of the inventory, an index into the record's sources.
    pub(crate) file_sources: Vec<usize>,
}

impl<'a> RecordedImage<'a> {
    /// `None` if the layout has no record of `image`. It reads all layers, unless the layout has an inventory.
    pub(crate) fn of(image: &'a Image) -> Result<Option<Self>> {
        let Some((mut record, origins)) = Record::of(image)? else { return Ok(None) };
        let kept = Inventory::kept(image);
        let has_new_inventory = kept.is_none();
        let inventory = kept.map_or_else(|| Inventory::of_image(image), Ok)?;

        let mut indexes: HashMap<Provider, usize> =
            record.sources.iter().map(|source| source.provider.clone()).zip(0..).collect();
        // Of several for one file, the last is that of the layer which has it.
        let declared = Notes::all_packages(&image.config.history).into_iter().map(|it| (it.file, it.package));
        let mut of_base: HashMap<String, Package> = declared.collect();
        let mut file_sources = Vec::with_capacity(inventory.files.len());
        for file in &inventory.files {
            let origin =
                origins.of(&file.path).context("the layout lacks the files' origins").hint("build it again")?;
            if let Some(package) = of_base.remove(&file.path).filter(|_| origin.is_base()) {
                file_sources.push(record.sources.len());
                let source =
                    SourceRecord { role: Role::Pinned, package: Some(package), ..plain_builtin(&Provider::Base) };
                record.sources.push(source);
                continue;
            }
            let index = indexes.get(&origin.provider).copied().unwrap_or_else(|| {
                indexes.insert(origin.provider.clone(), record.sources.len());
                record.sources.push(plain_builtin(&origin.provider));
                record.sources.len() - 1
            });
            file_sources.push(index);
        }
        Ok(Some(Self { image, record, origins, inventory, has_new_inventory, file_sources }))
    }

    pub(crate) fn platform(&self) -> String {
        self.image.config.platform().map_or_else(|| self.image.config.platform_name(), |it| it.to_string())
    }

    /// Each of the record's sources, with its files and symlinks.
    pub(crate) fn sources(&self) -> Vec<(&SourceRecord, Vec<&File>)> {
        let mut sources: Vec<_> = self.record.sources.iter().map(|source| (source, Vec::new())).collect();
        self.inventory.files.iter().zip(&self.file_sources).for_each(|(file, index)| sources[*index].1.push(file));
        sources
    }
}

/// A record does not list what the builder made if that has no package and no input, such as `/etc/passwd`.
fn plain_builtin(provider: &Provider) -> SourceRecord {
    let (provider, name) = (provider.clone(), provider.to_string());
    SourceRecord { provider, name, role: Role::Builder, package: None, inputs: BTreeSet::new() }
}
