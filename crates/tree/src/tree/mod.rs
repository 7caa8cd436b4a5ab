//! One file system in memory: metadata only, sorted, and every entry with its origin.

mod entry;
mod insert;
mod resolve;
#[cfg(test)]
mod tests;

pub use entry::{Claim, Entry, FIXED_TIME, Kind, Meta, Origin};
pub use insert::{Conflict, OnConflict};
pub use resolve::{Resolved, Unresolved};

use crate::{Content, ImagePath};
use std::collections::{BTreeMap, HashMap, btree_map};

/// A full desktop system has about half as many.
pub(crate) const MAX_ENTRIES: usize = 1_000_000;

#[derive(Clone)]
pub struct Tree {
    root: Node,
    /// How many nodes were ever added.
    added: usize,
}

#[derive(Clone)]
struct Node {
    entry: Entry,
    children: BTreeMap<Box<[u8]>, Box<Node>>,
}

impl From<Entry> for Node {
    fn from(entry: Entry) -> Self {
        Self { entry, children: BTreeMap::new() }
    }
}

impl Default for Tree {
    fn default() -> Self {
        Self { root: Entry::folder(Claim::Standard, 0o755, &Origin::named("the root folder")).into(), added: 0 }
    }
}

impl Tree {
    /// The entry at exactly this path. No symlink is followed.
    pub fn get(&self, path: &ImagePath) -> Option<&Entry> {
        self.node(path).map(|node| &node.entry)
    }

    /// Every entry but the root: by name, and a folder before what it holds.
    pub fn iter(&self) -> impl Iterator<Item = (ImagePath, &Entry)> {
        self.below(&ImagePath::ROOT)
    }

    /// Every entry below `folder`, in the same order.
    pub fn below<'tree>(
        &'tree self,
        folder: &ImagePath,
    ) -> impl Iterator<Item = (ImagePath, &'tree Entry)> + use<'tree> {
        let mut levels: Vec<btree_map::Iter<'_, _, Box<Node>>> =
            self.node(folder).map(|node| node.children.iter()).into_iter().collect();
        let mut folder = folder.clone();
        std::iter::from_fn(move || {
            loop {
                if let Some((name, node)) = levels.last_mut()?.next() {
                    folder.push(name);
                    levels.push(node.children.iter());
                    return Some((folder.clone(), &node.entry));
                }
                levels.pop();
                folder.pop();
            }
        })
    }

    /// The names and entries directly in `folder`.
    pub fn children<'tree>(
        &'tree self,
        folder: &ImagePath,
    ) -> impl Iterator<Item = (&'tree [u8], &'tree Entry)> + use<'tree> {
        self.node(folder).into_iter().flat_map(|node| &node.children).map(|(name, node)| (&**name, &node.entry))
    }

    /// Removes the entry at exactly this path, and all below it.
    pub fn remove(&mut self, path: &ImagePath) {
        if let (Some(folder), Some(name)) = (self.node_mut(&path.parent()), path.name()) {
            folder.children.remove(name);
        }
    }

    /// A copy whose files are hard links of one another as these are, but never of these.
    pub fn detached(&self) -> Self {
        let (mut copy, mut copies) = (self.clone(), HashMap::<usize, Content>::new());
        let mut nodes = vec![&mut copy.root];
        while let Some(Node { entry, children }) = nodes.pop() {
            if let Kind::File(content) = &mut entry.kind {
                *content = copies.entry(content.identity()).or_insert_with(|| content.detached()).clone();
            }
            nodes.extend(children.values_mut().map(Box::as_mut));
        }
        copy
    }

    fn node(&self, path: &ImagePath) -> Option<&Node> {
        path.names().try_fold(&self.root, |node, name| node.children.get(name).map(Box::as_ref))
    }

    fn node_mut(&mut self, path: &ImagePath) -> Option<&mut Node> {
        path.names().try_fold(&mut self.root, |node, name| node.children.get_mut(name).map(Box::as_mut))
    }
}
