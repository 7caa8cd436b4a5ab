//! The private folder in which a build collects its blobs, and the commit that moves them into the layout.

use super::collect;
use super::index::{self, Tagging, index_bytes};
use super::names::BLOBS;
use super::names::{BY_DIGEST, MARKER};
use super::sidecar::Sidecar;
use crate::model::json;
use crate::{Repository, Tag};
use oci_spec::image::{Descriptor, Digest, MediaType};
use scratchkit_common::{Context, Result, TempFolder, bail, ensure};
use scratchkit_tree::digest;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;

/// Each sync waits for the disk. One of the whole file system waits once, but also for what others have written.
const SYNCED_ONE_BY_ONE: usize = 64;

/// The blobs of one build. Dropping it leaves the layout as it was.
pub struct Staging {
    pub(super) layout: PathBuf,
    pub(super) folder: TempFolder,
    /// How many blobs were begun.
    pub(super) partials: AtomicU64,
}

impl Staging {
    /// `layout` is a layout, an empty folder, or not there yet.
    pub fn open(layout: &Path) -> Result<Self> {
        Self::try_open(layout).with_context(|| format!("cannot write to {}", layout.display()))
    }

    fn try_open(layout: &Path) -> Result<Self> {
        if layout.is_file() {
            bail!("it is a file", hint = "a layout is a folder; to get one file, ask for an archive");
        }
        if layout.exists() {
            let names = fs::read_dir(layout)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
            let stranger = names.iter().find(|name| !TempFolder::is_name_of_one(name) && *name != "lost+found");
            // The marker is a build's first file there, so it is looked for last.
            if let Some(name) = stranger.filter(|_| !layout.join(MARKER.0).is_file()) {
                bail!("it is not an OCI layout, and holds {name:?}", hint = "write to a new or empty folder");
            }
        }
        let folder = TempFolder::new_in(layout)?;
        // Not `create_dir_all`, which would bring back a folder that an interruption has just removed.
        for subfolder in ["blobs"].into_iter().chain(BY_DIGEST) {
            fs::create_dir(folder.path().join(subfolder))?;
        }
        Ok(Self { layout: layout.to_owned(), folder, partials: AtomicU64::new(0) })
    }

    pub(crate) fn put_json(&self, media_type: MediaType, document: &impl serde::Serialize) -> Result<Descriptor> {
        let bytes = json::canonical(document)?;
        let (noun, limit, cure) = match media_type {
            MediaType::ImageConfig => ("config", json::MAX_SIZE, "shorten its labels, variables and arguments"),
            _ => ("manifest", json::MAX_MANIFEST, "shorten its annotations"),
        };
        ensure!(
            bytes.len() as u64 <= limit,
            "the image's {noun} would have {} bytes, and registries and runtimes take {} MiB at most",
            bytes.len(),
            limit >> 20,
            hint = "{cure}"
        );
        let digest = digest::of(&bytes);
        self.put(&digest::blob_name(&digest), &bytes)?;
        Ok(Descriptor::new(media_type, bytes.len() as u64, digest))
    }

    pub fn put_sidecar(&self, kind: Sidecar, manifest: &Digest, bytes: &[u8]) -> Result<()> {
        self.put(&kind.file_name(manifest), bytes)
    }

    /// Two images of one build may have the same file, so it is put whole.
    fn put(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let (partial, earlier) = (self.partial_path(), self.layout.join(name));
        // To replace a file with its like would cost a rebuild more time at the disk than anything else.
        let is_unchanged = earlier.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() == bytes.len() as u64)
            && fs::read(&earlier).is_ok_and(|found| found == bytes)
            && fs::hard_link(&earlier, &partial).is_ok();
        let written = if is_unchanged { Ok(()) } else { fs::write(&partial, bytes) };
        Ok(written.and_then(|()| fs::rename(&partial, self.path(name))).map_err(|error| self.describe(error))?)
    }

    /// The staged blobs, which can be read as a layout that has no index.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Points `tags` at `top`. Other images and referrers stay, and blobs that nothing uses any more go.
    pub fn commit(self, top: &Descriptor, name: &Repository, tags: &[Tag]) -> Result<()> {
        self.commit_all(&[Tagging { top, name, tags }])
    }

    /// The same for several images at once, which the layout then knows as `NAME:TAG`.
    pub fn commit_all(self, images: &[Tagging<'_>]) -> Result<()> {
        self.try_commit(images).with_context(|| format!("cannot write to {}", self.layout.display()))
    }

    fn try_commit(&self, images: &[Tagging<'_>]) -> Result<()> {
        let mut staged = Vec::new();
        for subfolder in BY_DIGEST {
            for entry in fs::read_dir(self.path(subfolder))? {
                staged.push(Path::new(subfolder).join(entry?.file_name()));
            }
        }
        // A rebuild stages most layers as links to the layout's own, which an earlier commit has synced.
        let inode = |folder: &Path, name: &Path| folder.join(name).metadata().ok().map(|it| (it.dev(), it.ino()));
        let new = Vec::from_iter(staged.iter().filter(|it| inode(self.folder(), it) != inode(&self.layout, it)));
        if new.len() > SYNCED_ONE_BY_ONE {
            rustix::fs::syncfs(File::open(self.folder.path())?)?;
        } else {
            new.iter().try_for_each(|name| File::open(self.folder.path().join(name))?.sync_all())?;
        }
        let layout = lock(&self.layout)?;
        // All that needs room is written before anything moves.
        let (mut index, replaced) = index::retagged(&self.layout, images)?;
        let signed = collect::referred_to(&self.layout, &index, replaced)?;
        index["manifests"].as_array_mut().expect("it was just set").extend(signed);
        self.write_synced("index.json", &index_bytes(&index)?)?;
        if !self.layout.join(MARKER.0).exists() {
            self.write_synced(MARKER.0, MARKER.1)?;
            self.move_in(MARKER.0)?;
        }
        BY_DIGEST.iter().try_for_each(|subfolder| fs::create_dir_all(self.layout.join(subfolder)))?;
        staged.iter().try_for_each(|name| self.move_in(name))?;
        File::open(self.layout.join(BLOBS))?.sync_all()?;
        self.move_in("index.json")?;
        layout.sync_all()?;
        collect::remove_unused(&self.layout, &index)
    }

    fn write_synced(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let mut file = File::create(self.path(name))?;
        file.write_all(bytes)?;
        file.sync_all()
    }

    fn move_in(&self, name: impl AsRef<Path>) -> io::Result<()> {
        fs::rename(self.folder.path().join(&name), self.layout.join(&name))
    }

    pub(super) fn describe(&self, error: io::Error) -> io::Error {
        io::Error::new(error.kind(), format!("cannot write to {}: {error}", self.layout.display()))
    }
}

/// The lock is on the folder itself, so it leaves no file behind, and ends with the process.
fn lock(folder: &Path) -> io::Result<File> {
    let folder = File::open(folder)?;
    folder.lock()?;
    Ok(folder)
}
