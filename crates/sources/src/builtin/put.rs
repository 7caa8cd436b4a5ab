//! Adding one of the builder's own files, which replaces nothing but a base's edition of it.

use scratchkit_common::Result;
use scratchkit_tree::{Entry, ImagePath, OnConflict, Tree};

pub(crate) fn put(tree: &mut Tree, path: &str, entry: Entry) -> Result<()> {
    let path = ImagePath::parse(path)?;
    let is_of_base = tree.real_path(&path).and_then(|place| tree.get(&place)).is_some_and(|old| old.origin.is_base());
    tree.insert(&path, entry, if is_of_base { OnConflict::Replace } else { OnConflict::Fail }).map(drop)
}
