//! Reading an image's manifests, and the documents that refer to it.

use crate::fault::VENDOR_FIRST;
use crate::http;
use crate::manifests::{Answer, Manifests};
use crate::registry::MAX_MANIFEST_SIZE;
use crate::remote::Remote;
use crate::wanted::{Location, Wanted};
use scratchkit_common::{Context, Result, bail, ensure, text};
use scratchkit_oci::{Digest, Manifest, Reference, Repository};
use scratchkit_tree::{Content, digest};
use serde_json::Value;

impl Remote {
    /// From now on, [`manifest`](Self::manifest) shares its answers with all that have these.
    pub fn sharing(self, manifests: &Manifests) -> Self {
        Self { manifests: (!self.is_offline()).then(|| manifests.clone()), ..self }
    }

    /// The digest and the original bytes of the manifest or index that `reference` names.
    pub fn manifest(&self, reference: &Reference) -> Result<(Digest, Vec<u8>)> {
        let Some(Manifests(known)) = &self.manifests else { return self.ask_for_manifest(reference) };
        let ask = || self.ask_for_manifest(reference);
        // Where a digest fails, another definition's vendor folder may still have it.
        known.get_or_make(reference.to_string(), || {
            if reference.digest().is_some() { ask().map(Ok) } else { Ok(ask()) }
        })?
    }

    fn ask_for_manifest(&self, reference: &Reference) -> Answer {
        if let Some(digest) = reference.digest() {
            let from = vec![Location::Manifest(reference.repository().clone())];
            let wanted = Wanted { name: reference.to_string(), digest: digest.clone(), size: None, from };
            return Ok((digest.clone(), text::read_bytes(&self.fetch_one(&wanted, &|_| {})?)?));
        }
        ensure!(!self.is_offline(), "--offline forbids asking what {reference} is now", hint = "{VENDOR_FIRST}");
        let (digest, bytes) =
            self.retrying(|| self.by_tag(reference)).with_context(|| format!("cannot resolve {reference}"))?;
        // It is about to be fetched by its digest, and registries ration requests for manifests.
        let cache = self.cache()?;
        let file = cache.start()?;
        std::fs::write(file.path(), &bytes).map_err(|error| cache.unwritable(error))?;
        cache.keep(file, &digest)?;
        Ok((digest, bytes))
    }

    /// The documents of one artifact type that refer to `subject` in the repository of `image`, as the registry lists them.
    pub fn attached(&self, image: &Reference, subject: &Digest, artifact_type: &str) -> Result<Vec<Content>> {
        let client = self.retrying(|| self.registries.source(&self.http, image.repository()))?;
        let listing = self.retrying(|| client.referrers(subject, Some(artifact_type)))?;
        let mut documents = Vec::new();
        for digest in listing.digests(|kind| kind == artifact_type) {
            // A list under a tag may name one that was deleted.
            let Some(document) = self.retrying(|| client.find_manifest(digest.as_ref()))? else { continue };
            if let Some(layer) = Manifest::parse(&document.bytes)?.parts()?.1.first() {
                documents.push(self.blob(image.repository(), layer.digest(), layer.size())?);
            }
        }
        Ok(documents)
    }

    pub(crate) fn blob(&self, repository: &Repository, digest: &Digest, size: u64) -> Result<Content> {
        let (name, from) = (format!("a blob of {repository}"), vec![Location::Blob(repository.clone())]);
        let path = self.fetch_one(&Wanted { name, digest: digest.clone(), size: Some(size), from }, &|_| {})?;
        let metadata = path.metadata()?;
        Ok(Content::host(path, &metadata))
    }

    fn by_tag(&self, reference: &Reference) -> Result<(Digest, Vec<u8>)> {
        let client = self.registries.source(&self.http, reference.repository())?;
        let mut response = client.manifest(&reference.selector())?.success("check the image's name and its tag")?;
        let bytes = response.read_all(MAX_MANIFEST_SIZE)?;
        match serde_json::from_slice::<Value>(&bytes) {
            Ok(json) if json.get("manifests").or(json.get("config")).is_some() => {}
            Ok(json) if json["schemaVersion"] == 1 => bail!(response.fault("it is in Docker's retired schema 1")),
            Err(error) if error.is_eof() => bail!(response.fault("the manifest was cut short").passing()),
            _ if http::looks_like_page(&bytes) => bail!(response.login_page()),
            _ => bail!(response.fault("the answer is not a manifest")),
        }
        let digest = digest::of(&bytes);
        // The header is optional, and may use another algorithm.
        let stated = response.header("docker-content-digest").and_then(|stated| stated.parse::<Digest>().ok());
        if let Some(stated) = stated.filter(|stated| stated.algorithm() == digest.algorithm() && *stated != digest) {
            bail!(response.fault(format!("its digest is {digest}, but the registry states {stated}")));
        }
        Ok((digest, bytes))
    }
}
