//! Where each file came from. This is kept beside the blobs, because it names lines of a definition, and a comment
//! that moves them must not change the digest.

use crate::model::json;
use scratchkit_common::Result;
use scratchkit_tree::Tree;
use std::collections::BTreeMap;

/// A JSON object from paths to labels, without the entries that came from where their folder did.
pub(crate) fn record(tree: &Tree) -> Result<Vec<u8>> {
    let mut ancestors = Vec::new();
    let mut labels = BTreeMap::new();
    for (path, entry) in tree.iter() {
        ancestors.truncate(path.names().count() - 1);
        if ancestors.last() != Some(&&entry.origin) {
            labels.insert(path.to_string(), &entry.origin.label);
        }
        ancestors.push(&entry.origin);
    }
    json::canonical(&labels)
}

/// Empty for an image that was not built into this layout.
#[derive(Default, serde::Deserialize)]
pub struct Origins(BTreeMap<String, String>);

impl Origins {
    /// `path` is as an [`ImagePath`](crate::ImagePath) is shown.
    pub fn of(&self, path: &str) -> Option<&str> {
        let mut ancestors = std::iter::successors(Some(path), |path| Some(path.rsplit_once('/')?.0));
        ancestors.find_map(|path| self.0.get(path)).map(String::as_str)
    }
}
