//! The layers that have a fixed name or that of a `layer` key, and their order.

use super::MAX_LAYERS;
use super::packages::may_have_packages;
use crate::stages::dependencies;
use crate::stages::resolve::Variant;
use scratchkit_common::{Context, Result, ensure};
use scratchkit_oci::{Compression, NewLayer};
use scratchkit_sources::Add;
use scratchkit_tree::{Builtin, Origin, Provider};

const SYSTEM: &str = "system";
const RUNTIME: &str = "runtime";
/// The launcher's settings have a layer of their own, so that images with different ones share [`RUNTIME`].
const LAUNCH: &str = "launch";
/// What depends on the whole set of packages: their records, and what configuring them made.
pub(super) const RECORDS: &str = "package records";
/// The loader's cache depends on the libraries of all layers, so in any of them it would keep images from sharing it.
pub(super) const LOADER_CACHE: &str = "loader cache";

pub(super) struct Named<'a> {
    /// Lowest first.
    pub(super) names: Vec<&'a str>,
    /// How many of them lie below the layers of packages.
    pub(super) below_packages: usize,
}

impl<'a> Named<'a> {
    pub(super) fn of(variant: &'a Variant<'_>) -> Result<Self> {
        let mut names = vec![SYSTEM, RUNTIME];
        names.extend(variant.keys.launch.as_ref().map(|_| LAUNCH));
        let built_in = names.len();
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

        // Dependencies change less often than the application, and a runtime shares only layers with the same ones below.
        if let Some(own) = names.iter().position(|name| *name == dependencies::APPLICATION_LAYER)
            && !names[..own].contains(&dependencies::LAYER)
        {
            names.retain(|name| *name != dependencies::LAYER);
            names.insert(own, dependencies::LAYER);
        }

        // Packages lie even below the builder's own layers, which are small, and which a package can change by adding
        // an account or needing a tool. But what a definition has put into a layer before them stays below them.
        let earlier = variant.entries.iter().take_while(|add| !may_have_packages(add));
        let stated =
            Vec::from_iter(earlier.filter(|add| add.placement.states_layer()).map(|add| add.placement.layer()));
        let is_stated = |name: &&&str| stated.contains(name) && **name != dependencies::APPLICATION_LAYER;
        let kept_below = names[built_in..].iter().take_while(is_stated).count();
        names.insert(built_in + kept_below, RECORDS);
        Ok(Self { names, below_packages: if kept_below == 0 { 0 } else { built_in + kept_below } })
    }

    pub(super) fn place_of(&self, name: Option<&str>) -> Option<usize> {
        self.names.iter().position(|known| Some(*known) == name)
    }

    /// It lies right above the last library, since a runtime shares only layers that have the same ones below them.
    pub(super) fn add_loader_cache(&mut self, highest_library: Option<usize>) {
        let place = highest_library.map_or(self.names.len(), |last| last + 1);
        self.below_packages += usize::from(place <= self.below_packages);
        self.names.insert(place, LOADER_CACHE);
    }

    /// They are still empty.
    pub(super) fn layers<'tree>(&self, entries: &[Add]) -> Result<Vec<NewLayer<'tree>>> {
        let layer = |name: &&str| {
            let feeds = |add: &&Add| {
                add.placement.layer() == *name || *name == dependencies::LAYER && dependencies::may_have(add)
            };
            empty_layer((*name).to_owned(), entries.iter().filter(feeds))
        };
        self.names.iter().map(layer).collect()
    }
}

/// The last of a layer's entries that states a level decides, so that a variant can override its parent.
pub(super) fn empty_layer<'a, 'tree>(name: String, entries: impl Iterator<Item = &'a Add>) -> Result<NewLayer<'tree>> {
    let level = entries.filter_map(|add| add.placement.compression_level.as_ref()).last();
    let compression = level.map(|level| Compression::new("gzip", Some(level.value)).at(level.span)).transpose()?;
    Ok(NewLayer { name, entries: Vec::new(), compression })
}

/// `None` for what no entry provides, which goes on top.
pub(super) fn layer_of(origin: &Origin) -> Option<&str> {
    match &origin.provider {
        Provider::Add(entry) => Some(&entry.layer),
        Provider::Builtin(Builtin::Init | Builtin::Tools | Builtin::Launcher) => Some(RUNTIME),
        Provider::Builtin(Builtin::LaunchSettings) => Some(LAUNCH),
        Provider::Builtin(Builtin::LoaderCache) => Some(LOADER_CACHE),
        Provider::Builtin(Builtin::Volumes | Builtin::Notices)
        | Provider::Base
        | Provider::Layer { .. }
        | Provider::Named(_) => None,
        Provider::Builtin(_) => Some(SYSTEM),
    }
}
