//! An archive as a tree. Whatever its names and links say, they resolve inside that tree.

use super::decompress::decompress;
use super::untar::{self, Body, Member};
use super::unzip;
use crate::{Content, Entry, OnConflict, Origin, Spool, Tree};
use scratchkit_common::{Context, Result, ensure};
use std::sync::Arc;

/// Reads a zip archive, or a tar archive that is plain or compressed with gzip, xz or zstd.
pub fn unpack(archive: &Content, origin: &Arc<Origin>, spool: &mut Spool) -> Result<Tree> {
    ensure!(archive.size() > 0, "it is empty");
    let members = match archive.head(4)?[..] {
        [b'P', b'K', 3, 4] | [b'P', b'K', 5, 6] => unzip::members(archive, spool)?,
        _ => untar::members(&mut decompress(archive.open()?)?, spool)?,
    };
    let mut tree = Tree::default();
    lay_over(&mut tree, members, origin)?;
    Ok(tree)
}

/// Later members replace earlier ones, as they would on disk.
pub fn lay_over(tree: &mut Tree, members: Vec<Member>, origin: &Arc<Origin>) -> Result<()> {
    for Member { path, body, meta } in members {
        let (kind, meta) = match body {
            Body::Own(kind) => (kind, meta),
            Body::HardLink(target) => {
                let found = tree.real_path(&target).and_then(|target| tree.get(&target)).filter(|to| !to.is_folder());
                let linked = found.with_context(|| format!("{path} is a hard link to {target}, which is no file"))?;
                (linked.kind.clone(), linked.meta.clone())
            }
        };
        // Each layer repeats its parent folders; they still came from the first.
        let repeated = tree.get(&path).filter(|old| old.is_folder() && old.meta == meta);
        let origin = repeated.map_or(origin, |old| &old.origin).clone();
        tree.insert(&path, Entry { kind, meta, origin }, OnConflict::Unpack)?;
    }
    Ok(())
}
