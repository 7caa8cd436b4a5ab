//! `extract`: the files of an archive, treated as local files are. Its owners and umask were its packer's.

use super::local::plain_mode;
use crate::Shared;
use crate::definition::{Add, Locate};
use scratchkit_common::{Context, Result, error};
use scratchkit_tree::{Claim, Content, Entry, ImagePath, Kind, OnConflict, Origin, Tree};
use std::sync::Arc;

pub(super) fn tree(archive: &Content, name: &str, add: &Add, origin: &Arc<Origin>, shared: &Shared) -> Result<Tree> {
    let unpacked = shared.archive(archive).with_context(|| format!("cannot extract {name}"))?;
    let strip = add.strip.as_ref().map_or(0, |strip| strip.value);
    let mut tree = Tree::default();
    for (path, entry) in unpacked.iter() {
        let kept: Vec<&[u8]> = path.names().skip(strip).collect();
        if kept.is_empty() {
            continue;
        }
        let entry = match &entry.kind {
            Kind::Folder(_) => Entry::folder(Claim::Exists, 0o755, origin),
            Kind::File(content) => Entry::file(content.clone(), plain_mode(entry.meta.mode), origin),
            Kind::Symlink(target) => Entry::symlink(target.clone(), origin),
            Kind::Special => entry.clone(),
        };
        tree.insert(&ImagePath::parse(kept.join(&b'/'))?, entry, OnConflict::Unpack)?;
    }
    if tree.iter().next().is_none() {
        let error = error!("nothing is left of {name}", hint = "`strip` counts the folders to drop from each name");
        return Err(error).locate(add.strip.as_ref().map(|strip| strip.span));
    }
    Ok(tree)
}
