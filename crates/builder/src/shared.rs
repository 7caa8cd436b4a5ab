//! What the definitions of one call do only once: checking a download, and unpacking it.

use crate::sources::Input;
use scratchkit_common::{Memo, Result};
use scratchkit_debian::Root;
use scratchkit_oci::{Digest, Image};
use scratchkit_tree::{Content, Origin, Spool, Tree};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

/// Each holds temporary files open.
const KEPT: usize = 8;

/// Every result is detached from the one that is kept, so that sharing makes no hard links and changes no digest.
pub struct Shared {
    fetched: Mutex<HashMap<Digest, Content>>,
    roots: Memo<Vec<Digest>, Arc<Root>>,
    trees: Memo<Digest, Arc<Tree>>,
    /// Two builds of one binary write to the same path.
    pub(crate) cargo: Mutex<()>,
}

impl Default for Shared {
    fn default() -> Self {
        Self { fetched: Mutex::default(), roots: Memo::new(KEPT), trees: Memo::new(KEPT), cargo: Mutex::default() }
    }
}

impl Shared {
    pub(crate) fn fetched(&self, digest: &Digest) -> Option<Content> {
        self.fetched.lock().ok()?.get(digest).map(Content::detached)
    }

    pub(crate) fn note_fetched(&self, digest: &Digest, content: &Content) {
        if let Ok(mut fetched) = self.fetched.lock() {
            fetched.insert(digest.clone(), content.clone());
        }
    }

    pub(crate) fn packages(&self, inputs: &[Input]) -> Result<Root> {
        let root = self.roots.get_or_make(inputs.iter().map(|input| input.pinned.digest.clone()).collect(), || {
            let files: Vec<_> = inputs.iter().map(|input| (input.wanted.name.as_str(), input.content())).collect();
            Root::unpack(&files, &Origin::named("a package")).map(Arc::new)
        })?;
        Ok(Root { tree: root.tree.detached(), packages: root.packages.clone() })
    }

    pub(crate) fn image(&self, image: &Image) -> Result<Tree> {
        self.tree(image.digest.clone(), |spool| image.flatten(spool))
    }

    pub(crate) fn archive(&self, archive: &Content) -> Result<Tree> {
        self.tree(archive.fingerprint(), |spool| scratchkit_tree::unpack(archive, &Origin::named("the archive"), spool))
    }

    fn tree(&self, key: Digest, unpack: impl FnOnce(&mut Spool) -> Result<Tree>) -> Result<Tree> {
        Ok(self.trees.get_or_make(key, || unpack(&mut Spool::temporary()?).map(Arc::new))?.detached())
    }
}
