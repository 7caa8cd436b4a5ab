//! The layers that a variant has from the definition that it extends.
//!
//! The parent's tree is assembled and cut as in a build of its own, so its layers come out the same without its image at
//! hand. They stay below the variant's, which hold whatever is new or different. Nothing is ever deleted by a layer: one
//! with a file that the variant lacks is left out, and the variant's own layers get the rest of it.

use super::groups::LARGE;
use crate::stages::configure::Configured;
use crate::stages::fetch::Fetched;
use crate::stages::resolve::Variant;
use scratchkit_analysis::secrets_in;
use scratchkit_common::{Result, threads};
use scratchkit_oci::{Compression, NewLayer};
use scratchkit_tree::{Builtin, Content, Entry, ImagePath, Kind, OnConflict, Provider, Tree};
use std::collections::HashMap;
use std::panic::resume_unwind;
use std::{io, thread};

/// So many bytes that the variant replaces may stay in a layer, or else half of it.
const MAX_HIDDEN: u64 = 1 << 20;

/// Makes a parent's tree. The number tells it from the other parents.
type Assemble<'call, 'a> = &'call (dyn Fn(&Fetched<'a>, usize) -> Result<Configured<'a>> + Sync);

#[derive(Default)]
pub(crate) struct SharedLayers {
    /// Lowest first.
    layers: Vec<Layer>,
    /// Each of their paths, and whether they show there what the variant has.
    is_current: HashMap<ImagePath, bool>,
}

struct Layer {
    name: String,
    compression: Option<Compression>,
    entries: Vec<(ImagePath, Entry)>,
}

impl SharedLayers {
    /// Makes the variant's tree with `own`, and the trees of its `parents`, of which the nearest comes first. The
    /// variant's tree also gets what only their layers have.
    pub(crate) fn assemble<'a>(
        own: impl FnOnce() -> Result<Configured<'a>>,
        parents: &[Fetched<'a>],
        assemble: Assemble<'_, 'a>,
    ) -> Result<(Configured<'a>, Self)> {
        let early = parents.iter().position(|parent| can_start_early(parent.variant)).filter(|_| threads::budget() > 1);
        let (image, mut early) = thread::scope(|scope| {
            let early = early.map(|at| (at, scope.spawn(move || assemble(&parents[at], at + 1))));
            (own(), early.map(|(at, it)| (at, it.join().unwrap_or_else(|panic| resume_unwind(panic)))))
        });
        let (mut image, mut images) = (image?, Vec::<Configured<'a>>::new());
        for (at, parent) in parents.iter().enumerate() {
            if is_template(parent.variant, &images.last().unwrap_or(&image).tree) {
                break;
            }
            match early.take_if(|(done, _)| *done == at).map_or_else(|| assemble(parent, at + 1), |(_, it)| it) {
                Ok(parent) => images.push(parent),
                // A full disk must not lead to another digest.
                Err(error)
                    if error.downcast_ref::<io::Error>().is_some_and(|it| it.kind() != io::ErrorKind::NotFound) =>
                {
                    return Err(error);
                }
                // It needs something that only its variant has, such as an account.
                Err(_) => {}
            }
        }
        let mut shared = Self::default();
        while let Some(parent) = images.pop() {
            let layers = super::plan(&parent, &shared)?;
            shared = Self::among(&layers, &mut images.last_mut().unwrap_or(&mut image).tree)?;
        }
        Ok((image, shared))
    }

    fn among(layers: &[NewLayer<'_>], tree: &mut Tree) -> Result<Self> {
        let mut shared = Self::default();
        for NewLayer { name, entries, compression } in layers.iter().filter(|layer| !layer.entries.is_empty()) {
            let Some(is_current) = compare(entries, tree)? else { continue };
            for (path, entry) in entries.iter().filter(|(path, entry)| is_notices(path, entry)) {
                tree.insert(path, Entry::clone(entry), OnConflict::Replace)?;
            }
            shared.is_current.extend(entries.iter().map(|(path, _)| path.clone()).zip(is_current));
            let entries = entries.iter().map(|(path, entry)| (path.clone(), Entry::clone(entry))).collect();
            shared.layers.push(Layer { name: name.clone(), compression: *compression, entries });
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

/// Configuring packages takes half of a rebuild, so it is done beside the variant's. Two compilers would get in each
/// other's way.
fn can_start_early(parent: &Variant<'_>) -> bool {
    let has = |source: &str| parent.entries.iter().any(|add| add.key.value == source);
    has("deb") && !has("cargo") && !has("recipe")
}

/// Whether `parent` has only settings and a few small files for a `child` that brings the packages. Nobody runs such an
/// image, and packages are shared with more images if they lie lowest.
fn is_template(parent: &Variant<'_>, child: &Tree) -> bool {
    let config = &parent.keys.config;
    let program = config.entrypoint.iter().chain(&config.cmd).find_map(|words| words.first()?.rsplit('/').next());
    let (mut size, mut has_packages) = (0, false);
    for (path, entry) in child.iter().filter(|(_, entry)| !entry.is_folder()) {
        let Provider::Add(add) = &entry.origin.provider else { continue };
        has_packages |= entry.origin.package.is_some();
        if add.number < parent.entries.len() {
            size += bytes_of(entry);
            if size >= LARGE || entry.origin.package.is_some() || path.name() == program.map(str::as_bytes) {
                return false;
            }
        }
    }
    has_packages
}

/// For each entry of a layer, whether `tree` has the same. `None` if the layer cannot stay below that tree.
fn compare(entries: &[(ImagePath, &Entry)], tree: &Tree) -> Result<Option<Vec<bool>>> {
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
            hidden.push((path.clone(), *old));
        }
    }
    let size = |files: &[(ImagePath, &Entry)]| files.iter().map(|(_, entry)| bytes_of(entry)).sum::<u64>();
    // Whoever pulls the image still gets a file that is covered.
    let can_stay = size(&hidden) <= MAX_HIDDEN.max(size(entries) / 2) && secrets_in(hidden)?.is_empty();
    Ok(can_stay.then_some(is_current))
}

/// The licences of our programs are in a file whose name changes with each added tool. The parent's can stay beside it.
fn is_notices(path: &ImagePath, entry: &Entry) -> bool {
    let is_ours = matches!(entry.origin.provider, Provider::Builtin(Builtin::Init | Builtin::Tools));
    is_ours && !entry.is_folder() && path.relative().starts_with(b"usr/share/licenses/")
}

fn bytes_of(entry: &Entry) -> u64 {
    entry.content().map_or(0, Content::size)
}
