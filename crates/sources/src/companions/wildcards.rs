//! The table's patterns, which have `*`, `?`, `[a-z]` and `{a,b}` as a shell's do.

use globset::{Glob, GlobBuilder, GlobSet};
use scratchkit_common::Result;
use scratchkit_tree::{ImagePath, Tree};
use serde::Deserialize;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::sync::OnceLock;

#[derive(Deserialize, Default)]
#[serde(try_from = "Vec<String>")]
pub(crate) struct Names {
    globs: Vec<Glob>,
    /// What each has before its first wildcard. Most names start with none of these, and need no more work.
    starts: Vec<String>,
    compiled: OnceLock<GlobSet>,
}

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

impl TryFrom<Vec<String>> for Names {
    type Error = globset::Error;

    fn try_from(patterns: Vec<String>) -> Result<Self, Self::Error> {
        let glob = |pattern: &String| GlobBuilder::new(pattern).literal_separator(true).empty_alternates(true).build();
        let starts = patterns.iter().flat_map(|pattern| pattern.split(WILDCARDS).next()).map(str::to_owned).collect();
        Ok(Self { globs: patterns.iter().map(glob).collect::<Result<_, _>>()?, starts, compiled: OnceLock::new() })
    }
}

impl Names {
    pub(super) fn is_empty(&self) -> bool {
        self.globs.is_empty()
    }

    pub(crate) fn has(&self, name: impl AsRef<[u8]>) -> bool {
        let compile = || GlobSet::new(&self.globs).expect("short patterns stay within the size of an expression");
        self.starts.iter().any(|start| name.as_ref().starts_with(start.as_bytes()))
            && self.compiled.get_or_init(compile).is_match(OsStr::from_bytes(name.as_ref()))
    }
}

/// The paths that match `pattern` and lead to something, spelled with the symlinks that are on their way.
pub(super) fn find(tree: &Tree, pattern: &str) -> Result<Vec<ImagePath>> {
    let mut paths = vec![ImagePath::ROOT];
    for part in pattern.split('/') {
        let is_literal = !part.contains(WILDCARDS);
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
