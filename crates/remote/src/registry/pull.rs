//! Reading manifests and blobs.

use super::Client;
use crate::fault::VENDOR_FIRST;
use crate::http::{self, Request, Response};
use crate::retry::retrying;
use crate::{Location, Remote, Wanted, cache, fetch};
use scratchkit_common::text;
use scratchkit_common::{Context, Result, bail, ensure};
use scratchkit_oci::{Digest, Reference};
use serde_json::Value;
use sha2::{Digest as _, Sha256};
use std::io::Write;

pub(crate) const MAX_MANIFEST_SIZE: u64 = 16 << 20;

pub(super) const MANIFEST_TYPES: &str = "application/vnd.oci.image.index.v1+json, \
                              application/vnd.oci.image.manifest.v1+json, \
                              application/vnd.docker.distribution.manifest.list.v2+json, \
                              application/vnd.docker.distribution.manifest.v2+json";

impl Client<'_> {
    /// `selector` is a tag or a digest.
    pub(crate) fn manifest(&self, selector: &str) -> Result<Response> {
        let url = self.url(&format!("manifests/{selector}"));
        self.pull(&Request { headers: &[("accept", MANIFEST_TYPES)], ..Request::get(url) })
    }

    pub(crate) fn blob(&self, digest: &Digest) -> Result<Response> {
        self.pull(&Request { pinned: true, ..Request::get(self.url(&format!("blobs/{digest}"))) })
    }

    pub(super) fn pull(&self, request: &Request<'_>) -> Result<Response> {
        self.registry.send(self.http, request, &[self.scope("pull")])
    }
}

pub(crate) fn manifest(remote: &Remote, reference: &Reference) -> Result<(Digest, Vec<u8>)> {
    if let Some(digest) = reference.digest() {
        let from = vec![Location::Manifest(reference.repository().clone())];
        let wanted = Wanted { name: reference.to_string(), digest: digest.clone(), size: None, from };
        return Ok((digest.clone(), text::read_bytes(&fetch::one(remote, &wanted, &|_| {})?)?));
    }
    ensure!(!remote.is_offline(), "--offline forbids asking what {reference} is now", hint = "{VENDOR_FIRST}");
    let (digest, bytes) = retrying(remote.http.settings.retries, || by_tag(remote, reference))
        .with_context(|| format!("cannot resolve {reference}"))?;
    // It is about to be fetched by its digest, and registries ration requests for manifests.
    let cache = remote.cache()?;
    let mut file = cache.start()?;
    file.write_all(&bytes).map_err(|error| cache.unwritable(error))?;
    cache.keep(file, &digest)?;
    Ok((digest, bytes))
}

fn by_tag(remote: &Remote, reference: &Reference) -> Result<(Digest, Vec<u8>)> {
    let client = remote.registries.source(&remote.http, reference.repository())?;
    let mut response = client.manifest(&reference.selector())?.success("check the image's name and its tag")?;
    let bytes = response.read_all(MAX_MANIFEST_SIZE)?;
    match serde_json::from_slice::<Value>(&bytes) {
        Ok(json) if json.get("manifests").or(json.get("config")).is_some() => {}
        Ok(json) if json["schemaVersion"] == 1 => bail!(response.fault("it is in Docker's retired schema 1")),
        Err(error) if error.is_eof() => bail!(response.fault("the manifest was cut short").passing()),
        _ if http::looks_like_page(&bytes) => bail!(response.login_page()),
        _ => bail!(response.fault("the answer is not a manifest")),
    }
    let digest = cache::finish(Sha256::new_with_prefix(&bytes));
    // The header is optional, and may use another algorithm.
    let stated = response.header("docker-content-digest").and_then(|stated| stated.parse::<Digest>().ok());
    if let Some(stated) = stated.filter(|stated| stated.algorithm() == digest.algorithm() && *stated != digest) {
        bail!(response.fault(format!("its digest is {digest}, but the registry states {stated}")));
    }
    Ok((digest, bytes))
}
