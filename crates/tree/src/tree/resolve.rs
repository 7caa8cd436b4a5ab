//! Path lookup as Linux does it, with the tree as the root.

use super::entry::{Entry, Kind};
use super::nodes::{Node, Tree};
use crate::ImagePath;
use crate::path::names;
use std::fmt;

/// Linux's own limit for one lookup.
const MAX_LINKS: usize = 40;

pub struct Resolved<'tree> {
    /// The path with no symlink left in it.
    pub path: ImagePath,
    pub entry: &'tree Entry,
    /// The symlinks that were followed, in order.
    pub links: Vec<ImagePath>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Unresolved {
    /// `link` is the last symlink that led there.
    Missing {
        path: ImagePath,
        link: Option<ImagePath>,
    },
    NotAFolder(ImagePath),
    /// The user may not search this folder.
    Closed(ImagePath),
    Loop(ImagePath),
}

impl fmt::Display for Unresolved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing { path, link: None } => write!(f, "{path} is not in the image"),
            Self::Missing { path, link: Some(link) } => write!(f, "{path} is not in the image (after the link {link})"),
            Self::NotAFolder(path) => write!(f, "{path} is not a folder"),
            Self::Closed(path) => write!(f, "the user may not enter the folder {path}"),
            Self::Loop(path) => write!(f, "the symlink {path} leads in a circle"),
        }
    }
}

impl std::error::Error for Unresolved {}

impl Tree {
    /// Looks `path` up from the root, following every symlink. It may contain `..`, which stops at the root.
    pub fn resolve(&self, path: impl AsRef<[u8]>) -> Result<Resolved<'_>, Unresolved> {
        self.resolve_as(path, |_| true)
    }

    /// The same for a user who can pass only through the folders that `may_enter` accepts.
    pub fn resolve_as(
        &self,
        path: impl AsRef<[u8]>,
        may_enter: impl Fn(&Entry) -> bool,
    ) -> Result<Resolved<'_>, Unresolved> {
        self.walk(&mut names(path.as_ref()).rev().collect(), may_enter)
    }

    /// `remaining` has the next name last. After a failure, it holds the names that were not reached.
    pub(super) fn walk<'tree: 'name, 'name>(
        &'tree self,
        remaining: &mut Vec<&'name [u8]>,
        may_enter: impl Fn(&Entry) -> bool,
    ) -> Result<Resolved<'tree>, Unresolved> {
        let mut ancestors: Vec<&Node> = Vec::new();
        let (mut node, mut path, mut links) = (&self.root, ImagePath::ROOT, Vec::new());
        while let Some(name) = remaining.pop() {
            if !node.entry.is_folder() {
                return Err(Unresolved::NotAFolder(path));
            }
            if !may_enter(&node.entry) {
                return Err(Unresolved::Closed(path));
            }
            if name == b".." {
                node = ancestors.pop().unwrap_or(node);
                path.pop();
                continue;
            }
            path.push(name);
            let Some(child) = node.children.get(name) else {
                return Err(Unresolved::Missing { path, link: links.pop() });
            };
            let Kind::Symlink(target) = &child.entry.kind else {
                ancestors.push(std::mem::replace(&mut node, child));
                continue;
            };
            if links.len() == MAX_LINKS {
                return Err(Unresolved::Loop(path));
            }
            links.push(path.clone());
            path.pop();
            if target.starts_with(b"/") {
                (node, path) = (&self.root, ImagePath::ROOT);
                ancestors.clear();
            }
            remaining.extend(names(target).rev());
        }
        Ok(Resolved { path, entry: &node.entry, links })
    }

    /// Where `path` is once the symlinks among its parents are followed. Its last name need not exist.
    pub fn real_path(&self, path: &ImagePath) -> Option<ImagePath> {
        self.resolve(path.parent().relative()).ok()?.path.join(path.name()?).ok()
    }
}
