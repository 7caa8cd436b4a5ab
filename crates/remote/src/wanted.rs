//! A file to fetch, and the places that may have it.

use scratchkit_common::Result;
use scratchkit_oci::{Digest, Repository};
use std::path::Path;
use std::sync::Arc;

/// A file that its digest pins.
#[derive(Clone)]
pub struct Wanted {
    /// For messages.
    pub name: String,
    pub digest: Digest,
    /// `None` where a person wrote the checksum beside a URL. The cache then answers only for a URL that has served it.
    pub size: Option<u64>,
    /// Tried in order.
    pub from: Vec<Location>,
}

#[derive(Clone, PartialEq)]
pub enum Location {
    Url(String),
    Blob(Repository),
    Manifest(Repository),
    Delegated(Delegate),
}

/// Has another program write the file to the path given. What it writes is verified like any download.
#[derive(Clone)]
pub struct Delegate(pub Arc<Writer>);
type Writer = dyn Fn(&Path) -> Result<()> + Send + Sync;

impl PartialEq for Delegate {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
