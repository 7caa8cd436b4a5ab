//! Copies single paths of this machine into a tree, with the folders and symlinks that lead to them.

use crate::companions::Names;
use crate::host;
use scratchkit_common::{Context, Result};
use scratchkit_tree::{Claim, Content, Entry, ImagePath, OnConflict, Origin, Tree, Unresolved};
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Where a system installs things. Any other path may be a user's own, and does not belong in an image.
const SYSTEM_FOLDERS: [&str; 3] = ["/usr", "/lib", "/lib64"];

pub(super) struct Mirror {
    origin: Arc<Origin>,
    /// The folders that the tree has all of.
    whole: BTreeSet<ImagePath>,
}

impl Default for Mirror {
    fn default() -> Self {
        Self { origin: Origin::named("this machine"), whole: BTreeSet::new() }
    }
}

impl Mirror {
    /// Returns the real path, if the machine has a file or a folder there.
    pub(super) fn path(&self, tree: &mut Tree, spelling: &[u8]) -> Result<Option<ImagePath>> {
        loop {
            let missing = match tree.resolve(spelling) {
                Ok(found) => return Ok(Some(found.path)),
                Err(Unresolved::Missing { path, .. }) => path,
                Err(_) => return Ok(None),
            };
            let host = on_host(&missing);
            let entry = match host.symlink_metadata() {
                Ok(found) if found.is_dir() => Entry::folder(Claim::Exists, 0o755, &self.origin),
                Ok(found) if found.is_symlink() => {
                    Entry::symlink(fs::read_link(&host)?.into_os_string().into_vec(), &self.origin)
                }
                Ok(found) if found.is_file() => {
                    let (content, mode) = host::file(host, &found)?;
                    Entry::file(content, mode, &self.origin)
                }
                _ => return Ok(None),
            };
            tree.insert(&missing, entry, OnConflict::Unpack)?;
        }
    }

    /// All at and below the paths that match `pattern`, in which no wildcard spans a slash.
    pub(super) fn matching(&mut self, tree: &mut Tree, pattern: &str) -> Result<()> {
        let mut paths = vec![ImagePath::ROOT];
        for part in pattern.split('/') {
            if part.contains(['*', '?', '[', '{']) {
                let names = Names::try_from(vec![part.to_owned()])?;
                paths = paths.iter().flat_map(children).collect();
                paths.retain(|path| path.name().is_some_and(|name| names.has(name)));
            } else {
                paths = paths.iter().filter_map(|path| path.join(part).ok()).collect();
            }
        }
        while let Some(path) = paths.pop() {
            if let Some(real) = self.path(tree, path.relative())?
                && !real.is_root()
                && tree.get(&real).is_some_and(Entry::is_folder)
                && self.whole.insert(real.clone())
            {
                paths.extend(children(&real));
            }
        }
        Ok(())
    }

    /// Gives the tree a file at `place`, whatever the machine has there.
    pub(super) fn put(&self, tree: &mut Tree, place: &ImagePath, content: Content) -> Result<()> {
        self.insert(tree, place, Entry::file(content, 0o755, &self.origin))
    }

    /// Makes `place` lead to the machine's file `real`. One of the system keeps its path, by which its package is known.
    pub(super) fn stand_in(&self, tree: &mut Tree, place: &ImagePath, real: &Path) -> Result<()> {
        let spelling = real.as_os_str().as_bytes();
        if on_host(place).canonicalize().is_ok_and(|it| it == real) {
            self.path(tree, place.relative()).map(drop)
        } else if SYSTEM_FOLDERS.iter().any(|folder| real.starts_with(folder)) {
            self.path(tree, spelling)?;
            self.insert(tree, place, Entry::symlink(spelling, &self.origin))
        } else {
            let metadata = real.metadata().with_context(|| format!("cannot read {}", real.display()))?;
            self.put(tree, place, host::file(real.to_owned(), &metadata)?.0)
        }
    }

    fn insert(&self, tree: &mut Tree, place: &ImagePath, entry: Entry) -> Result<()> {
        // The image's folders need not be the machine's, whose /app may be a file.
        let mut folder = ImagePath::ROOT;
        for name in place.parent().names() {
            folder = folder.join(name)?;
            if on_host(&folder).is_dir() {
                self.path(tree, folder.relative())?;
            }
        }
        tree.insert(place, entry, OnConflict::Unpack).map(drop)
    }
}

pub(super) fn on_host(path: &ImagePath) -> PathBuf {
    Path::new("/").join(OsStr::from_bytes(path.relative()))
}

/// A folder that cannot be read has none.
pub(super) fn children(folder: &ImagePath) -> Vec<ImagePath> {
    let entries = fs::read_dir(on_host(folder)).into_iter().flatten().flatten();
    entries.filter_map(|entry| folder.join(entry.file_name().as_bytes()).ok()).collect()
}
