//! Where the paths of the host that a virtual environment mentions are in the image.

use super::folder::Venv;
use scratchkit_common::Result;
use scratchkit_tree::{ImagePath, Tree};
use std::cmp::Reverse;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Folders of the host with their places in the image, the deepest first.
pub(super) struct HostPaths(Vec<(PathBuf, ImagePath)>);

impl HostPaths {
    /// `added` are the folders that entries add.
    pub(super) fn new(venv: &Venv<'_>, mut added: Vec<(PathBuf, ImagePath)>) -> Result<Self> {
        if let Some(then) = venv.made_at()?.map(PathBuf::from) {
            // The checkout may have moved since, or the environment was made in a container that had it mounted.
            let now = added.iter().find_map(|(top, to)| {
                let inside = as_path(&venv.place).strip_prefix(as_path(to)).ok()?;
                Some(top.join(inside)).filter(|folder| folder.join(super::folder::CONFIG).exists())
            });
            let formerly = |(top, to): &(PathBuf, ImagePath)| {
                let (up, shared) = now.as_ref()?.ancestors().enumerate().find(|(_, it)| top.starts_with(it))?;
                let former = then.ancestors().nth(up)?.join(top.strip_prefix(shared).ok()?);
                former.parent().is_some().then(|| (former, to.clone()))
            };
            added.extend(Vec::from_iter(added.iter().filter_map(formerly)));
            added.push((then, venv.place.clone()));
        }
        added.sort_by_key(|(top, _)| Reverse(top.components().count()));
        Ok(Self(added))
    }

    /// `None` for a path that lies in no added folder, or that is right as it is.
    pub(super) fn in_image(&self, path: &str, tree: &Tree) -> Option<String> {
        let place = |(top, to): &(PathBuf, ImagePath)| {
            Some(to.join(Path::new(path).strip_prefix(top).ok()?.as_os_str().as_bytes()).ok()?.to_string())
        };
        let places = || self.0.iter().filter_map(place);
        places().find(|place| has_code(tree, place)).or_else(|| places().next().filter(|_| !has_code(tree, path)))
    }
}

/// An editable package names a single module without its ending.
pub(super) fn has_code(tree: &Tree, path: &str) -> bool {
    tree.resolve(path).is_ok() || tree.resolve(format!("{path}.py")).is_ok()
}

fn as_path(path: &ImagePath) -> &Path {
    Path::new(OsStr::from_bytes(path.relative()))
}
