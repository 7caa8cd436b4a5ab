//! Applies an image's layers in order, as a runtime would, to get its file system.

use crate::digest::{self, Hashing};
use crate::untar::{self, Body, Member};
use crate::{Entry, Image, ImagePath, Layer, OnConflict, Origin, Spool, Tree};
use anyhow::{Context, Result};
use std::io;
use std::sync::Arc;

impl Image {
    /// Every layer's digest is checked on the way. An entry's origin is its layer, numbered from 1.
    pub fn flatten(&self, spool: &mut Spool) -> Result<Tree> {
        let mut tree = Tree::default();
        for (layer, number) in self.layers.iter().zip(1..) {
            let origin = Origin::new(&layer.created_by, format!("{number}"));
            self.read_layer(layer, spool)
                .and_then(|members| apply(&mut tree, members, &origin))
                .with_context(|| format!("cannot read layer {number}"))?;
        }
        Ok(tree)
    }

    fn read_layer(&self, layer: &Layer, spool: &mut Spool) -> Result<Vec<Member>> {
        let mut blob = Hashing::new(self.store.blob(layer.descriptor.digest())?.open()?);
        let members = crate::decompress::decompress(&mut blob).and_then(|mut tar| untar::members(&mut tar, spool));
        io::copy(&mut blob, &mut io::sink())?;
        // A wrong digest explains any other error, so it is reported first.
        digest::verify(&blob.digest(), layer.descriptor.digest())?;
        members
    }
}

fn apply(tree: &mut Tree, members: Vec<Member>, origin: &Arc<Origin>) -> Result<()> {
    let is_whiteout = |member: &Member| member.path.names().any(|name| name.starts_with(b".wh."));
    // Whiteouts hide only what lower layers hold, wherever they stand in their own.
    let (whiteouts, members): (Vec<_>, Vec<_>) = members.into_iter().partition(is_whiteout);
    for whiteout in whiteouts {
        hide(tree, &whiteout.path)?;
    }
    for Member { path, body, meta } in members {
        let (kind, meta) = match body {
            Body::Own(kind) => (kind, meta),
            Body::HardLink(target) => {
                let found = real_path(tree, &target).and_then(|target| tree.get(&target)).filter(|to| !to.is_folder());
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

fn hide(tree: &mut Tree, whiteout: &ImagePath) -> Result<()> {
    let Some(whiteout) = real_path(tree, whiteout) else { return Ok(()) };
    let folder = whiteout.parent();
    let hidden: Vec<Vec<u8>> = match whiteout.name().and_then(|name| name.strip_prefix(b".wh.")) {
        Some(b".wh..opq") => tree.children(&folder).map(|(name, _)| name.to_vec()).collect(),
        Some(b"" | b".") | None => Vec::new(),
        Some(name) => vec![name.to_vec()],
    };
    for name in hidden {
        tree.remove(&folder.join(name)?);
    }
    Ok(())
}

/// Follows the symlinks among the parents only.
fn real_path(tree: &Tree, path: &ImagePath) -> Option<ImagePath> {
    tree.resolve(path.parent().relative()).ok()?.path.join(path.name()?).ok()
}
