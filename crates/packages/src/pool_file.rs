//! One file of a repository.

use scratchkit_oci::Digest;
use serde::{Deserialize, Serialize};

/// A file that a signed index lists. It names no host, so any mirror can serve it.
#[derive(Clone, Serialize, Deserialize)]
pub struct PoolFile {
    pub name: String,
    pub version: String,
    pub suite: String,
    /// Below the repository's URL.
    pub path: String,
    pub size: u64,
    pub digest: Digest,
}
