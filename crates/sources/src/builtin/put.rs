//! Adding one of the builder's own files, which replaces nothing.

use scratchkit_common::Result;
use scratchkit_tree::{Entry, ImagePath, OnConflict, Tree};

pub(crate) fn put(tree: &mut Tree, path: &str, entry: Entry) -> Result<()> {
    tree.insert(&ImagePath::parse(path)?, entry, OnConflict::Fail).map(drop)
}
