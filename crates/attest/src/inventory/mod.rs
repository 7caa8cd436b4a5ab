//! What reading all files of an image finds. It depends on nothing but the image, so a kept one is never stale.

mod crates;
mod distribution;
mod excerpt;
mod file;
mod go;
mod linked;
mod program;
mod scan;
#[cfg(test)]
mod tests;

pub(crate) use distribution::{Distribution, InstalledPackage};
pub(crate) use file::File;

use scan::Scan;
use scratchkit_common::{Context, Result, threads};
use scratchkit_oci::{Image, Sidecar};
use scratchkit_tree::{Entry, ImagePath, Kind, Tree};
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};

/// Another builder may find more in the same files.
const READER: &str = concat!(env!("CARGO_PKG_VERSION"), "/1");
const MAX_SIZE: u64 = 1 << 30;

#[derive(Serialize, Deserialize)]
pub struct Inventory {
    reader: String,
    pub(crate) distribution: Distribution,
    /// Regular files and symlinks.
    pub(crate) files: Vec<File>,
}

impl Inventory {
    pub(crate) fn of_image(image: &Image) -> Result<Self> {
        let Scan { tree, files } = Scan::of(image).context("cannot read the image")?;
        Self::with(&tree, |path, entry| match entry.content() {
            Some(content) => Ok(files[&content.identity()].clone().at(path)),
            None => File::of(path, entry),
        })
    }

    /// A build that still has its tree spares a later push unpacking the layers.
    pub fn of(tree: &Tree) -> Result<Self> {
        Self::with(tree, File::of)
    }

    fn with(tree: &Tree, describe: impl Fn(&ImagePath, &Entry) -> Result<File> + Sync) -> Result<Self> {
        let entries = Vec::from_iter(tree.iter().filter(|(_, it)| matches!(it.kind, Kind::File(_) | Kind::Symlink(_))));
        // Of several hard links, only the first is read.
        let mut first_names = HashMap::new();
        let first_name = |(place, (_, entry)): (usize, &(ImagePath, &Entry))| {
            (place, entry.content().map_or(place, |content| *first_names.entry(content.identity()).or_insert(place)))
        };
        let places = Vec::from_iter(entries.iter().enumerate().map(first_name));
        let read = threads::map(&places, 1, |(place, first)| {
            (place == first).then(|| describe(&entries[*place].0, entries[*place].1))
        });
        let mut files: Vec<File> = Vec::with_capacity(entries.len());
        for ((place, first), file) in places.into_iter().zip(read) {
            files
                .push(file.unwrap_or_else(|| Ok(File { path: entries[place].0.to_string(), ..files[first].clone() }))?);
        }
        Ok(Self { reader: READER.to_owned(), distribution: Distribution::of(tree)?, files })
    }

    pub(crate) fn kept(image: &Image) -> Option<Self> {
        let bytes = image.sidecar(Sidecar::Inventory)?.read_at_most(MAX_SIZE).ok()?;
        serde_json::from_slice(&bytes).ok().filter(|inventory: &Self| inventory.reader == READER)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("all keys are text")
    }
}

/// The crates and Go modules in the programs of `tree`: each as `cargo/NAME` or `golang/NAME`, and its version.
pub fn linked_modules(tree: &Tree) -> Result<Vec<(String, String)>> {
    let (mut modules, mut seen) = (Vec::new(), HashSet::new());
    let files = tree.iter().filter_map(|(path, entry)| Some((path, entry.content()?)));
    for (path, content) in files.filter(|(_, content)| seen.insert(content.identity())) {
        let program = program::read(content).with_context(|| format!("cannot read {path}"))?;
        modules.extend(program.into_iter().flat_map(|it| it.modules).filter_map(|module| {
            let (kind, _) = module.purl.as_ref()?.strip_prefix("pkg:")?.split_once('/')?;
            Some((format!("{kind}/{}", module.name), module.version?))
        }));
    }
    Ok(modules)
}
