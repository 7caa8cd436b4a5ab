//! The layers of an image on a base: the base's, the application's, and last one with the builder's additions.

use super::{Boundary, OnBase, aligned_history, names_base};
use crate::stages::configure::Configured;
use crate::stages::metadata::Annotations;
use scratchkit_common::{Result, ensure};
use scratchkit_oci::{
    BASE_DIGEST, BASE_NAME, History, ImageConfig, ImageWriter, NewImage, NewLayer, Platform, StagedLayer, Staging,
    WrittenImage,
};
use scratchkit_sources::base::Base;
use scratchkit_tree::{Builtin, Claim, Entry, ImagePath, Kind, Provider, Tree};
use std::collections::BTreeSet;
use std::path::Path;

/// No entry can name a layer so. A rebase replaces this one.
pub(crate) const ADDITIONS_LAYER: &str = "additions to the base";
/// Docker's overlay driver takes no more.
const MAX_LAYERS: usize = 125;

impl Configured<'_> {
    /// Whether `entry` is the base's, or depends on it, and so is in none of the application's layers.
    pub(in crate::stages) fn is_left_to_base(&self, entry: &Entry) -> bool {
        self.on_base.is_some() && (entry.origin.is_base() || is_addition(entry))
    }
}

fn is_addition(entry: &Entry) -> bool {
    matches!(&entry.origin.provider, Provider::Builtin(part) if !matches!(part, Builtin::Launcher | Builtin::LaunchSettings))
}

/// A layer with these entries of `tree`, and their parent folders.
pub(crate) fn layer_of_paths<'tree>(
    name: &str,
    tree: &'tree Tree,
    paths: impl IntoIterator<Item = ImagePath>,
) -> NewLayer<'tree> {
    let mut all = BTreeSet::new();
    for mut path in paths {
        while !path.is_root() && all.insert(path.clone()) {
            path = path.parent();
        }
    }
    let mut entries = Vec::from_iter(all.into_iter().filter_map(|path| tree.get(&path).map(|entry| (path, entry))));
    entries.sort_by(|(a, _), (b, _)| a.names().cmp(b.names()));
    NewLayer { name: name.to_owned(), entries, compression: None }
}

impl OnBase {
    /// `None` if the base needs none. `is_written` says whether a layer of the application has a folder already.
    pub(crate) fn additions_layer<'tree>(
        tree: &'tree Tree,
        is_written: impl Fn(&ImagePath) -> bool,
    ) -> Option<NewLayer<'tree>> {
        let added = tree.iter().filter(|(path, entry)| match entry.kind {
            _ if !is_addition(entry) => false,
            Kind::Folder(claim) => claim != Claim::Parent && !is_written(path),
            _ => true,
        });
        Some(layer_of_paths(ADDITIONS_LAYER, tree, added.map(|(path, _)| path)))
            .filter(|layer| !layer.entries.is_empty())
    }

    /// `image` has the application's layers.
    pub(in crate::stages) fn write(
        &self,
        tree: &Tree,
        image: &NewImage<'_>,
        writer: &ImageWriter<'_>,
        staging: &Staging,
        memory: Option<&Path>,
    ) -> Result<WrittenImage> {
        // An image needs one layer, even an empty one.
        let is_needless = |layer: &NewLayer<'_>| layer.entries.is_empty() && !self.base.image.layers.is_empty();
        let mut layers = if image.layers.iter().all(is_needless) { Vec::new() } else { writer.stage(image.layers)? };
        let is_written =
            |path: &ImagePath| image.layers.iter().flat_map(|it| &it.entries).any(|(known, _)| known == path);
        layers.extend(writer.stage(Self::additions_layer(tree, is_written).as_slice())?);
        let config = self.config(image.run, Some(image.created.to_owned()), &layers);
        stack(&self.base, self.platform, config, layers, image.annotations, (writer, staging, memory))
    }

    /// The config of the whole image. Its history has only the entries above the base.
    pub(crate) fn config(
        &self,
        run: &scratchkit_oci::RunConfig,
        created: Option<String>,
        layers: &[StagedLayer],
    ) -> ImageConfig {
        let mut config = self.base.image.config.clone();
        config.history = vec![Boundary::entry(&self.own, run, created.clone())];
        config.history.extend(layers.iter().map(|layer| History::of_layer(&layer.name, created.clone())));
        (config.config, config.created) = (run.clone(), created);
        config
    }
}

/// Writes the image that has `layers`, and the history of `config`, above those of `base`.
pub(crate) fn stack(
    base: &Base,
    platform: Platform,
    mut config: ImageConfig,
    mut layers: Vec<StagedLayer>,
    annotations: &Annotations,
    (writer, staging, memory): (&ImageWriter<'_>, &Staging, Option<&Path>),
) -> Result<WrittenImage> {
    let (below, above) = (base.image.layers.len(), layers.len());
    ensure!(
        below + above <= MAX_LAYERS,
        "the base has {below} layers, the image adds {above}, and Docker takes {MAX_LAYERS}",
        hint = "let entries share a `layer`, or use a base with fewer"
    );
    let keep = |index| staging.keep_layer(&base.image, index, &format!("base {}", index + 1), memory);
    layers.splice(0..0, (0..below).map(keep).collect::<Result<Vec<_>>>()?);
    config.history.splice(0..0, aligned_history(&base.image));

    let mut annotations = annotations.clone();
    annotations.retain(|key, _| !names_base(key));
    annotations.insert(BASE_DIGEST.to_owned(), base.image.digest.to_string());
    annotations.extend(base.name.as_ref().map(|name| (BASE_NAME.to_owned(), name.to_string())));
    writer.assemble(platform, config, layers, &annotations)
}
