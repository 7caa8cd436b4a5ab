//! Reading, storing and deleting manifests, and moving tags.

use super::client::{Client, NO_REPOSITORY, accepted};
use crate::http::{Body, Request, Response};
use scratchkit_common::{Result, ensure};
use scratchkit_oci::{Digest, Document, Tag};
use ureq::http::Method;

pub(crate) const MAX_MANIFEST_SIZE: u64 = 16 << 20;

/// Harbor's answer to reading a manifest that its policy on vulnerabilities or signatures blocks. It allows writing.
pub(super) const BLOCKED: u16 = 412;

const ACCEPT: &[(&str, &str)] = &[(
    "accept",
    "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, \
     application/vnd.docker.distribution.manifest.list.v2+json, application/vnd.docker.distribution.manifest.v2+json",
)];

/// A `selector` is a tag or a digest.
impl Client<'_> {
    pub(crate) fn manifest(&self, selector: &str) -> Result<Response> {
        self.ask(Method::GET, selector)
    }

    /// `None` if there is no such manifest. Some registries call an absent one forbidden.
    pub(crate) fn find_manifest(&self, selector: &str) -> Result<Option<Document>> {
        let response = self.manifest(selector)?;
        if matches!(response.status(), 403 | 404) {
            return Ok(None);
        }
        let mut response = response.success(NO_REPOSITORY)?;
        let document = Document::new(response.read_all(MAX_MANIFEST_SIZE)?);
        let is_asked = |found: &Document| !selector.contains(':') || found.digest.as_ref() == selector;
        Ok(Some(document.ok().filter(is_asked).ok_or_else(|| response.fault("the answer is not that manifest"))?))
    }

    /// Returns the answer, unless the registry had the document already.
    pub(crate) fn put_by_digest(&self, document: &Document) -> Result<Option<Response>> {
        let selector = document.digest.as_ref();
        if self.holds(selector, document)? { Ok(None) } else { self.put(selector, document, None).map(Some) }
    }

    /// A registry with immutable tags refuses even to set one to what it is.
    pub(crate) fn put_tag(&self, tag: &Tag, document: &Document) -> Result<()> {
        let tag = tag.to_string();
        if self.holds(&tag, document)? { Ok(()) } else { self.put(&tag, document, None).map(drop) }
    }

    pub(crate) fn delete_manifest(&self, digest: &Digest) -> Result<()> {
        let request = Request { method: Method::DELETE, ..Request::get(self.url(&format!("manifests/{digest}"))) };
        let response = self.send_for(&request, &[self.scope() + ",delete"])?;
        if response.status() == 404 { Ok(()) } else { accepted(response).map(drop) }
    }

    fn ask(&self, method: Method, selector: &str) -> Result<Response> {
        self.send(&Request { method, headers: ACCEPT, ..Request::get(self.url(&format!("manifests/{selector}"))) })
    }

    fn holds(&self, selector: &str, document: &Document) -> Result<bool> {
        let response = self.ask(Method::HEAD, selector)?;
        if matches!(response.status(), 400 | 403..=405 | BLOCKED) {
            return Ok(false);
        }
        Ok(response.success(NO_REPOSITORY)?.header("docker-content-digest") == Some(document.digest.as_ref()))
    }

    /// Fails unless the registry then has these very bytes. `condition` is a header such as `If-Match`.
    pub(super) fn put(&self, selector: &str, document: &Document, condition: Option<(&str, &str)>) -> Result<Response> {
        let Document { digest, bytes, media_type, .. } = document;
        let response = accepted(self.send(&Request {
            method: Method::PUT,
            headers: &Vec::from_iter([("content-type", &media_type[..])].into_iter().chain(condition)),
            body: Some(Body { size: bytes.len() as u64, open: &|| Ok(Box::new(&bytes[..])) }),
            ..Request::get(self.url(&format!("manifests/{selector}")))
        })?)?;
        if response.header("docker-content-digest") != Some(digest.as_ref()) {
            // The header is optional, and may use another algorithm.
            let altered = "the registry, or a proxy before it, must store a manifest unchanged";
            let stored = self.manifest(selector)?.success(altered)?.read_all(MAX_MANIFEST_SIZE)?;
            ensure!(stored == *bytes, response.fault(format!("what it stored is not {digest}")).hint(altered));
        }
        Ok(response)
    }
}
