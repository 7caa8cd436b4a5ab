//! The layers that a variant has from the definition that it extends.
//!
//! They stay below the variant's, which hold whatever is new or different. Nothing is ever deleted by a layer: one
//! with a file that the variant lacks is left out, and the variant's own layers get the rest of it.

use scratchkit_analysis::secrets_in;
use scratchkit_common::Result;
use scratchkit_oci::{Compression, NewLayer};
use scratchkit_tree::{Builtin, Content, Entry, ImagePath, Kind, OnConflict, Provider, Tree};
use std::collections::HashMap;
use std::sync::Arc;

/// So many bytes that the variant replaces may stay in a layer, or else half of it.
const MAX_HIDDEN: u64 = 1 << 20;

#[derive(Default)]
pub(crate) struct SharedLayers {
    /// Lowest first.
    layers: Vec<Layer>,
    /// Each of their paths, and whether they show there what the variant has.
    is_current: HashMap<ImagePath, bool>,
}

/// A [`NewLayer`] that outlives its tree.
#[derive(Clone)]
pub(super) struct Layer {
    name: String,
    compression: Option<Compression>,
    entries: Arc<[(ImagePath, Entry)]>,
}

impl From<NewLayer<'_>> for Layer {
    fn from(NewLayer { name, entries, compression }: NewLayer<'_>) -> Self {
        Self { name, compression, entries: entries.into_iter().map(|(path, entry)| (path, entry.clone())).collect() }
    }
}

impl SharedLayers {
    /// Those of the parent's `layers` that can stay. `tree` gets what only they have.
    pub(super) fn among(layers: &[Layer], tree: &mut Tree) -> Result<Self> {
        let mut shared = Self::default();
        for layer @ Layer { entries, .. } in layers.iter().filter(|layer| !layer.entries.is_empty()) {
            let Some(is_current) = compare(entries, tree)? else { continue };
            for (path, entry) in entries.iter().filter(|(path, entry)| is_notices(path, entry)) {
                tree.insert(path, Entry::clone(entry), OnConflict::Replace)?;
            }
            shared.is_current.extend(entries.iter().map(|(path, _)| path.clone()).zip(is_current));
            shared.layers.push(layer.clone());
        }
        Ok(shared)
    }

    /// `None` for a path that none of them has.
    pub(super) fn is_current(&self, path: &ImagePath) -> Option<bool> {
        self.is_current.get(path).copied()
    }

    pub(super) fn layers(&self) -> impl ExactSizeIterator<Item = NewLayer<'_>> {
        self.layers.iter().map(|Layer { name, compression, entries }| NewLayer {
            name: name.clone(),
            entries: entries.iter().map(|(path, entry)| (path.clone(), entry)).collect(),
            compression: *compression,
        })
    }
}

/// For each entry of a layer, whether `tree` has the same. `None` if the layer cannot stay below that tree.
fn compare(entries: &[(ImagePath, Entry)], tree: &Tree) -> Result<Option<Vec<bool>>> {
    let (mut is_current, mut hidden) = (Vec::with_capacity(entries.len()), Vec::new());
    for (path, old) in entries {
        let can_cover = |new: &&Entry| new.is_folder() == old.is_folder() && (new.is_folder() || !new.origin.is_base());
        let Some(new) = tree.get(path).filter(can_cover).or(is_notices(path, old).then_some(old)) else {
            return Ok(None);
        };
        let has_same_body = match (&old.kind, &new.kind) {
            (Kind::File(old), Kind::File(new)) => old.fingerprint() == new.fingerprint() || old.same_bytes(new)?,
            (Kind::Symlink(old), Kind::Symlink(new)) => old == new,
            _ => old.is_folder(),
        };
        is_current.push(has_same_body && old.meta == new.meta);
        if is_current.last() == Some(&false) {
            hidden.push((path.clone(), old));
        }
    }
    let (hidden_size, size) = (
        hidden.iter().map(|(_, it)| bytes_of(it)).sum::<u64>(),
        entries.iter().map(|(_, it)| bytes_of(it)).sum::<u64>(),
    );
    // Whoever pulls the image still gets a file that is covered.
    let can_stay = hidden_size <= MAX_HIDDEN.max(size / 2) && secrets_in(hidden)?.is_empty();
    Ok(can_stay.then_some(is_current))
}

/// The licences of our programs are in a file whose name changes with each added tool. The parent's can stay beside it.
fn is_notices(path: &ImagePath, entry: &Entry) -> bool {
    let is_ours = matches!(entry.origin.provider, Provider::Builtin(Builtin::Init | Builtin::Tools));
    is_ours && !entry.is_folder() && path.relative().starts_with(b"usr/share/licenses/")
}

pub(super) fn bytes_of(entry: &Entry) -> u64 {
    entry.content().map_or(0, Content::size)
}
