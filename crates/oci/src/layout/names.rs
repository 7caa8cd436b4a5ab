//! The files and folders of a layout.

use super::sidecar::Sidecar;

pub(crate) const MARKER: (&str, &[u8]) = ("oci-layout", br#"{"imageLayoutVersion":"1.0.0"}"#);
pub(super) const BLOBS: &str = "blobs/sha256";
/// Their files are named by a digest, and live as long as the blob of that digest.
pub(crate) const BY_DIGEST: [&str; 4] =
    [BLOBS, Sidecar::Origins.folder(), Sidecar::Record.folder(), Sidecar::Inventory.folder()];
