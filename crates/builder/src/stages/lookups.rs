//! What the definitions of one call learn from servers together, so that each server is asked once.

use crate::cache;
use scratchkit_packages::Repositories;
use scratchkit_remote::Manifests;
use std::path::Path;

pub(crate) struct Lookups {
    pub(crate) repositories: Repositories,
    pub(crate) manifests: Manifests,
}

impl Lookups {
    /// `cache` keeps Debian's lists and their resolutions for later calls.
    pub(crate) fn new(cache: Option<&Path>) -> Self {
        Self { repositories: Repositories::new(cache.map(Path::to_owned)), manifests: Manifests::default() }
    }
}

impl Default for Lookups {
    fn default() -> Self {
        Self::new(cache::folder().ok().as_deref())
    }
}
