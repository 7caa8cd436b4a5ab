//! What the entries so far have excluded, so that a later one does not bring it back unasked.

use scratchkit_common::Result;
use scratchkit_tree::ImagePath;
use std::collections::{HashMap, HashSet};

/// For each package or source, places in the image.
#[derive(Default)]
pub(crate) struct Exclusions(HashMap<String, HashSet<ImagePath>>);

impl Exclusions {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `path` is relative to the source's top, which goes `to` a folder of the image.
    pub(crate) fn add(&mut self, owner: &str, to: &ImagePath, path: &ImagePath) -> Result<()> {
        self.0.entry(owner.to_owned()).or_default().insert(to.join(path.relative())?);
        Ok(())
    }

    pub(crate) fn has(&self, owner: &str, to: &ImagePath, path: &ImagePath) -> bool {
        let Some((places, place)) = self.0.get(owner).zip(to.join(path.relative()).ok()) else { return false };
        std::iter::successors(Some(place), |place| (!place.is_root()).then(|| place.parent()))
            .any(|place| places.contains(&place))
    }
}
