//! What the image will say of one package.

use scratchkit_common::Result;
use scratchkit_tree::{Content, Entry, ImagePath, OnConflict, Origin, Tree};
use std::collections::BTreeMap;
use std::sync::Arc;

pub(super) struct Record {
    pub(super) text: String,

    /// The first entry that took the package.
    pub(super) origin: Arc<Origin>,
    /// By their place in the image: the checksum, and the origin that shows that nothing has replaced the file.
    pub(super) files: BTreeMap<ImagePath, (Option<String>, Arc<Origin>)>,
}

pub(super) fn put(tree: &mut Tree, path: &str, bytes: Vec<u8>, origin: &Arc<Origin>) -> Result<()> {
    tree.insert(&path.parse()?, Entry::file(Content::memory(bytes), 0o644, origin), OnConflict::Replace).map(drop)
}
