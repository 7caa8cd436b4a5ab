//! The layers of the definitions that a variant extends.
//!
//! A parent's tree is assembled and cut as in a build of its own, so its layers come out the same without its image at
//! hand. That happens once for all its variants in a call.

use super::groups::LARGE;
use super::shared::{Layer, SharedLayers, bytes_of};
use crate::stages::configure::Configured;
use crate::stages::fetch::Fetched;
use crate::stages::resolve::Variant;
use scratchkit_common::{Result, TempFolder, threads};
use scratchkit_sources::SharedWork;
use scratchkit_tree::{Provider, Tree};
use std::sync::Arc;
use std::{io, thread};

/// So many parents' layers are kept. They hold their unpacked sources open.
const KEPT: usize = 8;

pub(crate) struct Parents<'call, 'a> {
    /// Makes a parent's tree.
    pub(crate) assemble: &'call (dyn Fn(&Fetched<'a>) -> Result<Configured<'a>> + Sync),
    pub(crate) work: &'call SharedWork,
}

struct Planned {
    /// `None` if the parent needs something that only its variant has, such as an account.
    layers: Option<Vec<Layer>>,
    /// Some of their files may be in it.
    _shipped_files: Option<Arc<TempFolder>>,
}

impl<'a> Parents<'_, 'a> {
    /// Makes a variant's tree with `own`, and finds the layers below it. Of its `parents`, the nearest comes first.
    pub(crate) fn below(
        &self,
        own: impl FnOnce() -> Result<Configured<'a>>,
        parents: &[Fetched<'a>],
    ) -> Result<(Configured<'a>, SharedLayers)> {
        let early = parents.iter().position(|parent| can_start_early(parent.variant)).filter(|_| threads::budget() > 1);
        let mut image = thread::scope(|scope| {
            // A failure is not kept, and so comes again if these layers are needed.
            early.inspect(|&at| drop(scope.spawn(move || self.planned(&parents[at..]))));
            own()
        })?;
        let shared = self.shared_with(&mut image.tree, parents)?;
        Ok((image, shared))
    }

    fn shared_with(&self, tree: &mut Tree, parents: &[Fetched<'a>]) -> Result<SharedLayers> {
        for (at, parent) in parents.iter().enumerate() {
            if is_template(parent.variant, tree) {
                break;
            }
            if let Some(layers) = &self.planned(&parents[at..])?.layers {
                return SharedLayers::among(layers, tree);
            }
        }
        Ok(SharedLayers::default())
    }

    /// The layers of the first of `chain`.
    fn planned(&self, chain: &[Fetched<'a>]) -> Result<Arc<Planned>> {
        self.work.once(KEPT, String::from_iter(chain.iter().map(|parent| identity(parent.variant))), || {
            let layers = match (self.assemble)(&chain[0]) {
                Ok(mut image) => {
                    let shared = self.shared_with(&mut image.tree, &chain[1..])?;
                    Some(super::plan(&image, &shared)?.into_iter().map(Layer::from).collect())
                }
                // A full disk must not lead to another digest.
                Err(error)
                    if error.downcast_ref::<io::Error>().is_some_and(|it| it.kind() != io::ErrorKind::NotFound) =>
                {
                    return Err(error);
                }
                Err(_) => None,
            };
            Ok(Planned { layers, _shipped_files: chain[0].variant.files.shipped_files() })
        })
    }
}

/// All that decides a parent's tree, and that can differ within a call.
fn identity(parent: &Variant<'_>) -> String {
    let Variant { files, vars, platform, depth, inputs, base, compiler, unpinned, .. } = parent;
    let pins = inputs.iter().chain([base, &compiler.wanted]);
    let pins = Vec::from_iter(pins.map(|inputs| Vec::from_iter(inputs.iter().map(|it| it.pinned.digest.digest()))));
    format!("{} {platform} {pins:?} {unpinned:?}\n", files.identity(*depth, vars))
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
