//! Listing the manifests that refer to an image.

use super::client::Client;
use super::referrers_tag::TagState;
use scratchkit_common::Result;
use scratchkit_oci::Digest;
use serde_json::Value;

#[derive(Default)]
pub(crate) struct Listing {
    /// Descriptors, as in an index.
    pub(crate) entries: Vec<Value>,
    /// The registry keeps the list itself, and not its clients under a tag.
    pub(crate) is_from_api: bool,
}

impl Listing {
    /// The referrers whose artifact type is accepted.
    pub(crate) fn digests(&self, accepts: impl Fn(&str) -> bool) -> Vec<Digest> {
        let entries = self.entries.iter().filter(|entry| accepts(entry["artifactType"].as_str().unwrap_or_default()));
        entries.filter_map(|entry| entry["digest"].as_str()?.parse().ok()).collect()
    }
}

impl Client<'_> {
    /// The registry may ignore the filter `artifact_type`.
    pub(crate) fn referrers(&self, subject: &Digest, artifact_type: Option<&str>) -> Result<Listing> {
        let mut url = self.url(&format!("referrers/{subject}"));
        if let Some(kind) = artifact_type {
            url.query_pairs_mut().append_pair("artifactType", kind);
        }
        if let Some(entries) = self.list(url, "manifests")? {
            return Ok(Listing { entries, is_from_api: true });
        }
        Ok(match self.read_referrers_tag(subject)? {
            TagState::List(list) => Listing { entries: list.entries, is_from_api: false },
            TagState::Image => Listing::default(),
            TagState::Blocked(fault) => return Err(fault.into()),
        })
    }
}
