//! Where each file came from. This is kept beside the blobs, because it names lines of a definition, and a comment that
//! moves them must not change the digest.

use crate::format::stored_record;
use scratchkit_common::{Result, bail};
use scratchkit_oci::{Image, Sidecar};
use scratchkit_tree::{Origin, Provider, Tree};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

const MAX_SIZE: u64 = 1 << 30;

/// Empty for an image that is not in the layout that it was built into.
pub struct Origins {
    origins: Vec<Origin>,
    /// A tree of names, with the root first, so that a lookup reads its path only once.
    nodes: Vec<Node>,
}

#[derive(Default)]
struct Node {
    /// An index into `origins`. Without one, the entry came from where its folder did.
    origin: Option<usize>,
    /// Indexes into `nodes`.
    children: BTreeMap<Box<str>, usize>,
}

/// The file in the layout.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    origins: Vec<Origin>,
    /// Each path's index into `origins`, without the entries that came from where their folder did.
    paths: BTreeMap<String, usize>,
}

impl Origins {
    /// What a layout stores for the image of `tree`, and [`Origins::of_image`] reads.
    pub fn encode(tree: &Tree) -> Vec<u8> {
        let (mut stored, mut indexes) = (Stored::default(), HashMap::new());
        // The folders above the current entry, each as the length of its path and its origin.
        let mut folders: Vec<(usize, &Arc<Origin>)> = Vec::new();
        for (path, entry) in tree.iter() {
            let parent_length = path.relative().iter().rposition(|byte| *byte == b'/').unwrap_or(0);
            while folders.pop_if(|(length, _)| *length > parent_length).is_some() {}
            if folders.last().is_none_or(|(_, origin)| *origin != &entry.origin) {
                let index = indexes.entry(&entry.origin).or_insert_with(|| {
                    stored.origins.push(Origin::clone(&entry.origin));
                    stored.origins.len() - 1
                });
                stored.paths.insert(path.to_string(), *index);
            }
            folders.push((path.relative().len(), &entry.origin));
        }
        serde_json::to_vec(&stored).expect("all keys are text")
    }

    pub fn of_image(image: &Image) -> Result<Self> {
        let Some(file) = image.sidecar(Sidecar::Origins) else { return Ok(Self::default()) };
        if let Some(origins) = Self::decode(&file.read_at_most(MAX_SIZE)?) {
            return Ok(origins);
        }
        // If a newer scratchkit wrote it, the record says so.
        stored_record(image)?;
        bail!("the layout's list of the files' origins is damaged", hint = "build the image again")
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let Ok(Stored { origins, paths }) = serde_json::from_slice(bytes) else { return Self::decode_format_1(bytes) };
        let mut all = Self { origins, ..Self::default() };
        for (path, index) in paths {
            all.origins.get(index)?;
            all.node_at(&path).origin = Some(index);
        }
        Some(all)
    }

    /// Format 1 gave each path a description only.
    fn decode_format_1(bytes: &[u8]) -> Option<Self> {
        let mut all = Self::default();
        for (path, label) in serde_json::from_slice::<BTreeMap<String, String>>(bytes).ok()? {
            all.set(&path, Origin { provider: Provider::Named(label), package: None, is_generated: false });
        }
        Some(all)
    }

    pub fn set(&mut self, path: &str, origin: Origin) {
        self.node_at(path).origin = Some(self.origins.len());
        self.origins.push(origin);
    }

    /// Adds the node if it is missing.
    fn node_at(&mut self, path: &str) -> &mut Node {
        let mut index = 0;
        for name in names(path) {
            let next_free = self.nodes.len();
            index = *self.nodes[index].children.entry(name.into()).or_insert(next_free);
            if index == next_free {
                self.nodes.push(Node::default());
            }
        }
        &mut self.nodes[index]
    }

    /// `path` is absolute, as in `/usr/bin/app`.
    pub fn of(&self, path: &str) -> Option<&Origin> {
        let (mut node, mut nearest) = (&self.nodes[0], None);
        for name in names(path) {
            let Some(child) = node.children.get(name) else { break };
            node = &self.nodes[*child];
            nearest = node.origin.or(nearest);
        }
        Some(&self.origins[nearest?])
    }
}

impl Default for Origins {
    fn default() -> Self {
        Self { origins: Vec::new(), nodes: vec![Node::default()] }
    }
}

fn names(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|name| !name.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;
    use scratchkit_tree::{Entry, OnConflict};

    #[test]
    fn every_entry_gets_its_own_origin_back_and_only_changes_are_stored() {
        let (mut tree, deep) = (Tree::default(), "/d".repeat(2000));
        let (bottom, beside) = (format!("{deep}/x"), format!("{deep}/y"));
        let paths = ["/a/b/c", "/a/b/d", "/a/b-c", "/a/bb/e", "/a/z", "/ab", &bottom, &beside, "/d/e"];
        for (path, name) in paths.into_iter().zip(["one", "two"].into_iter().cycle()) {
            tree.insert(&path.parse().unwrap(), Entry::symlink("x", &Origin::named(name)), OnConflict::Fail).unwrap();
        }
        let bytes = Origins::encode(&tree);
        let origins = Origins::decode(&bytes).unwrap();
        for (path, entry) in tree.iter() {
            assert_eq!(origins.of(&path.to_string()), Some(&*entry.origin), "{path}");
        }
        assert_eq!(origins.of("/absent/a"), None);
        let stored: Stored = serde_json::from_slice(&bytes).unwrap();
        assert_eq!(Vec::from_iter(stored.paths.keys()), ["/a", "/a/b/d", "/a/bb", "/ab", "/d", &beside]);
    }

    #[test]
    fn an_index_without_an_origin_is_damage() {
        assert!(Origins::decode(br#"{"origins":[],"paths":{"/a":0}}"#).is_none());
    }
}
