//! What reading all files of an image finds. It depends on nothing but the image, so a kept one is never stale.

mod crates;
mod distribution;
mod go;
mod linked;
mod program;

pub(crate) use distribution::{Distribution, InstalledPackage};

use linked::Program;
use scratchkit_common::{Context, Result, threads};
use scratchkit_oci::{Image, Sidecar};
use scratchkit_tree::{Entry, ImagePath, Kind, Spool, Tree};
use serde::{Deserialize, Serialize};
use sha1::Sha1;
use sha2::{Digest as _, Sha256};
use std::collections::{HashMap, HashSet};
use std::io::Read;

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

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct File {
    pub(crate) path: String,
    /// For a symlink, of its target's name.
    pub(crate) sha256: String,
    /// SPDX requires it. A symlink has none.
    pub(crate) sha1: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) program: Option<Program>,
}

impl Inventory {
    pub(crate) fn of_image(image: &Image) -> Result<Self> {
        Self::of(&image.flatten(&mut Spool::temporary()?).context("cannot read the image")?)
    }

    /// A build that still has its tree spares a later push unpacking the layers.
    pub fn of(tree: &Tree) -> Result<Self> {
        let entries = Vec::from_iter(tree.iter().filter(|(_, it)| matches!(it.kind, Kind::File(_) | Kind::Symlink(_))));
        // Of several hard links, only the first is read.
        let mut first_names = HashMap::new();
        let first_name = |(place, (_, entry)): (usize, &(ImagePath, &Entry))| {
            (place, entry.content().map_or(place, |content| *first_names.entry(content.identity()).or_insert(place)))
        };
        let places = Vec::from_iter(entries.iter().enumerate().map(first_name));
        let read = threads::map(&places, 1, |(place, first)| {
            (place == first).then(|| File::of(&entries[*place].0, entries[*place].1))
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

impl File {
    fn of(path: &ImagePath, entry: &Entry) -> Result<Self> {
        let (mut sha256, mut sha1, mut program) = (Sha256::new(), None, None);
        if let Kind::Symlink(target) = &entry.kind {
            sha256.update(target);
        } else if let Some(content) = entry.content() {
            let (mut reader, sha1) = (content.open()?, sha1.insert(Sha1::new()));
            let mut buffer = vec![0; content.size().min(1 << 17) as usize];
            while let read @ 1.. = reader.read(&mut buffer)? {
                sha256.update(&buffer[..read]);
                sha1.update(&buffer[..read]);
            }
            program = program::read(content).with_context(|| format!("cannot read {path}"))?;
        }
        let sha1 = sha1.map(|sha1| hex::encode(sha1.finalize()));
        Ok(Self { path: path.to_string(), sha256: hex::encode(sha256.finalize()), sha1, program })
    }
}
