//! The tree itself: looking entries up by their exact paths, and listing them.

use super::entry::{Claim, Entry, Kind};
use crate::{Content, ImagePath, Origin};
use std::collections::{BTreeMap, HashMap, btree_map};

#[derive(Clone)]
pub struct Tree {
    pub(super) root: Node,
    pub(super) added: Added,
}

/// What was ever added to a tree.
#[derive(Clone, Default)]
pub(super) struct Added {
    pub(super) entries: usize,
    /// The length of their paths and link targets.
    pub(super) text: usize,
}

pub(super) struct Node {
    pub(super) entry: Entry,
    pub(super) children: BTreeMap<Box<[u8]>, Box<Node>>,
}

impl Node {
    pub(super) fn descend(&mut self, path: &ImagePath) -> Option<&mut Self> {
        path.names().try_fold(self, |node, name| node.children.get_mut(name).map(Box::as_mut))
    }
}

impl From<Entry> for Node {
    fn from(entry: Entry) -> Self {
        Self { entry, children: BTreeMap::new() }
    }
}

// A path may be 2,000 folders deep, which is too deep for a thread's stack. So these two do not recurse.
impl Clone for Node {
    fn clone(&self) -> Self {
        let mut top = Self::from(self.entry.clone());
        let mut pending = vec![(self, &mut top)];
        while let Some((from, to)) = pending.pop() {
            let copies = from.children.iter().map(|(name, child)| (name.clone(), Box::new(child.entry.clone().into())));
            to.children = copies.collect();
            pending.extend(from.children.values().map(Box::as_ref).zip(to.children.values_mut().map(Box::as_mut)));
        }
        top
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        let mut pending = Vec::from_iter(std::mem::take(&mut self.children).into_values());
        while let Some(mut node) = pending.pop() {
            pending.extend(std::mem::take(&mut node.children).into_values());
        }
    }
}

impl Default for Tree {
    fn default() -> Self {
        Self {
            root: Entry::folder(Claim::Standard, 0o755, &Origin::named("the root folder")).into(),
            added: Default::default(),
        }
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

    /// The entry at exactly `path`, and then every entry below it.
    pub fn at_and_below<'tree>(
        &'tree self,
        path: &ImagePath,
    ) -> impl Iterator<Item = (ImagePath, &'tree Entry)> + use<'tree> {
        self.get(path).map(|entry| (path.clone(), entry)).into_iter().chain(self.below(path))
    }

    /// The names and entries directly in `folder`.
    pub fn children<'tree>(
        &'tree self,
        folder: &ImagePath,
    ) -> impl Iterator<Item = (&'tree [u8], &'tree Entry)> + use<'tree> {
        self.node(folder).into_iter().flat_map(|node| &node.children).map(|(name, node)| (&**name, &node.entry))
    }

    /// Sets the time of the entry at exactly this path, if there is one.
    pub fn set_mtime(&mut self, path: &ImagePath, seconds: u64) {
        if let Some(node) = self.node_mut(path) {
            node.entry.meta.mtime = seconds;
        }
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

    pub(super) fn node(&self, path: &ImagePath) -> Option<&Node> {
        path.names().try_fold(&self.root, |node, name| node.children.get(name).map(Box::as_ref))
    }

    pub(super) fn node_mut(&mut self, path: &ImagePath) -> Option<&mut Node> {
        self.root.descend(path)
    }
}
