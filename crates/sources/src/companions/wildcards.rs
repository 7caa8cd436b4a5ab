//! The table's patterns, which have `*`, `?`, `[a-z]` and `{a,b}` as a shell's do.

use globset::{GlobBuilder, GlobSet};
use scratchkit_common::Result;
use scratchkit_tree::{ImagePath, Tree};
use serde::Deserialize;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

#[derive(Deserialize, Default)]
#[serde(try_from = "Vec<String>")]
pub(super) struct Names(GlobSet);

impl TryFrom<Vec<String>> for Names {
    type Error = globset::Error;

    fn try_from(patterns: Vec<String>) -> Result<Self, Self::Error> {
        let mut all = GlobSet::builder();
        for pattern in patterns {
            all.add(GlobBuilder::new(&pattern).literal_separator(true).empty_alternates(true).build()?);
        }
        all.build().map(Self)
    }
}

impl Names {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn has(&self, name: impl AsRef<[u8]>) -> bool {
        self.0.is_match(OsStr::from_bytes(name.as_ref()))
    }
}

/// The paths that match `pattern` and lead to something, spelled with the symlinks that are on their way.
pub(super) fn find(tree: &Tree, pattern: &str) -> Result<Vec<ImagePath>> {
    let mut paths = vec![ImagePath::ROOT];
    for part in pattern.split('/') {
        let is_literal = !part.contains(['*', '?', '[', '{']);
        let mut next = Vec::new();
        if is_literal {
            next.extend(paths.iter().filter_map(|path| path.join(part).ok()));
        } else if !paths.is_empty() {
            let names = Names::try_from(vec![part.to_owned()])?;
            for (path, folder) in paths.iter().filter_map(|path| Some((path, tree.resolve(path.relative()).ok()?))) {
                let children = tree.children(&folder.path).filter(|(name, _)| names.has(name));
                next.extend(children.filter_map(|(name, _)| path.join(name).ok()));
            }
        }
        next.retain(|path| tree.resolve(path.relative()).is_ok());
        paths = next;
    }
    Ok(paths)
}
