//! Reading the documents that refer to an image.

use super::{Client, MAX_MANIFEST_SIZE};
use crate::http::Request;
use crate::retry::retrying;
use crate::{Location, Remote, Wanted, fetch};
use scratchkit_common::{Context, Result};
use scratchkit_oci::{Digest, Manifest, Reference};
use scratchkit_tree::Content;
use serde_json::Value;

/// Where a registry without the referrers API has the list.
pub(super) fn fallback_tag(subject: &Digest) -> String {
    format!("{:.32}-{:.64}", subject.algorithm().as_ref(), subject.digest())
}

pub(crate) fn attached(remote: &Remote, image: &Reference, subject: &Digest, kind: &str) -> Result<Vec<Content>> {
    let repository = image.repository();
    let client = remote.registries.source(&remote.http, repository)?;
    let list = retrying(remote.http.settings.retries, || client.referrers(subject, kind))?;
    let mut documents = Vec::new();
    // A registry may ignore the filter.
    for entry in list["manifests"].as_array().into_iter().flatten().filter(|entry| entry["artifactType"] == kind) {
        let digest = entry["digest"].as_str().context("a referrer has no digest")?.parse()?;
        let manifest = Manifest::parse(&remote.manifest(&image.with_digest(digest))?.1)?;
        let Some(layer) = manifest.parts()?.1.first() else { continue };
        let (name, from) = (format!("a referrer of {image}"), vec![Location::Blob(repository.clone())]);
        let wanted = Wanted { name, digest: layer.digest().clone(), size: Some(layer.size()), from };
        let path = fetch::one(remote, &wanted, &|_| {})?;
        let metadata = path.metadata()?;
        documents.push(Content::host(path, &metadata));
    }
    Ok(documents)
}

impl Client<'_> {
    fn referrers(&self, subject: &Digest, kind: &str) -> Result<Value> {
        let mut url = self.url(&format!("referrers/{subject}"));
        url.query_pairs_mut().append_pair("artifactType", kind);
        let mut response = self.pull(&Request::get(url))?;
        if matches!(response.status(), 400..=406) {
            response = self.manifest(&fallback_tag(subject))?;
        }
        if response.status() == 404 {
            return Ok(Value::Null);
        }
        let bytes = response.success("check the image's name")?.read_all(MAX_MANIFEST_SIZE)?;
        serde_json::from_slice(&bytes).context("the list of referrers is not JSON")
    }
}
