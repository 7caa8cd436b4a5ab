//! Everything that a manifest or an index leads to, with the documents in their original bytes.

use super::manifest::Manifest;
use oci_spec::image::{Descriptor, Digest, MediaType};
use scratchkit_common::{Context, Result, ensure};
use scratchkit_tree::Content;
use scratchkit_tree::digest;
use serde_json::{Value, json};
use std::collections::BTreeMap;

const MAX_DOCUMENTS: usize = 10_000;
const MAX_DEPTH: usize = 8;

/// A manifest or an index.
pub struct Document {
    pub digest: Digest,
    pub media_type: String,
    pub bytes: Vec<u8>,
    /// For a referrer: its subject, and its entry in that subject's list of referrers.
    pub refers_to: Option<(Digest, Value)>,
}

impl Document {
    pub fn new(bytes: Vec<u8>) -> Result<Self> {
        let (digest, body): (_, Value) = (digest::of(&bytes), serde_json::from_slice(&bytes)?);
        // Only OCI's documents may leave their type out.
        let implied = if body["manifests"].is_array() { MediaType::ImageIndex } else { MediaType::ImageManifest };
        let media_type = body["mediaType"].as_str().unwrap_or(implied.as_ref()).to_owned();
        let refers_to = body["subject"]["digest"].as_str().map(str::parse).transpose()?.map(|subject| {
            let mut entry = json!({ "mediaType": media_type, "digest": digest, "size": bytes.len() });
            let stated = Some(&body["artifactType"]).filter(|kind| kind.as_str().is_some_and(|kind| !kind.is_empty()));
            let kind = stated.unwrap_or(&body["config"]["mediaType"]);
            for (key, value) in [("artifactType", kind), ("annotations", &body["annotations"])] {
                if !value.is_null() {
                    entry[key] = value.clone();
                }
            }
            (subject, entry)
        });
        Ok(Self { digest, media_type, bytes, refers_to })
    }

    pub fn subject(&self) -> Option<&Digest> {
        self.refers_to.as_ref().map(|(subject, _)| subject)
    }
}

/// A config or a layer.
pub struct Blob {
    pub digest: Digest,
    pub size: u64,
    /// `None` where it is not on this machine.
    pub content: Option<Content>,
}

/// Each document comes after its children.
#[derive(Default)]
pub struct Graph {
    pub documents: Vec<Document>,
    /// By digest.
    pub blobs: BTreeMap<String, Blob>,
}

type Read<'a> = &'a dyn Fn(&Digest) -> Result<Vec<u8>>;

impl Graph {
    /// `read` gives a document's bytes. No blob has its content yet.
    pub fn below(top: &Digest, read: Read<'_>) -> Result<Self> {
        let mut graph = Self::default();
        graph.extend(top, read).map(|()| graph)
    }

    pub(super) fn extend(&mut self, top: &Digest, read: Read<'_>) -> Result<()> {
        self.visit(top, read, 0)
    }

    pub fn document(&self, digest: &Digest) -> Option<&Document> {
        self.documents.iter().find(|document| document.digest == *digest)
    }

    fn visit(&mut self, digest: &Digest, read: Read<'_>, depth: usize) -> Result<()> {
        if self.document(digest).is_some() {
            return Ok(());
        }
        ensure!(depth <= MAX_DEPTH, "its indexes are nested deeper than the limit of {MAX_DEPTH}");
        ensure!(self.documents.len() < MAX_DOCUMENTS, "it has more than the limit of {MAX_DOCUMENTS} manifests");
        let bytes = read(digest)?;
        digest::verify(&digest::of(&bytes), digest)?;
        let manifest = Manifest::parse(&bytes).with_context(|| format!("cannot read {digest}"))?;
        if let Some(children) = &manifest.manifests {
            children.iter().try_for_each(|child| self.visit(child.digest(), read, depth + 1))?;
        } else {
            let (config, layers) = manifest.parts()?;
            for part in layers.iter().filter(|layer| is_distributable(layer)).chain([config]) {
                self.add(Blob { digest: part.digest().clone(), size: part.size(), content: None });
            }
        }
        self.documents.push(Document::new(bytes)?);
        Ok(())
    }

    pub(super) fn add(&mut self, blob: Blob) {
        self.blobs.insert(blob.digest.to_string(), blob);
    }
}

/// Nodes fetch Windows' base layers from the URLs in the manifest.
fn is_distributable(layer: &Descriptor) -> bool {
    let kind = layer.media_type().to_string();
    layer.urls().as_ref().is_none_or(Vec::is_empty)
        || !kind.contains(".foreign.") && !kind.contains(".nondistributable.")
}
