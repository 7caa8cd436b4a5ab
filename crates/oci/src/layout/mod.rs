//! Writing into an OCI layout so that a reader, a second writer or a crash never sees half of anything.
//!
//! A build collects its blobs in a private folder inside the layout. They move into place, and `index.json` is
//! replaced, under a lock on the layout.

mod collect;
mod index;

pub(crate) use index::{IMAGE_NAME, REF_NAME, index_of, named};

use crate::digest::{Hashing, blob_name};
use crate::{Repository, Sidecar, Tag, json};
use anyhow::{Context, Result, bail};
use oci_spec::image::{Descriptor, Digest, MediaType};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub(crate) const MARKER: (&str, &[u8]) = ("oci-layout", br#"{"imageLayoutVersion":"1.0.0"}"#);
const STAGING_PREFIX: &str = ".scratchkit-staging-";
const BLOBS: &str = "blobs/sha256";
/// Their files are named by a digest, and live as long as the blob of that digest.
pub(crate) const BY_DIGEST: [&str; 4] =
    [BLOBS, Sidecar::Origins.folder(), Sidecar::Record.folder(), Sidecar::Survey.folder()];

/// The blobs of one build. Dropping it leaves the layout as it was.
pub struct Staging {
    layout: PathBuf,
    folder: tempfile::TempDir,
    /// Held while the build lives, so that others can tell this folder from one that a killed build left.
    _in_use: File,
    // Last, so that it acts after `folder` is gone.
    _created: Option<RemoveIfEmpty>,
}

struct RemoveIfEmpty(PathBuf);

impl Drop for RemoveIfEmpty {
    fn drop(&mut self) {
        // It fails, rightly, when any build has put something there.
        let _ = fs::remove_dir(&self.0);
    }
}

impl Staging {
    /// `layout` is a layout, an empty folder, or not there yet.
    pub fn open(layout: &Path) -> Result<Self> {
        Self::try_open(layout).with_context(|| format!("cannot write to {}", layout.display()))
    }

    fn try_open(layout: &Path) -> Result<Self> {
        if layout.is_file() {
            bail!("it is a file\nhint: --out takes a folder, and --archive writes a file");
        }
        let created = (!layout.exists()).then(|| RemoveIfEmpty(layout.to_owned()));
        fs::create_dir_all(layout)?;
        let _lock = lock(layout)?;
        let mut stranger = None;
        for entry in fs::read_dir(layout)? {
            let entry = entry?;
            if !entry.file_name().as_encoded_bytes().starts_with(STAGING_PREFIX.as_bytes()) {
                stranger = Some(entry.file_name());
            } else if File::open(entry.path()).is_ok_and(|folder| folder.try_lock().is_ok()) {
                // Its owner may be removing it at this moment.
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        if let Some(name) = stranger.filter(|name| name != "lost+found" && !layout.join(MARKER.0).is_file()) {
            bail!("it is not an OCI layout, and holds {name:?}\nhint: give --out a new or empty folder");
        }
        let folder = tempfile::Builder::new().prefix(STAGING_PREFIX).tempdir_in(layout)?;
        for subfolder in BY_DIGEST {
            fs::create_dir_all(folder.path().join(subfolder))?;
        }
        Ok(Self { layout: layout.to_owned(), _in_use: lock(folder.path())?, folder, _created: created })
    }

    /// Only one blob is open at a time.
    pub(crate) fn new_blob(&self) -> Result<BlobWriter<'_>> {
        let file = File::create(self.path("partial")).map_err(|error| self.describe(error))?;
        Ok(BlobWriter { staging: self, file: Hashing::new(file) })
    }

    pub(crate) fn put_json(&self, media_type: MediaType, document: &impl serde::Serialize) -> Result<Descriptor> {
        let mut blob = self.new_blob()?;
        blob.write_all(&json::canonical(document)?)?;
        blob.finish(media_type)
    }

    pub fn put_sidecar(&self, kind: Sidecar, manifest: &Digest, bytes: &[u8]) -> Result<()> {
        Ok(fs::write(self.path(&kind.file_name(manifest)), bytes).map_err(|error| self.describe(error))?)
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Points `tags` at `top`. Other tags of the layout stay, and blobs that nothing uses any more go.
    pub fn commit(self, top: &Descriptor, name: &Repository, tags: &[Tag]) -> Result<()> {
        self.try_commit(top, name, tags).with_context(|| format!("cannot write to {}", self.layout.display()))
    }

    fn try_commit(&self, top: &Descriptor, name: &Repository, tags: &[Tag]) -> Result<()> {
        let layout = lock(&self.layout)?;
        let index = index::retagged(&self.layout, top, name, tags)?;
        if !self.layout.join(MARKER.0).exists() {
            self.replace(MARKER.0, MARKER.1)?;
        }
        for subfolder in BY_DIGEST {
            let target = self.layout.join(subfolder);
            fs::create_dir_all(&target)?;
            for entry in fs::read_dir(self.path(subfolder))? {
                let entry = entry?;
                fs::rename(entry.path(), target.join(entry.file_name()))?;
            }
        }
        File::open(self.layout.join(BLOBS))?.sync_all()?;
        self.replace("index.json", &json::canonical(&index)?)?;
        layout.sync_all()?;
        collect::remove_unused(&self.layout, &index)
    }

    fn replace(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let mut file = File::create(self.path(name))?;
        file.write_all(bytes)?;
        file.sync_all()?;
        fs::rename(self.path(name), self.layout.join(name))
    }

    fn describe(&self, error: io::Error) -> io::Error {
        io::Error::new(error.kind(), format!("cannot write to {}: {error}", self.layout.display()))
    }
}

/// The lock is on the folder itself, so it leaves no file behind, and ends with the process.
fn lock(folder: &Path) -> io::Result<File> {
    let folder = File::open(folder)?;
    folder.lock()?;
    Ok(folder)
}

pub(crate) struct BlobWriter<'a> {
    staging: &'a Staging,
    file: Hashing<File>,
}

impl BlobWriter<'_> {
    pub(crate) fn finish(self, media_type: MediaType) -> Result<Descriptor> {
        let (staging, digest) = (self.staging, self.file.digest());
        self.file.inner.sync_all().map_err(|error| staging.describe(error))?;
        fs::rename(staging.path("partial"), staging.path(&blob_name(&digest)))?;
        Ok(Descriptor::new(media_type, self.file.size, digest))
    }
}

impl Write for BlobWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).map_err(|error| self.staging.describe(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
