//! Deals the tree's entries out to the layers.

use scratchkit_oci::NewLayer;
use scratchkit_tree::{Entry, ImagePath, Tree};

/// Each layer repeats its parent folders, since unpackers invent metadata for a missing one.
pub(super) fn fill<'tree>(
    layers: &mut [NewLayer<'tree>],
    tree: &'tree Tree,
    is_left_out: impl Fn(&ImagePath, &Entry) -> bool,
    mut place_of: impl FnMut(&ImagePath, &'tree Entry) -> usize,
) {
    let mut parents: Vec<(ImagePath, &Entry)> = Vec::new();
    for (path, entry) in tree.iter() {
        while parents.last().is_some_and(|(parent, _)| !is_below(&path, parent)) {
            parents.pop();
        }
        let folder = entry.is_folder().then(|| (path.clone(), entry));
        if !is_left_out(&path, entry) {
            let layer = &mut layers[place_of(&path, entry)].entries;
            let is_in_layer = |parent| layer.last().is_some_and(|(last, _)| is_below(last, parent) || last == parent);
            let written = parents.iter().rposition(|(parent, _)| is_in_layer(parent)).map_or(0, |place| place + 1);
            layer.extend_from_slice(&parents[written..]);
            layer.push((path, entry));
        }
        parents.extend(folder);
    }
}

fn is_below(path: &ImagePath, folder: &ImagePath) -> bool {
    path.relative().strip_prefix(folder.relative()).is_some_and(|rest| rest.starts_with(b"/"))
}
