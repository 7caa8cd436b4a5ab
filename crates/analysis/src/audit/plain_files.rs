//! Which files were read and had nothing in them, so that a build reads a file once for this, and a rebuild opens only
//! those that changed.

use scratchkit_common::Result;
use scratchkit_tree::Content;
use std::fs;
use std::path::PathBuf;

/// The first half of a key that stands for a file's bytes.
pub(crate) type Key = [u8; 16];

/// Only plain files are listed, so a list that is damaged or cut short costs time and hides nothing.
#[derive(Default)]
pub struct PlainFiles {
    path: Option<PathBuf>,
    /// From the last build. Sorted.
    keys: Vec<Key>,
    /// From this build, before its audit. Sorted by identity, which holding them keeps theirs.
    early: Vec<(Content, Option<Key>)>,
}

impl PlainFiles {
    /// `path` is a file in which the builds of one definition keep the list.
    pub fn load(path: Option<PathBuf>) -> Self {
        let bytes = path.as_ref().and_then(|path| fs::read(path).ok()).unwrap_or_default();
        Self { path, keys: bytes.as_chunks().0.to_vec(), early: Vec::new() }
    }

    /// `plain` for a file that is listed, and else what `read` says. With it comes the key to list the file under.
    pub(crate) fn find_or<T>(
        &self,
        content: &Content,
        read: impl FnOnce() -> Result<T>,
        plain: T,
    ) -> Result<(T, Option<Key>)> {
        if let Ok(place) = self.early.binary_search_by_key(&content.identity(), |(content, _)| content.identity()) {
            return Ok((plain, self.early[place].1));
        }
        let shorten = |key: [u8; 32]| key.as_chunks().0[0];
        let key = self.path.as_ref().and_then(|_| content.lookup_key()).map(shorten);
        if key.is_some_and(|key| self.keys.binary_search(&key).is_ok()) {
            return Ok((plain, key));
        }
        let key = key.filter(|_| content.settle());
        Ok((read()?, key))
    }

    pub(crate) fn add(&mut self, files: impl Iterator<Item = (Content, Option<Key>)>) {
        self.early.extend(files);
        self.early.sort_unstable_by_key(|(content, _)| content.identity());
    }

    /// Replaces the list. A cache that cannot be written only makes the next build read the files again.
    pub(crate) fn save(self, mut keys: Vec<Key>) {
        keys.sort_unstable();
        if let Some(path) = self.path.filter(|_| keys != self.keys) {
            let _ = fs::write(path, keys.as_flattened());
        }
    }
}
