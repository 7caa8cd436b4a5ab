//! Manifests that several definitions name.

use scratchkit_common::{Memo, Result};
use scratchkit_oci::Digest;
use std::sync::Arc;

/// What registries have answered during one call, so that its definitions and platforms agree on a tag, and ask once.
#[derive(Clone)]
pub struct Manifests(pub(crate) Arc<Memo<String, Answer>>);

pub(crate) type Answer = Result<(Digest, Vec<u8>)>;

impl Default for Manifests {
    fn default() -> Self {
        Self(Arc::new(Memo::new(usize::MAX)))
    }
}
