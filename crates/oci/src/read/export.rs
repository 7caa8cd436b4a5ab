//! What a push takes from a layout or an archive: the platforms that are there, and the image's referrers.

use super::image::ImageSet;
use super::store::Store;
use crate::layout::REF_NAME;
use crate::model::json;
use crate::{Descriptor, Digest, Document, Graph, Manifest, ReferrerStore, Referrers};
use scratchkit_common::Result;
use scratchkit_tree::digest;
use serde_json::Value;
use std::collections::{HashMap, HashSet};

impl ImageSet {
    /// containerd's store exports a whole index with only the platforms that it has pulled, which no registry takes.
    /// Such an index is cut down to what is there, so the top document's digest is returned too.
    pub fn graph_of_present_platforms(&self) -> Result<(Digest, Graph)> {
        let (store, mut index): (_, Value) = (self.store(), self.store().document(&self.digest)?);
        let children = index["manifests"].as_array().cloned().unwrap_or_default();
        let present = Vec::from_iter(children.iter().filter(|child| is_present(store, child)).cloned());
        let (top, new_index) = match &present[..] {
            _ if present.len() == children.len() => return Ok((self.digest.clone(), self.graph()?)),
            [only] => (only["digest"].as_str().unwrap_or_default().parse()?, None),
            _ => {
                index["manifests"] = present.into();
                let bytes = json::canonical(&index)?;
                (digest::of(&bytes), Some(bytes))
            }
        };
        let read =
            |digest: &Digest| new_index.clone().filter(|_| *digest == top).map_or_else(|| read(store, digest), Ok);
        let mut graph = Graph::below(&top, &read)?;
        find_blobs(store, &mut graph);
        Ok((top, graph))
    }

    /// Those of `image`, as oras, regctl or cosign leave them in a layout.
    pub fn referrers(&self, image: &Graph) -> Result<Referrers> {
        let mut referrers = Referrers::gather(image, &InLayout::new(self.store(), &self.digest)?)?;
        find_blobs(self.store(), &mut referrers.graph);
        Ok(referrers)
    }
}

/// An image that has its config but lacks a layer is damaged, and does not count as left out.
fn is_present(store: &Store, child: &Value) -> bool {
    let digest = child["digest"].as_str().and_then(|digest| digest.parse::<Digest>().ok());
    let Some(digest) = digest.filter(|digest| store.has_image(digest)) else { return false };
    let lacks_layer =
        |it: Manifest| it.parts().is_ok_and(|(_, all)| all.iter().any(|it| store.blob(it.digest()).is_err()));
    // An attestation, which has no platform, may come without its layers.
    child["platform"]["os"] != "unknown" || !store.document(&digest).is_ok_and(lacks_layer)
}

fn read(store: &Store, digest: &Digest) -> Result<Vec<u8>> {
    store.blob(digest)?.read_at_most(json::MAX_SIZE)
}

fn find_blobs(store: &Store, graph: &mut Graph) {
    graph.blobs.values_mut().for_each(|blob| blob.content = store.blob(&blob.digest).ok());
}

struct InLayout<'a> {
    store: &'a Store,
    by_subject: HashMap<Digest, Vec<Digest>>,
    /// Only the tags that start like a digest.
    by_tag: HashMap<String, Digest>,
}

impl<'a> InLayout<'a> {
    fn new(store: &'a Store, image: &Digest) -> Result<Self> {
        let mut found = Self { store, by_subject: HashMap::new(), by_tag: HashMap::new() };
        let entries = store.json_file::<Manifest>("index.json")?.and_then(|index| index.manifests).unwrap_or_default();
        // `cosign save` writes no tags, but says of each entry what it is.
        let is_kind = |entry: &Descriptor, end: &str| annotation(entry, "kind").is_some_and(|kind| kind.ends_with(end));
        let is_saved = entries.iter().any(|it| it.digest() == image && annotation(it, "kind").is_some());
        let mut candidates = Vec::new();
        for entry in &entries {
            let name = annotation(entry, REF_NAME).and_then(|name| name.rsplit(':').next());
            let saved =
                [("/sigs", ".sig"), ("/atts", ".att")].into_iter().find(|(kind, _)| is_saved && is_kind(entry, kind));
            let tag = saved.map(|(_, ending)| Referrers::tag(image) + ending);
            if let Some(tag) = tag.or(name.filter(|name| name.starts_with("sha256-")).map(str::to_owned)) {
                let list = store.document::<Manifest>(entry.digest()).ok().and_then(|list| list.manifests);
                candidates.extend(list.iter().flatten().map(|listed| listed.digest().clone()));
                found.by_tag.insert(tag, entry.digest().clone());
            } else if name.is_none() || entry.artifact_type().is_some() {
                candidates.push(entry.digest().clone());
            }
        }
        let mut seen = HashSet::new();
        // One that cannot be read is taken for another image's.
        for digest in candidates.into_iter().filter(|digest| seen.insert(digest.clone())) {
            if let Ok(Document { refers_to: Some((subject, _)), .. }) = read(store, &digest).and_then(Document::new) {
                found.by_subject.entry(subject).or_default().push(digest);
            }
        }
        Ok(found)
    }
}

fn annotation<'a>(entry: &'a Descriptor, key: &str) -> Option<&'a str> {
    entry.annotations().as_ref()?.get(key).map(String::as_str)
}

impl ReferrerStore for InLayout<'_> {
    fn listed(&self, subject: &Digest) -> Result<Vec<Digest>> {
        Ok(self.by_subject.get(subject).cloned().unwrap_or_default())
    }

    fn tagged(&self, tag: &str) -> Result<Option<Digest>> {
        Ok(self.by_tag.get(tag).cloned())
    }

    fn read(&self, digest: &Digest) -> Result<Vec<u8>> {
        read(self.store, digest)
    }
}
