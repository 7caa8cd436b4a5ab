//! The annotations by which a manifest names the image that it was built on.

use crate::{Digest, Graph, Manifest, Reference, Repository};
use std::collections::HashMap;

pub const BASE_NAME: &str = "org.opencontainers.image.base.name";
/// Of the base's manifest for the same platform.
pub const BASE_DIGEST: &str = "org.opencontainers.image.base.digest";

impl Graph {
    /// For each layer of an image that names its base, that base's repository. No manifest says where its base ends.
    pub fn base_repositories(&self) -> HashMap<Digest, Repository> {
        let mut found = HashMap::new();
        for manifest in self.documents.iter().filter_map(|document| Manifest::parse(&document.bytes).ok()) {
            let name = manifest.annotations.as_ref().and_then(|all| all.get(BASE_NAME)?.parse::<Reference>().ok());
            if let (Some(name), Ok((_, layers))) = (name, manifest.parts()) {
                found.extend(layers.iter().map(|layer| (layer.digest().clone(), name.repository().clone())));
            }
        }
        found
    }
}
