//! Applies an image's layers in order, as a runtime would, to get its file system.

use super::inflate::Inflater;
use crate::{Digest, Image, Layer};
use scratchkit_common::{Context, Result, ensure};
use scratchkit_tree::archive::decompress::decompress;
use scratchkit_tree::archive::{Member, lay_over, untar};
use scratchkit_tree::digest::{self, Hashing};
use scratchkit_tree::{ImagePath, Origin, Provider, Spool, Tree};
use std::io;
use std::ops::Range;
use std::sync::Arc;

/// A file that is in a layer, and so reaches whoever pulls the image, but that is deleted or replaced afterwards.
pub struct Hidden {
    pub path: ImagePath,
    /// Its origin is the layer that holds it.
    pub entry: scratchkit_tree::Entry,
    /// The number of the layer that hides it, from 1.
    pub by_layer: usize,
}

/// Is told of each entry that is about to be lost.
type OnLoss<'a> = Option<&'a mut dyn FnMut(ImagePath, &scratchkit_tree::Entry)>;

type ReadLayer = fn(&Image, &Layer, &Digest, &mut Spool) -> Result<Vec<Member>>;

impl Image {
    /// Every layer's digests are checked on the way. An entry's origin is its layer, numbered from 1.
    pub fn flatten(&self, spool: &mut Spool) -> Result<Tree> {
        self.lay_over(Tree::default(), 0..self.layers.len(), spool)
    }

    /// Applies only some of the layers, counted from 0, to `tree`.
    pub fn lay_over(&self, tree: Tree, layers: Range<usize>, spool: &mut Spool) -> Result<Tree> {
        self.apply_layers(tree, layers, spool, None, Self::read_layer)
    }

    /// The same on several threads, for an image that we built. The digests of its tar streams are taken on trust.
    pub fn flatten_own(&self, spool: &mut Spool) -> Result<Tree> {
        self.apply_layers(Tree::default(), 0..self.layers.len(), spool, None, |image, layer, diff_id, spool| {
            let (digest, blob) = (layer.descriptor.digest(), image.store.blob(layer.descriptor.digest())?);
            // A wrong digest explains any other error.
            match Inflater::open(&blob, digest)? {
                Some(mut tar) => untar::members(&mut tar, spool)
                    .and_then(|it| tar.finish().map(|()| it))
                    .or_else(|error| digest::verify(&blob.digest()?, digest).and(Err(error))),
                None => image.read_layer(layer, diff_id, spool),
            }
        })
    }

    /// The same, with the regular files that later layers hide.
    pub fn flatten_with_hidden(&self, spool: &mut Spool) -> Result<(Tree, Vec<Hidden>)> {
        let mut hidden = Vec::new();
        Ok((
            self.apply_layers(Tree::default(), 0..self.layers.len(), spool, Some(&mut hidden), Self::read_layer)?,
            hidden,
        ))
    }

    fn apply_layers(
        &self,
        mut tree: Tree,
        layers: Range<usize>,
        spool: &mut Spool,
        mut hidden: Option<&mut Vec<Hidden>>,
        read: ReadLayer,
    ) -> Result<Tree> {
        let diff_ids = &self.config.rootfs.diff_ids;
        ensure!(diff_ids.len() == self.layers.len(), "its config and its manifest list different numbers of layers");
        for ((layer, diff_id), number) in self.layers.iter().zip(diff_ids).zip(1..).take(layers.end).skip(layers.start)
        {
            let origin = Origin::new(Provider::Layer { number, created_by: layer.created_by.clone() });
            read(self, layer, diff_id, spool)
                .and_then(|members| {
                    let Some(hidden) = &mut hidden else { return apply(&mut tree, members, &origin, None) };
                    let mut note = |path, entry: &scratchkit_tree::Entry| {
                        hidden.extend(entry.content().map(|_| Hidden { path, entry: entry.clone(), by_layer: number }));
                    };
                    apply(&mut tree, members, &origin, Some(&mut note))
                })
                .with_context(|| format!("cannot read layer {number}"))?;
        }
        Ok(tree)
    }

    fn read_layer(&self, layer: &Layer, diff_id: &Digest, spool: &mut Spool) -> Result<Vec<Member>> {
        let mut blob = Hashing::new(self.store.blob(layer.descriptor.digest())?.open()?);
        let members = decompress(&mut blob).and_then(|tar| {
            let mut tar = Hashing::new(tar);
            let members = untar::members(&mut tar, spool)?;
            digest::verify(&tar.digest(), diff_id).map(|()| members)
        });
        io::copy(&mut blob, &mut io::sink())?;
        // A wrong digest explains any other error, so it is reported first.
        digest::verify(&blob.digest(), layer.descriptor.digest())?;
        members
    }
}

fn apply(tree: &mut Tree, members: Vec<Member>, origin: &Arc<Origin>, mut on_loss: OnLoss<'_>) -> Result<()> {
    let is_whiteout = |member: &Member| member.path.names().any(|name| name.starts_with(b".wh."));
    // Whiteouts hide only what lower layers hold, wherever they stand in their own.
    let (whiteouts, members): (Vec<_>, Vec<_>) = members.into_iter().partition(is_whiteout);
    let folders: Vec<&ImagePath> =
        members.iter().filter(|member| member.is_folder()).map(|member| &member.path).collect();
    // A folder that replaces a lower symlink must do so first, or its whiteouts would act on the link's target.
    for folder in folders {
        if let Some(replaced) = tree.real_path(folder).filter(|path| tree.get(path).is_some_and(|old| !old.is_folder()))
        {
            remove(tree, &replaced, &mut on_loss);
        }
    }
    for whiteout in whiteouts {
        hide(tree, &whiteout.path, &mut on_loss)?;
    }
    lay_over(tree, members, origin, on_loss)
}

fn hide(tree: &mut Tree, whiteout: &ImagePath, on_loss: &mut OnLoss<'_>) -> Result<()> {
    let Some(whiteout) = tree.real_path(whiteout) else { return Ok(()) };
    let folder = whiteout.parent();
    let hidden: Vec<Vec<u8>> = match whiteout.name().and_then(|name| name.strip_prefix(b".wh.")) {
        Some(b".wh..opq") => tree.children(&folder).map(|(name, _)| name.to_vec()).collect(),
        Some(b"" | b".") | None => Vec::new(),
        Some(name) => vec![name.to_vec()],
    };
    for name in hidden {
        remove(tree, &folder.join(name)?, on_loss);
    }
    Ok(())
}

fn remove(tree: &mut Tree, path: &ImagePath, on_loss: &mut OnLoss<'_>) {
    if let Some(on_loss) = on_loss {
        tree.at_and_below(path).for_each(|(path, entry)| on_loss(path, entry));
    }
    tree.remove(path);
}
