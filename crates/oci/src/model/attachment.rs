//! Documents about an image, such as an SBOM, in the form in which a registry keeps them: as referrers.

use super::graph::Document;
use crate::model::json;
use crate::{Digest, Graph};
use oci_spec::image::{ANNOTATION_TITLE, MediaType};
use scratchkit_common::{Context, Result};
use scratchkit_tree::Content;
use scratchkit_tree::digest;
use serde_json::json;
use std::collections::BTreeMap;

/// The config of an artifact that needs none.
const EMPTY_CONFIG: &[u8] = b"{}";

pub struct Attachment {
    /// The manifest or index that it is about.
    pub subject: Digest,
    /// The type of `bytes`, by which a list of referrers is also filtered.
    pub media_type: &'static str,
    /// What `oras pull` calls it.
    pub file_name: &'static str,
    pub bytes: Vec<u8>,
    pub annotations: BTreeMap<&'static str, &'static str>,
}

impl Graph {
    /// A graph of `attachments` alone, whose subjects are in this one.
    pub fn referrers(&self, attachments: &[Attachment]) -> Result<Self> {
        let mut referrers = Self::default();
        for attachment @ Attachment { subject, .. } in attachments {
            let subject = self.document(subject).with_context(|| format!("the image has no manifest {subject}"))?;
            referrers.attach(attachment, subject)?;
        }
        Ok(referrers)
    }

    /// The artifact manifest holds no time, so the same attachment always has the same digest.
    fn attach(&mut self, attachment: &Attachment, subject: &Document) -> Result<()> {
        let Attachment { media_type, file_name, bytes, annotations, .. } = attachment;
        let blob = |kind: &str, bytes| json!({ "mediaType": kind, "digest": digest::of(bytes), "size": bytes.len() });
        let mut layer = blob(media_type, bytes);
        layer["annotations"] = json!({ ANNOTATION_TITLE: file_name });
        let mut manifest = json!({
            "schemaVersion": 2,
            "mediaType": MediaType::ImageManifest,
            "artifactType": media_type,
            "config": blob(MediaType::EmptyJSON.as_ref(), EMPTY_CONFIG),
            "layers": [layer],
            "subject": blob(&subject.media_type, &subject.bytes),
        });
        if !annotations.is_empty() {
            manifest["annotations"] = json!(annotations);
        }
        self.documents.push(Document::new(json::canonical(&manifest)?)?);
        for bytes in [EMPTY_CONFIG, bytes] {
            self.add(digest::of(bytes), bytes.len() as u64, Some(Content::memory(bytes.to_vec())));
        }
        Ok(())
    }
}
