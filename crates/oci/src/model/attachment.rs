//! Documents about an image, such as an SBOM, in the form in which a registry keeps them: as referrers.

use super::graph::{Blob, Document};
use super::json;
use oci_spec::image::{ANNOTATION_TITLE, Digest, MediaType};
use scratchkit_common::Result;
use scratchkit_tree::Content;
use scratchkit_tree::digest;
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// The config of an artifact that needs none.
const EMPTY_CONFIG: &[u8] = b"{}";
/// GitLab and Quay take only the media types on a list, and had cosign's name for SPDX long before the registered one.
const OLDER_MEDIA_TYPES: [(&str, &str); 1] = [("application/spdx+json", "text/spdx+json")];

pub struct Attachment {
    /// The manifest or index that it is about.
    pub subject: Digest,
    /// The type of `content`, by which a list of referrers is also filtered.
    pub media_type: &'static str,
    /// What `oras pull` calls it.
    pub file_name: &'static str,
    pub content: Content,
    pub annotations: BTreeMap<&'static str, &'static str>,
}

impl Attachment {
    pub(super) fn manifest(&self, subject: &Document) -> Result<Document> {
        let file = AttachedFile {
            media_type: self.media_type.to_owned(),
            name: self.file_name.to_owned(),
            digest: self.content.digest()?,
            size: self.content.size(),
            subject: json!({ "mediaType": subject.media_type, "digest": subject.digest, "size": subject.bytes.len() }),
            annotations: json!(self.annotations),
        };
        file.manifest()
    }

    pub(super) fn blobs(&self) -> Result<[Blob; 2]> {
        let blob = |content: Content| {
            content.digest().map(|digest| Blob { digest, size: content.size(), content: Some(content) })
        };
        Ok([blob(Content::memory(EMPTY_CONFIG))?, blob(self.content.clone())?])
    }
}

/// All that the manifest of an attachment says.
pub struct AttachedFile {
    pub name: String,
    pub digest: Digest,
    pub size: u64,
    media_type: String,
    subject: Value,
    annotations: Value,
}

impl AttachedFile {
    /// It holds no time, so the same attachment always has the same digest.
    fn manifest(&self) -> Result<Document> {
        let Self { name, digest, size, media_type, subject, annotations } = self;
        let layer = json!({ "mediaType": media_type, "digest": digest, "size": size, "annotations": { ANNOTATION_TITLE: name } });
        let mut manifest = json!({
            "schemaVersion": 2,
            "mediaType": MediaType::ImageManifest,
            "artifactType": media_type,
            "config": { "mediaType": MediaType::EmptyJSON, "digest": digest::of(EMPTY_CONFIG), "size": EMPTY_CONFIG.len() },
            "layers": [layer],
            "subject": subject,
        });
        if annotations.as_object().is_some_and(|annotations| !annotations.is_empty()) {
            manifest["annotations"] = annotations.clone();
        }
        Document::new(json::canonical(&manifest)?)
    }
}

impl Document {
    /// `None` unless this is, byte for byte, the manifest that we write for an attachment.
    pub fn attached_file(&self) -> Option<AttachedFile> {
        let manifest: Value = serde_json::from_slice(&self.bytes).ok()?;
        let layer = &manifest["layers"][0];
        let file = AttachedFile {
            name: layer["annotations"][ANNOTATION_TITLE].as_str()?.to_owned(),
            digest: layer["digest"].as_str()?.parse().ok()?,
            size: layer["size"].as_u64()?,
            media_type: layer["mediaType"].as_str()?.to_owned(),
            subject: manifest["subject"].clone(),
            annotations: manifest["annotations"].clone(),
        };
        file.manifest().is_ok_and(|ours| ours.digest == self.digest).then_some(file)
    }

    /// The same attachment, for a registry that does not know its media type.
    pub fn with_older_media_type(&self) -> Option<Self> {
        let file = self.attached_file()?;
        let (_, older) = OLDER_MEDIA_TYPES.into_iter().find(|(newer, _)| *newer == file.media_type)?;
        AttachedFile { media_type: older.to_owned(), ..file }.manifest().ok()
    }
}
