//! The file system that a base's layers make, and what its records say of it.

use crate::place::{Release, recorded_in};
use crate::shared::SharedWork;
use scratchkit_common::{Result, ensure};
use scratchkit_oci::Image;
use scratchkit_packages::{Database, Installed};
use scratchkit_tree::{Claim, Entry, FIXED_TIME, Kind, OnConflict, Origin, Provider, Spool, Tree};
use std::sync::{Arc, OnceLock};

pub struct BaseFiles {
    /// Every entry has the origin [`Provider::Base`].
    pub tree: Tree,
    packages: OnceLock<Result<Vec<(Database, Installed)>>>,
}

impl BaseFiles {
    /// Those of the lowest `count` layers of `image`. They are unpacked once, and then listed from the cache.
    pub fn of(image: &Image, count: usize, shared: &SharedWork) -> Result<Arc<Self>> {
        let digests = Vec::from_iter(image.layer_digests().map(|(content, blob)| format!("{content} {blob}")));
        ensure!(digests.len() == image.layers.len(), "its config and its manifest list different numbers of layers");
        let (subject, origin) = (format!("base {}", digests[..count].join(" ")), &Origin::new(Provider::Base));
        let unpack = |spool: &mut Spool| {
            let mut tree = Tree::default();
            for (path, entry) in image.lay_over(Tree::default(), 0..count, spool)?.iter() {
                let mut entry = Entry { origin: origin.clone(), ..entry.clone() };
                if entry.is_folder() {
                    // Upper layers repeat their parent folders, and would else change with every release of the base.
                    (entry.kind, entry.meta.mtime) = (Kind::Folder(Claim::Standard), FIXED_TIME);
                }
                tree.insert(&path, entry, OnConflict::Unpack)?;
            }
            Ok(vec![tree])
        };
        shared.once(SharedWork::UNPACKED, subject.clone(), || {
            let tree = shared.unpacked.trees(&subject, origin, unpack)?.remove(0);
            Ok(Self { tree, packages: OnceLock::new() })
        })
    }

    pub fn packages(&self) -> Result<&[(Database, Installed)]> {
        self.packages.get_or_init(|| recorded_in(&self.tree)).as_deref().map_err(Clone::clone)
    }

    /// `None` if it names no distribution, as with our own os-release.
    pub(crate) fn release(&self) -> Result<Option<Release>> {
        release_of(&self.tree)
    }

    /// The distribution that `tree` names, as `debian 13`.
    pub fn release_name(tree: &Tree) -> Result<Option<String>> {
        Ok(release_of(tree)?.map(|release| release.name))
    }
}

fn release_of(tree: &Tree) -> Result<Option<Release>> {
    Ok(Release::of(tree)?.filter(|release| !matches!(release.name.as_str(), "" | "scratchkit")))
}
