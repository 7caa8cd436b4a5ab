//! What the layout keeps of a rebase, so that the SBOM and the provenance describe the new image.

use super::Job;
use crate::stages::on_base::{Own, source_record};
use crate::stages::record::carried;
use scratchkit_attest::{DeclaredPackage, InputFile, Inventory, Origins, Record, Role, SourceRecord};
use scratchkit_common::Result;
use scratchkit_oci::{ImageSet, Sidecar, WrittenImage};
use scratchkit_sources::base::Base;
use scratchkit_tree::{Entry, OnConflict, Origin, Provider, Tree};
use std::collections::BTreeSet;
use std::sync::Arc;

/// The image before the rebase. Where its layout does not say more, all of the application's files are from there.
const REBASED: &str = "the rebased image";

impl Job<'_> {
    pub(super) fn record(&self, written: &WrittenImage, tree: &Tree, base: &Base, own: Option<&Own>) -> Result<()> {
        let (mut record, mut origins) = Record::of(self.image)?.unwrap_or_default();
        if record.sources.is_empty() {
            record.sources = carried(own.is_none_or(|own| own.additions.has_ca_roots()));
            for DeclaredPackage { package, file } in own.iter().flat_map(|own| &own.packages) {
                let source = SourceRecord { package: Some(package.clone()), ..named(file) };
                origins.set(file, Origin::clone(&Origin::new(source.provider.clone())));
                record.sources.push(source);
            }
        }
        (record.builder, record.rustc) = (env!("CARGO_PKG_VERSION").to_owned(), env!("SCRATCHKIT_RUSTC").to_owned());
        let config =
            ImageSet::open_digest(self.staging.folder(), written.manifest.digest(), Vec::new())?.select(None)?.config;
        record.labels_from_base = base.labels_in(&config.config, &own.map(|own| own.run.clone()).unwrap_or_default());
        let rebased =
            SourceRecord { inputs: [InputFile::new("manifest", &self.image.digest)].into(), ..named(REBASED) };
        let fallback = Origin::new(rebased.provider.clone());
        record.sources.retain(|source| source.provider != Provider::Base && source.provider != rebased.provider);
        record.sources.extend([source_record(base), rebased]);

        let mut described = tree.clone();
        for (path, entry) in tree.iter().filter(|(_, entry)| matches!(entry.origin.provider, Provider::Layer { .. })) {
            let known = origins.of(&path.to_string()).filter(|origin| !origin.is_base());
            let origin = known.map_or_else(|| fallback.clone(), |origin| Arc::new(origin.clone()));
            described.insert(&path, Entry { origin, ..entry.clone() }, OnConflict::Unpack)?;
        }
        let put = |kind, bytes: &[u8]| self.staging.put_sidecar(kind, written.manifest.digest(), bytes);
        put(Sidecar::Origins, &Origins::encode(&described))?;
        put(Sidecar::Record, &record.to_bytes())?;
        if self.with_inventory {
            put(Sidecar::Inventory, &Inventory::of(tree)?.to_bytes())?;
        }
        Ok(())
    }
}

fn named(name: &str) -> SourceRecord {
    let (provider, inputs) = (Provider::Named(name.to_owned()), BTreeSet::new());
    SourceRecord { provider, name: name.to_owned(), role: Role::Local, package: None, inputs }
}
