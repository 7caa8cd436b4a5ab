//! What reading all files of an image finds. It depends on nothing but the image, so a kept one is never stale.

mod checksum;
mod crates;
mod distribution;
mod excerpt;
mod file;
mod go;
mod languages;
mod linked;
mod notices;
mod program;
mod scan;
#[cfg(test)]
mod tests;

pub(crate) use checksum::Checksum;
pub(crate) use distribution::{Distribution, InstalledPackage};
pub(crate) use file::File;
pub(crate) use languages::Found;

use languages::{Findings, Reader};
use percent_encoding::percent_decode_str;
use scan::Scan;
use scratchkit_common::{Context, Result, threads};
use scratchkit_oci::{Image, Sidecar};
use scratchkit_tree::{Content, Entry, ImagePath, Kind, Tree};
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};
use std::io::BufReader;

/// Who made an inventory. One from another version is made again, since this version may find more in the same files.
const READER: &str = concat!(env!("CARGO_PKG_VERSION"), "/3");
const MAX_SIZE: u64 = 1 << 30;
/// So many files are read at once, which bounds the memory for results that wait.
const BATCH: usize = 8192;

#[derive(Serialize, Deserialize)]
pub struct Inventory {
    reader: String,
    pub(crate) distribution: Distribution,
    /// Regular files and symlinks.
    pub(crate) files: Vec<File>,
    /// Python, npm and Maven packages and their runtimes, each with the index of the file that tells of it.
    pub(crate) packages: Vec<(usize, Found)>,
}

impl Inventory {
    pub(crate) fn of_image(image: &Image) -> Result<Self> {
        let Scan { tree, files, findings } = Scan::of(image).context("cannot read the image")?;
        let describe = |path: &ImagePath, entry: &Entry| match entry.content() {
            Some(content) => Ok(files[&content.identity()].clone().at(path)),
            None => File::of(path, entry),
        };
        Self::with(&tree, describe, |reader, content| findings[&(content.identity(), reader.clone())].clone())
    }

    /// For a build, which has the files at hand and so need not unpack its own layers.
    pub fn of(tree: &Tree) -> Result<Self> {
        Self::with(tree, File::of, Reader::read)
    }

    fn with(
        tree: &Tree,
        describe: impl Fn(&ImagePath, &Entry) -> Result<File> + Sync,
        read: impl Fn(&Reader, &Content) -> Findings + Sync,
    ) -> Result<Self> {
        let mut entries = tree.iter().filter(|(_, it)| matches!(it.kind, Kind::File(_) | Kind::Symlink(_))).enumerate();
        // Of several hard links, only the first is read. The others copy its description.
        let mut first_links = HashMap::new();
        let mut first_link = |index: usize, entry: &Entry| {
            let first = *first_links.entry(entry.content()?.identity()).or_insert(index);
            (first != index).then_some(first)
        };
        let mut files: Vec<File> = Vec::new();
        loop {
            let batch = entries.by_ref().take(BATCH).map(|(index, (path, it))| (path, it, first_link(index, it)));
            let batch = Vec::from_iter(batch);
            if batch.is_empty() {
                break;
            }
            let read = threads::map(&batch, 1, |(path, entry, first)| match first {
                Some(_) => Ok(File::default()),
                None => describe(path, entry),
            });
            for ((path, _, first), file) in batch.iter().zip(read) {
                files.push(first.map_or(file, |first| Ok(files[first].clone().at(path)))?);
            }
        }
        let distribution = Distribution::of(tree)?.with_licenses(tree);
        notices::describe_crates(tree, &mut files);
        let packages = languages::assign(languages::find(tree, &distribution, read), &mut files);
        Ok(Self { reader: READER.to_owned(), distribution, files, packages })
    }

    /// The one that the layout has, unless it is damaged or from another version.
    pub(crate) fn kept(image: &Image) -> Option<Self> {
        let file = image.sidecar(Sidecar::Inventory).filter(|file| file.size() <= MAX_SIZE)?;
        let inventory: Self = serde_json::from_reader(BufReader::new(file.open().ok()?)).ok()?;
        (inventory.reader == READER).then_some(inventory)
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

/// The Python, npm and Maven packages of `tree`, and their runtimes: each as `TYPE/NAME`, and its version.
pub fn language_packages(tree: &Tree) -> Result<Vec<(String, String)>> {
    let findings = languages::find(tree, &Distribution::of(tree)?, Reader::read);
    let packages = findings.into_iter().flat_map(|(_, _, findings)| findings.packages);
    let named = packages.filter_map(|Found { package, .. }| {
        let (name, _) = package.purl.as_ref()?.strip_prefix("pkg:")?.split_once('@')?;
        Some((percent_decode_str(name).decode_utf8_lossy().into_owned(), package.version?))
    });
    Ok(named.collect())
}
