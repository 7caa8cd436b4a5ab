//! An image as its first process sees it.

use crate::finding::{Finding, unloadable};
use crate::loader::Loader;
use scratchkit_common::Result;
use scratchkit_oci::{Platform, RunConfig};
use scratchkit_tree::{Entry, Ids, ImagePath, Resolved, RunAs, Tree, Unresolved};
use std::cell::RefCell;
use std::collections::BTreeSet;

pub(crate) const READ: u32 = 4;
pub(crate) const EXECUTE: u32 = 1;

#[derive(Clone, Copy)]
pub(crate) struct Container<'a> {
    pub(crate) tree: &'a Tree,
    pub(crate) platform: Platform,
    pub(crate) loader: &'a Loader<'a>,
    pub(crate) user: &'a RunAs,
    pub(crate) run: &'a RunConfig,
    /// What `tools` under `[runtime]` can add, for hints.
    pub(crate) tools: &'a [&'a str],
    /// A missing working folder is left to the runtime, which makes one that belongs to root.
    pub(crate) creates_working_folder: bool,
    /// The dynamically linked programs that the checks have started so far.
    pub(crate) started: &'a RefCell<BTreeSet<ImagePath>>,
}

impl<'a> Container<'a> {
    /// Looks a path up as the user, from the working folder.
    pub(crate) fn resolve(&self, path: impl AsRef<[u8]>) -> Result<Resolved<'a>, Unresolved> {
        let start = if path.as_ref().starts_with(b"/") { "" } else { &self.run.working_dir };
        self.tree.resolve_as([start.as_bytes(), b"/", path.as_ref()].concat(), |folder| self.may(EXECUTE, folder))
    }

    pub(crate) fn variable(&self, name: &[u8]) -> Option<&'a [u8]> {
        self.run.var(str::from_utf8(name).ok()?).map(str::as_bytes)
    }

    /// Root is taken to have its default capabilities.
    pub(crate) fn may(&self, access: u32, entry: &Entry) -> bool {
        if self.user.ids.uid == 0 {
            return access == READ || entry.is_folder() || entry.meta.mode & 0o111 != 0;
        }
        self.user.access(&entry.meta) & access != 0
    }

    pub(crate) fn denied(&self, verb: &str, found: &Resolved<'_>) -> Box<Finding> {
        let (Ids { uid, gid }, meta) = (self.user.ids, &found.entry.meta);
        let message = format!(
            "the user {uid}:{gid} may not {verb} {}, which has mode {:04o} and owner {}:{} (from {})",
            found.path, meta.mode, meta.uid, meta.gid, found.entry.origin
        );
        unloadable(message, "give it mode = \"0755\", or another `owner`")
    }

    pub(crate) fn unreachable(&self, unresolved: &Unresolved) -> Box<Finding> {
        if let Unresolved::Closed(path) = unresolved
            && let Ok(folder) = self.tree.resolve(path.relative())
        {
            return self.denied("enter", &folder);
        }
        unloadable(unresolved.to_string(), "correct the path")
    }
}

pub(crate) fn text(word: &[u8]) -> String {
    String::from_utf8_lossy(word).into_owned()
}
