//! Reading the image to be pushed, and its referrers.

use crate::registry::Client;
use crate::remote::Remote;
use scratchkit_common::{Context, Result};
use scratchkit_oci::{Digest, Graph, ImageSet, Reference, ReferrerStore, Referrers, Repository};
use std::collections::HashMap;
use std::sync::Mutex;

/// Where an image is.
pub enum ImageLocation {
    Local(ImageSet),
    /// A blob is downloaded only if the destination neither has it nor can mount it.
    Registry(Reference),
}

impl ImageLocation {
    pub(super) fn repository(&self) -> Option<&Repository> {
        if let Self::Registry(reference) = self { Some(reference.repository()) } else { None }
    }

    /// The top document's digest, and all that it leads to.
    pub(super) fn graph(&self, remote: &Remote) -> Result<(Digest, Graph)> {
        match self {
            Self::Local(set) => set.graph_of_present_platforms(),
            Self::Registry(reference) => {
                let (top, _) = remote.manifest(reference)?;
                let read = |digest: &Digest| Ok(remote.manifest(&reference.with_digest(digest.clone()))?.1);
                Ok((top.clone(), Graph::below(&top, &read)?))
            }
        }
    }

    pub(super) fn referrers(&self, remote: &Remote, image: &Graph) -> Result<Referrers> {
        match self {
            Self::Local(set) => set.referrers(image),
            Self::Registry(reference) => {
                let client = remote.retrying(|| remote.registries.source(&remote.http, reference.repository()))?;
                Referrers::gather(image, &InRegistry { remote, client, found: Mutex::default() })
            }
        }
    }
}

struct InRegistry<'a> {
    remote: &'a Remote,
    client: Client<'a>,
    /// The bytes of each manifest that was read, by digest.
    found: Mutex<HashMap<Digest, Vec<u8>>>,
}

impl ReferrerStore for InRegistry<'_> {
    fn listed(&self, subject: &Digest) -> Result<Vec<Digest>> {
        let listed = self.remote.retrying(|| self.client.referrers(subject, None))?.digests(|_| true);
        // A list under a tag may name one that was deleted.
        listed.iter().filter_map(|digest| self.tagged(digest.as_ref()).transpose()).collect()
    }

    fn tagged(&self, tag: &str) -> Result<Option<Digest>> {
        let Some(document) = self.remote.retrying(|| self.client.find_manifest(tag))? else { return Ok(None) };
        self.found.lock().expect("no panic holds this lock").insert(document.digest.clone(), document.bytes);
        Ok(Some(document.digest))
    }

    fn read(&self, digest: &Digest) -> Result<Vec<u8>> {
        let known = || self.found.lock().expect("no panic holds this lock").remove(digest);
        if let Some(bytes) = known() {
            return Ok(bytes);
        }
        self.tagged(digest.as_ref())?.and_then(|_| known()).with_context(|| format!("the manifest {digest} is missing"))
    }
}
