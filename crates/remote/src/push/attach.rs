//! Storing an image's referrers, and removing the SBOMs and provenances of ours that they replace.

use crate::fault::Fault;
use crate::registry::{Client, Listing};
use crate::remote::{Remote, TRANSFERS};
use scratchkit_common::{Result, threads};
use scratchkit_oci::{AttachedFile, Digest, Document, Referrers, Tag};
use scratchkit_tree::digest;
use serde_json::Value;

/// A larger document is not read to see whose it is, and so stays.
const MAX_DOCUMENT_SIZE: u64 = 1 << 30;

pub(super) struct Attacher<'a> {
    pub(super) remote: &'a Remote,
    pub(super) client: &'a Client<'a>,
}

impl Attacher<'_> {
    /// Their blobs must be there. Returns warnings.
    pub(super) fn attach(&self, referrers: &Referrers) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        // A subject or a child comes before what names it. Referrers that are independent go up together.
        let mut documents = &referrers.graph.documents[..];
        while let Some(first) = documents.first() {
            let is_independent = |(at, it): &(usize, &Document)| {
                it.subject().is_some_and(|subject| documents[..*at].iter().all(|other| other.digest != *subject))
            };
            let count = documents.iter().enumerate().take_while(is_independent).count();
            if count == 0 {
                self.remote.retrying(|| self.client.put_by_digest(first))?;
            }
            let mut groups: Vec<Vec<&Document>> = Vec::new();
            for document in &documents[..count] {
                match groups.iter_mut().find(|group| group[0].subject() == document.subject()) {
                    Some(group) => group.push(document),
                    None => groups.push(vec![document]),
                }
            }
            warnings.extend(threads::map_waiting(&groups, TRANSFERS, |group| self.attach_to_one(group))?.concat());
            documents = &documents[count.max(1)..];
        }
        for (tag, digest) in &referrers.tags {
            let document = referrers.graph.document(digest).expect("a graph holds what is tagged");
            self.remote.retrying(|| self.put_cosign_tag(tag, document))?;
        }
        Ok(warnings)
    }

    /// All `documents` have the same subject.
    pub(super) fn attach_to_one(&self, documents: &[&Document]) -> Result<Vec<String>> {
        let subject = documents[0].subject().expect("a referrer has a subject");
        let mut warnings = Vec::new();
        // Before ours go up, so that of two pushes at once, at most one can take the other's documents for stale.
        let listing = self.remote.retrying(|| self.client.referrers(subject, None));
        let listing = listing.or_else(|error| match Fault::status_of(&error) {
            Some(403 | 412) => Ok(Listing::default()),
            _ => Err(error),
        })?;
        let stored = threads::map_waiting(documents, TRANSFERS, |document| self.put(document, &listing))?;
        let stale = self.stale(subject, &listing, documents, &stored).unwrap_or_else(|error| {
            warnings.push(format!("earlier documents may stay beside the new ones: {}", error.message()));
            Vec::new()
        });
        let unlisted = Vec::from_iter(stored.iter().filter(|it| !it.is_listed).map(|it| &it.entry));
        if !unlisted.is_empty() {
            let refusal = self.remote.retrying(|| self.client.change_referrers_tag(subject, &unlisted, &stale))?;
            warnings.extend(refusal.map(|it| format!("the referrers of {subject} are stored, but not listed: {it}")));
        }
        for digest in &stale {
            // One that has left the list under the tag is out of sight, and many registries forbid deleting.
            if let Err(error) = self.client.delete_manifest(digest)
                && listing.is_from_api
            {
                let cause = error.message();
                warnings.push(format!("the outdated document {digest} stays until it is deleted: {cause}"));
            }
        }
        Ok(warnings)
    }

    fn put(&self, document: &Document, listing: &Listing) -> Result<Stored> {
        let put = |document: &Document| {
            let (subject, entry) = document.refers_to.clone().expect("a referrer has a subject");
            let is_listed = match self.remote.retrying(|| self.client.put_by_digest(document))? {
                Some(response) => response.header("oci-subject") == Some(subject.as_ref()),
                None => listing.is_from_api,
            };
            Ok(Stored { entry, is_listed })
        };
        put(document).or_else(|refusal| match document.with_older_media_type() {
            Some(other) if matches!(Fault::status_of(&refusal), Some(400 | 415)) => put(&other).map_err(|_| refusal),
            _ => Err(refusal),
        })
    }

    /// An SBOM in another format than the new one is stale only if a document of the same name shows that the build differed.
    fn stale(&self, subject: &Digest, listing: &Listing, new: &[&Document], stored: &[Stored]) -> Result<Vec<Digest>> {
        let new = Vec::from_iter(new.iter().filter_map(|document| document.attached_file()));
        let may_be_ours =
            |kind: &str| !new.is_empty() && ["spdx", "cyclonedx", "in-toto"].iter().any(|it| kind.contains(it));
        let mut earlier = Vec::new();
        for digest in listing.digests(may_be_ours) {
            if stored.iter().all(|it| it.entry["digest"] != digest.as_ref())
                && let Some(document) = self.remote.retrying(|| self.client.find_manifest(digest.as_ref()))?
                && let Some(file) = document.attached_file().filter(|_| document.subject() == Some(subject))
            {
                earlier.push((digest, file));
            }
        }
        let has_successor = |file: &AttachedFile| new.iter().any(|it| it.name == file.name);
        earlier.sort_by_key(|(_, file)| !has_successor(file));
        let mut stale = Vec::new();
        for (digest, file) in earlier {
            if (has_successor(&file) || !stale.is_empty()) && self.remote.retrying(|| self.names_scratchkit(&file))? {
                stale.push(digest);
            }
        }
        Ok(stale)
    }

    /// Each of our documents names its maker. Another tool's could have a manifest of the same form.
    fn names_scratchkit(&self, file: &AttachedFile) -> Result<bool> {
        let bytes =
            self.client.blob(&file.digest)?.success("push again")?.read_all(file.size.min(MAX_DOCUMENT_SIZE))?;
        Ok(digest::of(&bytes) == file.digest && str::from_utf8(&bytes).is_ok_and(|text| text.contains("scratchkit")))
    }

    /// Each layer under such a tag is a signature or an attestation, so those of both sides are kept.
    fn put_cosign_tag(&self, tag: &Tag, ours: &Document) -> Result<()> {
        let name = tag.to_string();
        let Some(theirs) = self.client.find_manifest(&name)? else { return self.client.put_tag(tag, ours) };
        let layers = |document: &Document| -> Result<(Value, Vec<Value>)> {
            let manifest: Value = serde_json::from_slice(&document.bytes)?;
            let layers = manifest["layers"].as_array().cloned().unwrap_or_default();
            Ok((manifest, layers))
        };
        let ((mut manifest, present), (_, arriving)) = (layers(&theirs)?, layers(ours)?);
        let missing = Vec::from_iter(arriving.iter().filter(|layer| !present.contains(layer)).cloned());
        // The tag of an SBOM holds only one.
        if missing.is_empty() || name.ends_with(".sbom") {
            return Ok(());
        }
        if present.iter().all(|layer| arriving.contains(layer)) {
            return self.client.put_tag(tag, ours);
        }
        manifest["layers"] = [present, missing].concat().into();
        self.client.put_tag(tag, &Document::new(serde_json::to_vec(&manifest)?)?)
    }
}

/// A referrer in the registry.
struct Stored {
    /// Its descriptor for the list of referrers.
    entry: Value,
    /// By the registry itself.
    is_listed: bool,
}
