//! What reading all files of an image finds. It depends on nothing but the image, so a kept one is never stale.

mod crates;
mod distribution;
mod go;
mod program;

pub(super) use distribution::{Distribution, Installed};

use super::Package;
use scratchkit_common::{Context, Result};
use scratchkit_oci::{Image, Sidecar};
use scratchkit_tree::{Entry, ImagePath, Kind, Tree};
use serde::{Deserialize, Serialize};
use sha1::Sha1;
use sha2::{Digest as _, Sha256};
use std::io::Read;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// Another builder may find more in the same files.
const READER: &str = concat!(env!("CARGO_PKG_VERSION"), "/1");
const MAX_SIZE: u64 = 1 << 30;

#[derive(Serialize, Deserialize)]
pub(super) struct Survey {
    reader: String,
    pub(super) distribution: Distribution,
    /// Regular files and symlinks.
    pub(super) files: Vec<File>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct File {
    pub(super) path: String,
    /// For a symlink, of its target's name.
    pub(super) sha256: String,
    /// SPDX requires it. A symlink has none.
    pub(super) sha1: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) program: Option<Program>,
}

/// What an ELF file says of itself.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Program {
    /// Crates and Go modules.
    pub(super) modules: Vec<Package>,
    pub(super) compilers: Vec<String>,
    /// Why `modules` may be incomplete.
    pub(super) trouble: Option<String>,
}

impl Survey {
    pub(super) fn of(tree: &Tree) -> Result<Self> {
        let entries: Vec<_> =
            tree.iter().filter(|(_, it)| matches!(it.kind, Kind::File(_) | Kind::Symlink(_))).collect();
        let files: Vec<OnceLock<Result<File>>> = entries.iter().map(|_| OnceLock::new()).collect();
        let next = AtomicUsize::new(0);
        let work = || {
            let mut buffer = vec![0; 1 << 17];
            for place in std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)) {
                let Some((path, entry)) = entries.get(place) else { return };
                files[place].get_or_init(|| File::of(path, entry, &mut buffer));
            }
        };
        let jobs = thread::available_parallelism()?.get().min(entries.len());
        thread::scope(|scope| (0..jobs).for_each(|_| drop(scope.spawn(work))));
        let files = files.into_iter().filter_map(OnceLock::into_inner).collect::<Result<_>>()?;
        Ok(Self { reader: READER.to_owned(), distribution: Distribution::of(tree)?, files })
    }

    pub(super) fn kept(image: &Image) -> Option<Self> {
        let bytes = image.sidecar(Sidecar::Survey)?.read_at_most(MAX_SIZE).ok()?;
        serde_json::from_slice(&bytes).ok().filter(|survey: &Self| survey.reader == READER)
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("all keys are text")
    }
}

/// The crates and Go modules in the programs of `tree`: each as `cargo/NAME` or `golang/NAME`, and its version.
pub fn linked_modules(tree: &Tree) -> Result<Vec<(String, String)>> {
    let mut modules = Vec::new();
    for (path, content) in tree.iter().filter_map(|(path, entry)| Some((path, entry.content()?))) {
        let program = program::read(content).with_context(|| format!("cannot read {path}"))?;
        modules.extend(program.into_iter().flat_map(|it| it.modules).filter_map(|module| {
            let (kind, _) = module.purl.as_ref()?.strip_prefix("pkg:")?.split_once('/')?;
            Some((format!("{kind}/{}", module.name), module.version?))
        }));
    }
    Ok(modules)
}

impl File {
    fn of(path: &ImagePath, entry: &Entry, buffer: &mut [u8]) -> Result<Self> {
        let (mut sha256, mut sha1, mut program) = (Sha256::new(), None, None);
        if let Kind::Symlink(target) = &entry.kind {
            sha256.update(target);
        } else if let Some(content) = entry.content() {
            let (mut reader, sha1) = (content.open()?, sha1.insert(Sha1::new()));
            while let read @ 1.. = reader.read(buffer)? {
                sha256.update(&buffer[..read]);
                sha1.update(&buffer[..read]);
            }
            program = program::read(content).with_context(|| format!("cannot read {path}"))?;
        }
        let sha1 = sha1.map(|sha1| hex::encode(sha1.finalize()));
        Ok(Self { path: path.to_string(), sha256: hex::encode(sha256.finalize()), sha1, program })
    }
}
