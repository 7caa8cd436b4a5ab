//! Which files an earlier build read and found nothing in, so that a rebuild opens only those that changed.

use scratchkit_common::Result;
use scratchkit_tree::Content;
use std::fs;
use std::path::Path;

/// The first half of a key that stands for a file's bytes.
pub(crate) type Key = u128;

/// Only plain files are listed, so a list that is damaged or cut short costs time and hides nothing.
pub(crate) struct PlainFiles<'a> {
    path: Option<&'a Path>,
    /// Sorted.
    keys: Vec<Key>,
}

impl<'a> PlainFiles<'a> {
    pub(crate) fn load(path: Option<&'a Path>) -> Self {
        let bytes = path.and_then(|path| fs::read(path).ok()).unwrap_or_default();
        Self { path, keys: bytes.as_chunks().0.iter().map(|key| Key::from_le_bytes(*key)).collect() }
    }

    /// `plain` for a file that is listed, and else what `read` says. With it comes the key to list the file under.
    pub(crate) fn find_or<T>(
        &self,
        content: &Content,
        read: impl FnOnce() -> Result<T>,
        plain: T,
    ) -> Result<(T, Option<Key>)> {
        let shorten = |key: [u8; 32]| Key::from_le_bytes(key.as_chunks().0[0]);
        if self.path.is_none() {
            return Ok((read()?, None));
        }
        if let Some(key) = content.lookup_key().map(shorten).filter(|key| self.keys.binary_search(key).is_ok()) {
            return Ok((plain, Some(key)));
        }
        let key = content.lasting_key().map(shorten);
        Ok((read()?, key))
    }

    /// Replaces the list. A cache that cannot be written only makes the next build read the files again.
    pub(crate) fn save(&self, mut keys: Vec<Key>) {
        keys.sort_unstable();
        if let Some(path) = self.path.filter(|_| keys != self.keys) {
            let _ = fs::write(path, Vec::from_iter(keys.into_iter().flat_map(Key::to_le_bytes)));
        }
    }
}
