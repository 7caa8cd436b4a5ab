//! One platform's image, with all that its layout knows of it.

use crate::inventory::{self, Inventory};
use crate::origins::Origins;
use crate::record::{Record, Role, SourceRecord};
use scratchkit_common::{Context, Result};
use scratchkit_oci::Image;
use scratchkit_tree::Provider;
use std::collections::{BTreeSet, HashMap};

pub(crate) struct Subject<'a> {
    pub(crate) image: &'a Image,
    pub(crate) record: Record,
    pub(crate) origins: Origins,
    pub(crate) inventory: Inventory,
    /// The layout does not have the inventory yet.
    pub(crate) has_new_inventory: bool,
    /// For each file of the inventory, its place in the record's sources.
    pub(crate) file_sources: Vec<usize>,
}

impl<'a> Subject<'a> {
    pub(crate) fn of(image: &'a Image) -> Result<Option<Self>> {
        let Some((mut record, origins)) = Record::of(image)? else { return Ok(None) };
        let kept = Inventory::kept(image);
        let has_new_inventory = kept.is_none();
        let inventory = kept.map_or_else(|| Inventory::of_image(image), Ok)?;

        let mut places: HashMap<Provider, usize> =
            record.sources.iter().map(|it| it.provider.clone()).zip(0..).collect();
        let mut file_sources = Vec::new();
        for file in &inventory.files {
            let origin =
                origins.of(&file.path).context("the layout lacks the files' origins").hint("build it again")?;
            let place = places.get(&origin.provider).copied().unwrap_or(record.sources.len());
            // The record leaves out those of the builder's own parts that have nothing to add to their names.
            if place == record.sources.len() {
                let (provider, name) = (origin.provider.clone(), origin.provider.to_string());
                places.insert(provider.clone(), place);
                record.sources.push(SourceRecord {
                    provider,
                    name,
                    role: Role::Builder,
                    package: None,
                    inputs: BTreeSet::new(),
                });
            }
            file_sources.push(place);
        }
        Ok(Some(Self { image, record, origins, inventory, has_new_inventory, file_sources }))
    }

    pub(crate) fn platform(&self) -> String {
        self.image.config.platform().map_or_else(|| self.image.config.platform_name(), |it| it.to_string())
    }

    /// The files and symlinks of each of the record's sources.
    pub(crate) fn sources(&self) -> Vec<(&SourceRecord, Vec<&inventory::File>)> {
        let mut sources: Vec<_> = self.record.sources.iter().map(|source| (source, Vec::new())).collect();
        self.inventory.files.iter().zip(&self.file_sources).for_each(|(file, place)| sources[*place].1.push(file));
        sources
    }
}
