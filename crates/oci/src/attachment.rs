//! Documents about an image, such as an SBOM. They are kept beside the blobs and not in `index.json`, where other tools
//! would take them for images. Each subject has one file, in which a line of JSON precedes each attachment's bytes.

use crate::graph::Document;
use crate::{Digest, ImageSet, Staging, digest, json};
use anyhow::{Context, Result, ensure};
use oci_spec::image::MediaType;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read};

pub(crate) const FOLDER: &str = "scratchkit-attachments";
/// The config of an artifact that needs none.
pub(crate) const EMPTY_CONFIG: &[u8] = b"{}";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attachment {
    /// What a registry's list of referrers is filtered by.
    pub artifact_type: String,
    /// The type of `bytes`.
    pub media_type: String,
    #[serde(skip)]
    pub bytes: Vec<u8>,
    pub annotations: BTreeMap<String, String>,
}

fn file_name(subject: &Digest) -> String {
    format!("{FOLDER}/{}", subject.digest())
}

impl Staging {
    /// `subject` is a manifest or an index. Those of one build replace all that an earlier build attached to it.
    pub fn attach(&self, subject: &Digest, attachment: &Attachment) -> Result<()> {
        let head = json::canonical(&(attachment, attachment.bytes.len(), digest::of(&attachment.bytes)))?;
        self.append(&file_name(subject), &[&head, b"\n", &attachment.bytes])
    }
}

impl ImageSet {
    /// In the order in which they were attached. `subject` is this set's digest, or that of one of its images.
    pub fn attachments(&self, subject: &Digest) -> Result<Vec<Attachment>> {
        let name = file_name(subject);
        let Some(file) = self.store().file(&name) else { return Ok(Vec::new()) };
        read(BufReader::new(file.open()?))
            .ok()
            .with_context(|| format!("{name} is damaged\nhint: build the image again"))
    }
}

fn read(mut file: impl BufRead) -> Result<Vec<Attachment>> {
    let mut attachments = Vec::new();
    while !file.fill_buf()?.is_empty() {
        let mut head = String::new();
        file.by_ref().take(json::MAX_SIZE).read_line(&mut head)?;
        let (mut attachment, size, digest): (Attachment, u64, Digest) = serde_json::from_str(&head)?;
        file.by_ref().take(size).read_to_end(&mut attachment.bytes)?;
        ensure!(digest::of(&attachment.bytes) == digest);
        attachments.push(attachment);
    }
    Ok(attachments)
}

impl Attachment {
    /// The artifact manifest. It holds no time, so the same attachment always has the same digest.
    pub(crate) fn manifest(&self, subject: &Document) -> Result<Vec<u8>> {
        let blob = |kind: &str, bytes| json!({ "mediaType": kind, "digest": digest::of(bytes), "size": bytes.len() });
        let mut manifest = json!({
            "schemaVersion": 2,
            "mediaType": MediaType::ImageManifest,
            "artifactType": self.artifact_type,
            "config": blob(MediaType::EmptyJSON.as_ref(), EMPTY_CONFIG),
            "layers": [blob(&self.media_type, &self.bytes)],
            "subject": blob(&subject.media_type, &subject.bytes),
        });
        if !self.annotations.is_empty() {
            manifest["annotations"] = json!(self.annotations);
        }
        json::canonical(&manifest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Compression, ImageWriter, Layers, NewImage, Platform, RunConfig, Tree};
    use std::fs;
    use std::num::NonZeroUsize;
    use std::path::Path;

    fn note(text: &str) -> Attachment {
        let (kind, annotations) = ("text/plain".to_owned(), [("a".to_owned(), "b\nc".to_owned())].into());
        Attachment { artifact_type: kind.clone(), media_type: kind, bytes: text.into(), annotations }
    }

    fn build(layout: &Path, created: &str, attachments: &[Attachment]) -> ImageSet {
        let staging = Staging::open(layout).unwrap();
        let image = NewImage {
            platform: Platform::Amd64,
            tree: Tree::default(),
            layers: vec!["app".to_owned()],
            run: RunConfig::default(),
            annotations: BTreeMap::new(),
            created: created.to_owned(),
        };
        let layers = &Layers::new(&staging, Compression::default(), None);
        let writer = ImageWriter { layers, jobs: NonZeroUsize::MIN, advance: &|_| {} };
        let top = writer.write(&image).unwrap().manifest;
        attachments.iter().for_each(|attachment| staging.attach(top.digest(), attachment).unwrap());
        staging.commit(&top, &"app".parse().unwrap(), &["1".parse().unwrap()]).unwrap();
        ImageSet::open(layout, None).unwrap()
    }

    #[test]
    fn a_rebuild_replaces_attachments_and_they_go_with_their_subject() {
        let layout = tempfile::tempdir().unwrap();
        let mut indexes = Vec::new();
        for attachments in [vec![note("one\n[two]"), note("")], vec![], vec![note("three")]] {
            let set = build(layout.path(), "2000", &attachments);
            assert_eq!(set.attachments(&set.digest).unwrap(), attachments);
            indexes.push(fs::read(layout.path().join("index.json")).unwrap());
        }
        assert!(indexes.iter().all(|index| *index == indexes[0]));
        build(layout.path(), "2001", &[]);
        assert_eq!(fs::read_dir(layout.path().join(FOLDER)).unwrap().count(), 0);
    }

    #[test]
    fn a_file_that_is_cut_short_is_an_error() {
        let layout = tempfile::tempdir().unwrap();
        let set = build(layout.path(), "2000", &[note("text")]);
        let path = layout.path().join(file_name(&set.digest));
        fs::write(&path, fs::read(&path).unwrap().split_last().unwrap().1).unwrap();
        assert!(set.attachments(&set.digest).unwrap_err().to_string().contains("is damaged"));
    }
}
