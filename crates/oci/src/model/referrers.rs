//! What refers to an image: signatures, SBOMs and the like. They travel with it when it is copied.

use super::attachment::Attachment;
use super::graph::Graph;
use super::reference::Tag;
use oci_spec::image::Digest;
use scratchkit_common::{Context, Result, threads};

/// cosign's older way, without a subject in the manifest: the tag `sha256-HEX` with one of these endings.
const COSIGN_ENDINGS: [&str; 3] = [".sig", ".att", ".sbom"];
const REQUESTS_AT_ONCE: usize = 8;

/// A repository or a layout.
pub trait ReferrerStore: Sync {
    /// The manifests that have this subject.
    fn listed(&self, subject: &Digest) -> Result<Vec<Digest>>;
    fn tagged(&self, tag: &str) -> Result<Option<Digest>>;
    fn read(&self, digest: &Digest) -> Result<Vec<u8>>;
}

#[derive(Default)]
pub struct Referrers {
    /// Without the image. Each document comes after its subject.
    pub graph: Graph,
    /// cosign's tags, each with its document.
    pub tags: Vec<(Tag, Digest)>,
}

impl Referrers {
    /// Where a registry without the referrers API has the list for `subject`.
    pub fn tag(subject: &Digest) -> String {
        format!("{:.32}-{:.64}", subject.algorithm().as_ref(), subject.digest())
    }

    /// All that refers to any manifest of `image`, and all that refers to that in turn.
    pub fn gather(image: &Graph, store: &dyn ReferrerStore) -> Result<Self> {
        let mut found = Self::default();
        let mut subjects = Vec::from_iter(image.documents.iter().map(|document| document.digest.clone()));
        while !subjects.is_empty() {
            let known = found.graph.documents.len();
            let answers = threads::map_waiting(&subjects, REQUESTS_AT_ONCE, |subject| referring_to(subject, store))?;
            for (tag, digest) in answers.into_iter().flatten().filter(|(_, it)| image.document(it).is_none()) {
                found.graph.extend(&digest, &|digest| store.read(digest))?;
                found.tags.extend(tag.map(|tag| (tag, digest)));
            }
            subjects = found.graph.documents[known..].iter().map(|document| document.digest.clone()).collect();
        }
        Ok(found)
    }

    /// Adds `attachments`, whose subjects are in `image`. Each replaces an earlier one of ours that has its name.
    pub fn attach(&mut self, image: &Graph, attachments: &[Attachment]) -> Result<()> {
        for attachment @ Attachment { subject, file_name, .. } in attachments {
            let about = image.document(subject).with_context(|| format!("the image has no manifest {subject}"))?;
            let document = attachment.manifest(about)?;
            self.graph.documents.retain(|other| {
                let is_earlier = other.subject() == Some(subject)
                    && other.attached_file().is_some_and(|file| file.name == *file_name);
                !is_earlier || other.digest == document.digest
            });
            if self.graph.document(&document.digest).is_none() {
                self.graph.documents.push(document);
            }
            attachment.blobs()?.into_iter().for_each(|blob| self.graph.add(blob));
        }
        Ok(())
    }
}

fn referring_to(subject: &Digest, store: &dyn ReferrerStore) -> Result<Vec<(Option<Tag>, Digest)>> {
    let mut found = Vec::from_iter(store.listed(subject)?.into_iter().map(|digest| (None, digest)));
    for tag in COSIGN_ENDINGS.map(|ending| Referrers::tag(subject) + ending) {
        if let Some(digest) = store.tagged(&tag)? {
            found.push((Some(tag.parse()?), digest));
        }
    }
    Ok(found)
}
