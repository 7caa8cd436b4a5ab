//! Where each file came from. This is kept beside the blobs, because it names lines of a definition, and a comment that
//! moves them must not change the digest.

use scratchkit_common::{Context, Result};
use scratchkit_oci::{Image, Sidecar};
use scratchkit_tree::{Origin, Provider, Tree};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};

const MAX_SIZE: u64 = 1 << 30;

/// Empty for an image that is not in the layout that it was built into.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Origins {
    origins: Vec<Origin>,
    /// Each path's place in `origins`, without the entries that came from where their folder did.
    paths: BTreeMap<String, usize>,
}

impl Origins {
    pub fn of_tree(tree: &Tree) -> Self {
        let (mut all, mut places, mut ancestors) = (Self::default(), HashMap::new(), Vec::new());
        for (path, entry) in tree.iter() {
            ancestors.truncate(path.names().count() - 1);
            if ancestors.last() != Some(&&entry.origin) {
                let place = places.entry(&entry.origin).or_insert_with(|| {
                    all.origins.push(Origin::clone(&entry.origin));
                    all.origins.len() - 1
                });
                all.paths.insert(path.to_string(), *place);
            }
            ancestors.push(&entry.origin);
        }
        all
    }

    pub fn of_image(image: &Image) -> Result<Self> {
        let Some(file) = image.sidecar(Sidecar::Origins) else { return Ok(Self::default()) };
        let bytes = file.read_at_most(MAX_SIZE)?;
        let origins =
            serde_json::from_slice(&bytes).or_else(|_| serde_json::from_slice(&bytes).map(Self::from_format_1));
        origins.ok().context("the layout's list of the files' origins is damaged").hint("build the image again")
    }

    /// Format 1 gave each path a description only.
    fn from_format_1(labels: BTreeMap<String, String>) -> Self {
        let mut all = Self::default();
        for (path, label) in labels {
            all.set(path, Origin { provider: Provider::Named(label), package: None });
        }
        all
    }

    pub(crate) fn set(&mut self, path: String, origin: Origin) {
        self.paths.insert(path, self.origins.len());
        self.origins.push(origin);
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("all keys are text")
    }

    /// `path` is as an `ImagePath` is shown.
    pub fn of(&self, path: &str) -> Option<&Origin> {
        let mut ancestors = std::iter::successors(Some(path), |path| Some(path.rsplit_once('/')?.0));
        self.origins.get(*ancestors.find_map(|path| self.paths.get(path))?)
    }
}
