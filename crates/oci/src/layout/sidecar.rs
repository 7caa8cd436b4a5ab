//! Files about an image that a layout keeps beside its blobs, where they change no digest and other tools ignore them.

use crate::Digest;

/// Each kind has a folder, with a file for each manifest.
#[derive(Clone, Copy)]
pub enum Sidecar {
    /// Where each file came from.
    Origins,
    /// What the image was built from.
    Record,
    /// What reading all its files found. It can be made again.
    Inventory,
}

impl Sidecar {
    pub const fn folder(self) -> &'static str {
        match self {
            Self::Origins => "scratchkit-origins",
            Self::Record => "scratchkit-records",
            Self::Inventory => "scratchkit-surveys",
        }
    }

    pub(crate) fn file_name(self, manifest: &Digest) -> String {
        format!("{}/{}", self.folder(), manifest.digest())
    }
}
