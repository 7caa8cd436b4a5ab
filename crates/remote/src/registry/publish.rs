//! Storing manifests, moving tags, and keeping the list of referrers for a registry that has none.

use super::pull::MANIFEST_TYPES;
use super::upload::{NO_REPOSITORY, accepted};
use super::{Client, MAX_MANIFEST_SIZE};
use crate::fault::Fault;
use crate::http::{Body, Request, Response};
use scratchkit_common::{Result, bail, ensure};
use scratchkit_oci::{Digest, Document, Tag};
use serde_json::{Value, json};
use ureq::http::Method;

const INDEX: &str = "application/vnd.oci.image.index.v1+json";

impl Client<'_> {
    /// Returns whether it is a referrer that the registry does not list by itself.
    pub(crate) fn put_by_digest(&self, document: &Document) -> Result<bool> {
        let selector = document.digest.as_ref();
        let stored = if self.holds(selector, document)? { None } else { Some(self.put(selector, document)?) };
        let Some((subject, _)) = &document.refers_to else { return Ok(false) };
        Ok(match stored {
            Some(response) => response.header("oci-subject") != Some(subject.as_ref()),
            // An earlier push may have ended between the manifest and the list.
            None => !self.lists_referrers(subject)?,
        })
    }

    /// A registry with immutable tags refuses even to set one to what it is.
    pub(crate) fn put_tag(&self, tag: &Tag, document: &Document) -> Result<()> {
        let tag = tag.to_string();
        if self.holds(&tag, document)? { Ok(()) } else { self.put(&tag, document).map(drop) }
    }

    fn ask(&self, method: Method, path: &str) -> Result<Response> {
        self.push(&Request { method, headers: &[("accept", MANIFEST_TYPES)], ..Request::get(self.url(path)) })
    }

    fn holds(&self, selector: &str, document: &Document) -> Result<bool> {
        let response = self.ask(Method::HEAD, &format!("manifests/{selector}"))?;
        if matches!(response.status(), 400 | 403..=405) {
            return Ok(false);
        }
        Ok(response.success(NO_REPOSITORY)?.header("docker-content-digest") == Some(document.digest.as_ref()))
    }

    /// Fails unless the registry then has these very bytes.
    fn put(&self, selector: &str, document: &Document) -> Result<Response> {
        let (path, Document { digest, bytes, media_type, .. }) = (format!("manifests/{selector}"), document);
        let response = accepted(self.push(&Request {
            method: Method::PUT,
            headers: &[("content-type", media_type)],
            body: Some(Body { size: bytes.len() as u64, open: &|| Ok(Box::new(&bytes[..])) }),
            ..Request::get(self.url(&path))
        })?)?;
        if response.header("docker-content-digest") != Some(digest.as_ref()) {
            // The header is optional, and may use another algorithm.
            let altered = "the registry, or a proxy before it, must store a manifest unchanged";
            let stored = self.ask(Method::GET, &path)?.success(altered)?.read_all(MAX_MANIFEST_SIZE)?;
            ensure!(stored == *bytes, response.fault(format!("what it stored is not {digest}")).hint(altered));
        }
        Ok(response)
    }

    fn lists_referrers(&self, subject: &Digest) -> Result<bool> {
        let response = self.ask(Method::GET, &format!("referrers/{subject}"))?;
        if matches!(response.status(), 400..=406) {
            return Ok(false);
        }
        Ok(response.success(NO_REPOSITORY)?.header("content-type").is_some_and(|kind| kind.starts_with(INDEX)))
    }

    /// Nothing locks the tag, so the list is read again in case another client wrote it at the same time.
    pub(crate) fn list_under_tag(&self, subject: &Digest, ours: &[&Value]) -> Result<()> {
        let tag = super::referrers::fallback_tag(subject);
        let missing_from = |entries: &[Value]| {
            let is_missing = |entry: &&Value| entries.iter().all(|other| other["digest"] != entry["digest"]);
            Vec::from_iter(ours.iter().copied().filter(is_missing).cloned())
        };
        let (mut index, entries) = self.referrers_under(&tag)?;
        let missing = missing_from(&entries);
        if missing.is_empty() {
            return Ok(());
        }
        index["manifests"] = [entries, missing].concat().into();
        self.put(&tag, &Document::new(serde_json::to_vec(&index)?)?)?;
        let overwritten =
            || Fault::new(&self.url(&format!("manifests/{tag}")), "another client overwrote it").passing();
        ensure!(missing_from(&self.referrers_under(&tag)?.1).is_empty(), overwritten());
        Ok(())
    }

    /// The index and its entries. They stay JSON values, so that what others wrote survives.
    fn referrers_under(&self, tag: &str) -> Result<(Value, Vec<Value>)> {
        let response = self.ask(Method::GET, &format!("manifests/{tag}"))?;
        if response.status() == 404 {
            return Ok((json!({ "schemaVersion": 2, "mediaType": INDEX }), Vec::new()));
        }
        let mut response = response.success(NO_REPOSITORY)?;
        let index: Value = serde_json::from_slice(&response.read_all(MAX_MANIFEST_SIZE)?).unwrap_or_default();
        let entries = match index.get("manifests").filter(|_| index.get("mediaType").is_none_or(|kind| kind == INDEX)) {
            Some(entries) => entries.as_array().cloned().unwrap_or_default(),
            None => bail!(response.fault("it is not an index of referrers").hint("delete this tag, and push again")),
        };
        Ok((index, entries))
    }
}
