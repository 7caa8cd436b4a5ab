//! Which files a build opens. Opening all would add much to a build of many small ones.

use crate::closure::is_named_like_library;
use scratchkit_tree::{Entry, ImagePath};
use std::collections::BTreeMap;

/// How many files are opened although nothing about them is suspicious.
const OTHERS: usize = 1000;
const KEY_ENDINGS: [&[u8]; 8] = [b"pem", b"key", b"der", b"p8", b"pk8", b"ppk", b"asc", b"env"];

pub(super) type File<'a> = (ImagePath, &'a Entry);

#[derive(Default)]
pub(super) struct Sample<'a> {
    likely: Vec<File<'a>>,
    by_ending: BTreeMap<Vec<u8>, Vec<File<'a>>>,
}

impl<'a> Sample<'a> {
    pub(super) fn offer(&mut self, path: ImagePath, entry: &'a Entry) {
        // Our own time zones would use up the allowance. A finished image's layers have numbers for names.
        let is_ours = entry.origin.layer == crate::system::LAYER && entry.origin.label.starts_with("[system]");
        if is_ours || entry.content().is_none_or(|content| content.size() == 0) {
            return;
        }
        let name = path.name().unwrap_or_default();
        let ending = memchr::memrchr(b'.', name).map_or(&[][..], |dot| &name[dot + 1..]);
        let is_like_key = KEY_ENDINGS.iter().any(|known| known.eq_ignore_ascii_case(ending))
            || ending.is_empty() && (name.starts_with(b"id_") || name.ends_with(b"key"));
        // Some archives and file systems mark every file as executable.
        let is_like_program = entry.meta.mode & 0o111 != 0 && !ending.first().is_some_and(u8::is_ascii_alphabetic);
        if is_like_key || is_like_program || is_named_like_library(&path) {
            self.likely.push((path, entry));
        } else if let Some(group) = self.by_ending.get_mut(ending) {
            group.push((path, entry));
        } else {
            self.by_ending.insert(ending.to_vec(), vec![(path, entry)]);
        }
    }

    /// A stray file is more likely to have a rare ending than that of the bulk, so those come first.
    pub(super) fn files(self, all: bool) -> impl Iterator<Item = File<'a>> {
        let mut groups = Vec::from_iter(self.by_ending.into_values());
        groups.sort_by_key(Vec::len);
        self.likely.into_iter().chain(groups.into_iter().flatten().take(if all { usize::MAX } else { OTHERS }))
    }
}
