//! Cuts the finished tree into layers, by where each entry came from.

use super::check::Checked;
use super::dependencies;
use scratchkit_common::{Context, Result, ensure};
use scratchkit_oci::{Compression, NewLayer};
use scratchkit_sources::Add;
use scratchkit_tree::{Builtin, Claim, Entry, ImagePath, Kind, Origin, Provider};

/// Docker's overlay driver stops at 125, and a user may want to build on the image.
const MAX_LAYERS: usize = 100;

const SYSTEM: &str = "system";
const RUNTIME: &str = "runtime";
/// The launcher's settings have a layer of their own, so that images with different ones share [`RUNTIME`].
const LAUNCH: &str = "launch";
/// The loader's cache depends on the libraries of all layers, so in any of them it would keep images from sharing it.
const LOADER_CACHE: &str = "loader cache";
/// What a `cargo` program takes from the packages of the machine changes far less often than the program.
const LIBRARIES: &str = "libraries";

/// Lowest first. Each repeats its parent folders, since unpackers invent metadata for a missing one.
pub(crate) fn plan_layers<'tree>(checked: &'tree Checked<'_>) -> Result<Vec<NewLayer<'tree>>> {
    let variant = checked.image.variant;
    let mut names = vec![SYSTEM, RUNTIME];
    names.extend(variant.keys.launch.as_ref().map(|_| LAUNCH));
    for name in variant.entries.iter().map(|add| add.placement.layer()) {
        if !names.contains(&name) {
            names.push(name);
            ensure!(
                names.len() <= MAX_LAYERS,
                "an image may have {MAX_LAYERS} layers",
                hint = "let entries share a `layer`"
            );
        }
    }

    if let Some(add) = variant.entries.iter().find(|add| add.source.is_linked_here() && !names.contains(&LIBRARIES)) {
        names.insert(names.iter().position(|name| *name == add.placement.layer()).unwrap_or(0), LIBRARIES);
    }

    // Dependencies change less often than the application, and a runtime shares only layers with the same ones below.
    if let Some(own) = names.iter().position(|name| *name == dependencies::APPLICATION_LAYER)
        && !names[..own].contains(&dependencies::LAYER)
    {
        names.retain(|name| *name != dependencies::LAYER);
        names.insert(own, dependencies::LAYER);
    }
    let layer_of = |path: &ImagePath, entry: &'tree Entry| {
        if checked.image.dependencies.hold(path, entry) { Some(dependencies::LAYER) } else { layer_of(&entry.origin) }
    };

    // It lies right above the last of those, since a runtime shares only layers that have the same ones below them.
    let libraries = checked.image.tree.iter().filter(|(path, _)| is_for_loader(path));
    let places =
        libraries.filter_map(|(path, entry)| names.iter().position(|name| Some(*name) == layer_of(&path, entry)));
    names.insert(places.max().map_or(names.len(), |last| last + 1), LOADER_CACHE);

    let mut layers = Vec::new();
    for name in &names {
        let compression = compression_of(name, &variant.entries)?;
        layers.push(NewLayer { name: (*name).to_owned(), entries: Vec::new(), compression });
    }
    let top = names.iter().rposition(|name| *name != LOADER_CACHE).unwrap_or(0);
    let mut parents: Vec<(ImagePath, &Entry)> = Vec::new();
    for (path, entry) in checked.image.tree.iter() {
        while parents.last().is_some_and(|(parent, _)| !is_below(&path, parent)) {
            parents.pop();
        }
        let folder = entry.is_folder().then(|| (path.clone(), entry));
        if !matches!(entry.kind, Kind::Folder(Claim::Parent)) {
            let name = layer_of(&path, entry);
            let layer = &mut layers[names.iter().position(|known| Some(*known) == name).unwrap_or(top)].entries;
            let is_in_layer = |parent| layer.last().is_some_and(|(last, _)| is_below(last, parent) || last == parent);
            let written = parents.iter().rposition(|(parent, _)| is_in_layer(parent)).map_or(0, |place| place + 1);
            layer.extend_from_slice(&parents[written..]);
            layer.push((path, entry));
        }
        parents.extend(folder);
    }

    // Runtimes refuse an image with no layer at all.
    let is_empty = layers.iter().all(|layer| layer.entries.is_empty());
    layers.retain(|layer| !layer.entries.is_empty() || is_empty && layer.name == names[top]);
    Ok(layers)
}

/// The last entry of a layer that states a level decides, so that a variant can override its parent.
fn compression_of(layer: &str, entries: &[Add]) -> Result<Option<Compression>> {
    let feeds =
        |add: &&Add| add.placement.layer() == layer || layer == dependencies::LAYER && dependencies::may_have(add);
    let placements = entries.iter().filter(feeds).map(|add| &add.placement);
    let level = placements.rev().find_map(|placement| placement.compression_level.as_ref());
    level.map(|level| Compression::new("gzip", Some(level.value)).at(level.span)).transpose()
}

/// `None` for what no entry provides, which goes on top.
fn layer_of(origin: &Origin) -> Option<&str> {
    match &origin.provider {
        Provider::Add(entry) if entry.source == "cargo" && origin.package.is_some() => Some(LIBRARIES),
        Provider::Add(entry) => Some(&entry.layer),
        Provider::Builtin(Builtin::Init | Builtin::Tools | Builtin::Launcher) => Some(RUNTIME),
        Provider::Builtin(Builtin::LaunchSettings) => Some(LAUNCH),
        Provider::Builtin(Builtin::LoaderCache) => Some(LOADER_CACHE),
        Provider::Builtin(Builtin::Volumes) | Provider::Layer { .. } | Provider::Named(_) => None,
        Provider::Builtin(_) => Some(SYSTEM),
    }
}

/// A library, or ld.so.conf.
fn is_for_loader(path: &ImagePath) -> bool {
    path.names().any(|name| name.ends_with(b".so") || name.windows(4).any(|part| part == b".so."))
}

fn is_below(path: &ImagePath, folder: &ImagePath) -> bool {
    path.relative().strip_prefix(folder.relative()).is_some_and(|rest| rest.starts_with(b"/"))
}
