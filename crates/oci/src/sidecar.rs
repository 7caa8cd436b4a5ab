//! Files about an image that a layout keeps beside its blobs, where they change no digest and other tools ignore them.

use crate::store::Store;
use crate::{Content, Digest, Image};
use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;

/// Each kind has a folder, with a file for each manifest.
#[derive(Clone, Copy)]
pub enum Sidecar {
    /// Where each file came from.
    Origins,
    /// What the image was built from.
    Record,
    /// What reading all its files found. It can be made again.
    Survey,
}

impl Sidecar {
    pub(crate) const fn folder(self) -> &'static str {
        match self {
            Self::Origins => "scratchkit-origins",
            Self::Record => "scratchkit-records",
            Self::Survey => "scratchkit-surveys",
        }
    }

    pub(crate) fn file_name(self, manifest: &Digest) -> String {
        format!("{}/{}", self.folder(), manifest.digest())
    }
}

impl Image {
    pub fn sidecar(&self, kind: Sidecar) -> Option<Content> {
        self.store.file(&kind.file_name(&self.digest))
    }

    /// Adds one to the finished layout that this image is in.
    pub fn keep_sidecar(&self, kind: Sidecar, bytes: &[u8]) -> io::Result<()> {
        let Store::Folder(layout) = &*self.store else { return Err(io::ErrorKind::ReadOnlyFilesystem.into()) };
        let folder = layout.join(kind.folder());
        let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        file.write_all(bytes)?;
        Ok(file.persist(layout.join(kind.file_name(&self.digest))).map(drop)?)
    }
}
