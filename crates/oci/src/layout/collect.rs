//! Removes the blobs that neither an image of the layout needs, nor a signature or other referrer.

use super::index::{REF_NAME, subject_of_tag};
use super::names::{BLOBS, BY_DIGEST};
use crate::model::json;
use oci_spec::image::Digest;
use scratchkit_common::Result;
use scratchkit_tree::Content;
use scratchkit_tree::digest::blob_name;
use serde_json::Value;
use std::collections::HashSet;
use std::path::Path;
use std::{fs, io};

pub(super) fn remove_unused(layout: &Path, index: &Value) -> Result<()> {
    // What an unreadable manifest of another tool needs is unknown, so then everything stays.
    let (used, true) = Used::by(layout, index)? else { return Ok(()) };
    for folder in BY_DIGEST {
        for unused in used.others_in(folder)? {
            fs::remove_file(layout.join(folder).join(unused.digest()))?;
        }
    }
    Ok(())
}

/// Of the entries that have left `index`, those whose image has a referrer. oras finds a subject only in the index.
pub(super) fn referred_to(layout: &Path, index: &Value, mut entries: Vec<Value>) -> Result<Vec<Value>> {
    let mut listed_already: HashSet<Digest> = listed(index, "manifests").filter_map(digest_of).collect();
    entries.retain(|entry| digest_of(entry).is_some_and(|top| listed_already.insert(top)));
    if entries.is_empty() || !layout.join(BLOBS).exists() {
        return Ok(Vec::new());
    }
    let (used, _) = Used::by(layout, index)?;
    entries.retain(|entry| {
        let document = digest_of(entry).and_then(|top| used.read(&top).ok()?).unwrap_or_default();
        listed(&document, "manifests").chain([entry]).filter_map(digest_of).any(|it| used.subjects.contains(&it))
    });
    Ok(entries)
}

struct Used<'a> {
    layout: &'a Path,
    blobs: HashSet<Digest>,
    subjects: HashSet<Digest>,
    opened: HashSet<Digest>,
}

impl<'a> Used<'a> {
    /// Also returns whether every manifest was understood.
    fn by(layout: &'a Path, index: &Value) -> io::Result<(Self, bool)> {
        let mut used = Self { layout, blobs: HashSet::new(), subjects: HashSet::new(), opened: HashSet::new() };
        let entries = used.manifests_in(index);
        let is_understood = used.add(entries);
        // The index need not list a referrer: some tools find them by reading the blobs.
        let mut referrers = used.others_in(BLOBS)?;
        referrers.retain(|blob| used.read(blob).ok().flatten().is_some_and(|it| digest_of(&it["subject"]).is_some()));
        let is_understood = used.add(referrers) && is_understood;
        Ok((used, is_understood))
    }

    /// Adds `manifests` and all that they lead to. Returns false if one is there but cannot be understood.
    fn add(&mut self, mut manifests: Vec<Digest>) -> bool {
        let mut is_understood = true;
        while let Some(manifest) = manifests.pop() {
            if !self.opened.insert(manifest.clone()) {
                continue;
            }
            let document = match self.read(&manifest) {
                // A subject, or a platform that was not copied.
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                read => read.ok().flatten().unwrap_or_default(),
            };
            // Schema 1 and the withdrawn artifact manifest name their blobs in other ways.
            is_understood &= document["schemaVersion"] == 2;
            manifests.extend(self.manifests_in(&document));
            self.blobs.extend(listed(&document, "layers").chain([&document["config"]]).filter_map(digest_of));
            self.blobs.insert(manifest);
        }
        is_understood
    }

    /// An index's children, and what a document or one of its tags is about.
    fn manifests_in(&mut self, document: &Value) -> Vec<Digest> {
        let tags = listed(document, "manifests").filter_map(|entry| entry["annotations"][REF_NAME].as_str());
        let subjects = Vec::from_iter(tags.filter_map(subject_of_tag).chain(digest_of(&document["subject"])));
        self.subjects.extend(subjects.iter().cloned());
        listed(document, "manifests").filter_map(digest_of).chain(subjects).collect()
    }

    /// `None` for a blob that is no JSON object.
    fn read(&self, digest: &Digest) -> io::Result<Option<Value>> {
        let path = self.layout.join(blob_name(digest));
        let blob = Content::host(path.clone(), &path.metadata()?);
        if blob.size() > json::MAX_SIZE || !blob.head(16)?.trim_ascii_start().starts_with(b"{") {
            return Ok(None);
        }
        Ok(serde_json::from_slice(&blob.head(json::MAX_SIZE)?).ok())
    }

    /// The digests that name a file in `folder`, and are not in use.
    fn others_in(&self, folder: &str) -> io::Result<Vec<Digest>> {
        let mut others = Vec::new();
        for entry in fs::read_dir(self.layout.join(folder))? {
            let digest = format!("sha256:{}", entry?.file_name().display()).parse().ok();
            others.extend(digest.filter(|digest| !self.blobs.contains(digest)));
        }
        Ok(others)
    }
}

fn listed<'a>(document: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    document[key].as_array().into_iter().flatten()
}

fn digest_of(descriptor: &Value) -> Option<Digest> {
    descriptor["digest"].as_str()?.parse().ok()
}
