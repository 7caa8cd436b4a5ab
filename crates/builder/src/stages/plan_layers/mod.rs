//! Cuts the finished tree into layers, by where each entry came from.

mod fill;
mod glibc;
mod groups;
mod named;
mod packages;
mod parents;
mod shared;

pub(crate) use parents::Parents;
pub(crate) use shared::SharedLayers;

use super::check::Checked;
use super::configure::Configured;
use super::dependencies;
use named::{LOADER_CACHE, Named, RECORDS};
use packages::{Packages, Share};
use scratchkit_common::Result;
use scratchkit_oci::NewLayer;
use scratchkit_tree::{Claim, Entry, ImagePath, Kind};

/// Docker's overlay driver stops at 125, and a user may want to build on the image.
const MAX_LAYERS: usize = 100;

/// Lowest first.
pub(crate) fn plan_layers<'tree>(checked: &'tree Checked<'_>) -> Result<Vec<NewLayer<'tree>>> {
    plan(&checked.image, &checked.shared_layers)
}

fn plan<'tree>(image: &'tree Configured<'_>, shared: &'tree SharedLayers) -> Result<Vec<NewLayer<'tree>>> {
    let own = above(image, shared)?;
    if shared.layers().len() > 0 && shared.layers().len() + own.len() + of_base(image) > MAX_LAYERS {
        return above(image, &SharedLayers::default());
    }
    Ok(shared.layers().chain(own).collect())
}

/// The base's own, and the one for additions.
fn of_base(image: &Configured<'_>) -> usize {
    image.on_base.as_ref().map_or(0, |on_base| on_base.base.image.layers.len() + 1)
}

/// The layers for all that neither the base nor `shared` has.
fn above<'tree>(image: &'tree Configured<'_>, shared: &SharedLayers) -> Result<Vec<NewLayer<'tree>>> {
    let (variant, of_parent) = (image.variant, shared.layers().len());
    let is_below =
        |path: &ImagePath, entry: &Entry| image.is_left_to_base(entry) || shared.is_current(path) == Some(true);
    let mut named = Named::of(variant)?;
    let name_of = |path: &ImagePath, entry: &'tree Entry| {
        if image.dependencies.hold(path, entry) { Some(dependencies::LAYER) } else { named::layer_of(&entry.origin) }
    };

    let (mut packages, mut highest_library) = (Packages::new(&variant.entries, &image.tree), None);
    for (path, entry) in image.tree.iter().filter(|(path, entry)| !is_below(path, entry)) {
        let share = packages.count(&path, entry);
        if is_for_loader(&path) {
            let name = if share.is_some() { Some(RECORDS) } else { name_of(&path, entry) };
            highest_library = highest_library.max(named.place_of(name));
        }
    }
    named.add_loader_cache(highest_library);

    let budget =
        packages::budget(&variant.keys)?.min(MAX_LAYERS.saturating_sub(named.names.len() + of_base(image) + of_parent));
    let (of_packages, layer_of_part) = packages.layers(budget)?;
    let (below, count) = (named.below_packages, of_packages.len());
    let mut layers = named.layers(&variant.entries)?;
    layers.splice(below..below, of_packages);

    let top = named.names.iter().rposition(|name| ![LOADER_CACHE, RECORDS].contains(name)).unwrap_or(0);
    let among_all = |place: usize| if place < below { place } else { place + count };
    fill::fill(
        &mut layers,
        &image.tree,
        // A mere parent comes along with what it holds, unless a layer below has it with another owner or mode.
        |path, entry| {
            is_below(path, entry)
                || matches!(entry.kind, Kind::Folder(Claim::Parent)) && shared.is_current(path).is_none()
        },
        |path, entry| match packages.share_of(path, entry) {
            Some(Share::Part(part)) => below + layer_of_part[part],
            Some(Share::Records) => among_all(named.place_of(Some(RECORDS)).unwrap_or(top)),
            None => among_all(named.place_of(name_of(path, entry)).unwrap_or(top)),
        },
    );

    // Runtimes refuse an image with no layer at all.
    let is_empty = of_parent == 0 && layers.iter().all(|layer| layer.entries.is_empty());
    layers.retain(|layer| !layer.entries.is_empty() || is_empty && layer.name == named.names[top]);
    Ok(layers)
}

/// A library, or ld.so.conf.
fn is_for_loader(path: &ImagePath) -> bool {
    path.names().any(|name| name.ends_with(b".so") || name.windows(4).any(|part| part == b".so."))
}
