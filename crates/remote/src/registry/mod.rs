//! The distribution protocol. `Registry::send` carries any request; the other files have those that read and write.

mod challenge;
mod publish;
mod pull;
mod referrers;
mod token;
mod upload;

pub(crate) use pull::{MAX_MANIFEST_SIZE, manifest};
pub(crate) use referrers::attached;
pub(crate) use upload::Arrival;

use crate::credentials::{self, Credential};
use crate::fault::Fault;
use crate::host;
use crate::http::{Http, Request, Response};
use challenge::Challenge;
use scratchkit_common::{Context, Result, bail, error};
use scratchkit_oci::Repository;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use url::Url;

/// The registries that have been used, by the URL of their API.
#[derive(Default)]
pub(crate) struct Registries(Mutex<HashMap<Url, Arc<Registry>>>);

/// One repository in a registry.
pub(crate) struct Client<'a> {
    http: &'a Http,
    registry: Arc<Registry>,
    /// As this registry knows it, so with a mirror's prefix.
    name: String,
}

struct Registry {
    /// Ends in `/v2/`, and has a mirror rule's userinfo.
    base: Url,
    /// The value of `Authorization` for each list of scopes.
    grants: Mutex<HashMap<Vec<String>, String>>,
}

impl Registries {
    /// The place to read `repository` from, after the mirror rules.
    pub(crate) fn source<'a>(&self, http: &'a Http, repository: &Repository) -> Result<Client<'a>> {
        self.at(http, http.settings.mirrors.apply(host::registry_url(repository.host(), repository.path())?)?)
    }

    /// The place to write `repository` to, which is never a mirror.
    pub(crate) fn destination<'a>(&self, http: &'a Http, repository: &Repository) -> Result<Client<'a>> {
        self.at(http, host::registry_url(repository.host(), repository.path())?)
    }

    /// `url` is `BASE/v2/NAME`.
    fn at<'a>(&self, http: &'a Http, url: Url) -> Result<Client<'a>> {
        let (prefix, name) = url.path().split_once("/v2/").with_context(|| {
            error!("{} is no repository in a registry", host::shown(&url), hint = "its mirror rule must keep /v2/")
        })?;
        let mut base = url.clone();
        base.set_path(&format!("{prefix}/v2/"));
        let mut known = self.0.lock().expect("no panic holds this lock");
        let registry = match known.get(&base) {
            Some(registry) => registry.clone(),
            None => Arc::new(Registry { base: with_scheme(http, base.clone())?, grants: Mutex::default() }),
        };
        known.insert(base, registry.clone());
        Ok(Client { http, registry, name: name.to_owned() })
    }
}

fn with_scheme(http: &Http, mut base: Url) -> Result<Url> {
    if base.scheme() == "https" {
        let mut plain = base.clone();
        plain.set_scheme("http").expect("https can become http");
        let is_listed = http.settings.lists_as_plain(&plain);
        if is_listed || host::is_loopback(&base) && !http.speaks_tls(&base)? {
            base = plain;
        }
    }
    Ok(base)
}

impl Client<'_> {
    /// `path` follows the repository's name, as `blobs/DIGEST` does.
    fn url(&self, path: &str) -> Url {
        let mut url = host::without_userinfo(&self.registry.base);
        url.set_path(&format!("{}{}/{path}", self.registry.base.path(), self.name));
        url
    }

    /// Also for the reading that a push does, so that one token serves it all.
    fn push(&self, request: &Request<'_>) -> Result<Response> {
        self.registry.send(self.http, request, &[self.scope("pull,push")])
    }

    /// `actions` is `pull` or `pull,push`.
    fn scope(&self, actions: &str) -> String {
        format!("repository:{}:{actions}", self.name)
    }
}

impl Registry {
    /// Answers one challenge, which also renews an expired token. A URL at another origin, as an upload's may be, gets
    /// no credentials. Retries are the caller's.
    fn send(&self, http: &Http, request: &Request<'_>, scopes: &[String]) -> Result<Response> {
        let is_ours = |url: &Url| url.origin() == self.base.origin();
        let grants = || self.grants.lock().expect("no panic holds this lock");
        let used = grants().get(scopes).filter(|_| is_ours(&request.url)).cloned();
        let response = http.send(request, used.as_deref())?;
        // A challenge from where a redirect led could name any token service, and so collect the password.
        if response.status() != 401 || !is_ours(&request.url) || !is_ours(response.url()) {
            return Ok(response);
        }
        // The lock is held meanwhile, so that parallel requests share one new token.
        let mut grants = grants();
        let grant = match grants.get(scopes).filter(|grant| Some(*grant) != used.as_ref()) {
            Some(renewed) => Some(renewed.clone()),
            None => self.answer(http, &response, scopes)?,
        };
        let Some(grant) = grant else { return Ok(response) };
        grants.insert(scopes.to_vec(), grant.clone());
        drop(grants);
        http.send(request, Some(&grant))
    }

    /// Credentials are looked up each time, since those from a helper expire too.
    fn answer(&self, http: &Http, response: &Response, scopes: &[String]) -> Result<Option<String>> {
        let credential = credentials::for_registry(&http.settings, &self.base)?;
        match (Challenge::of(response), &credential) {
            (Some(challenge), None | Some(Credential::Basic { .. } | Credential::RefreshToken(_))) => {
                if credential.is_some() && !self.may_entrust(http, &challenge.realm) {
                    let cause = "this token service has no TLS, so it gets no credentials";
                    bail!(Fault::new(&challenge.realm, cause).hint("list its host in SCRATCHKIT_PLAIN_HTTP"));
                }
                Ok(Some(format!("Bearer {}", token::request(http, &challenge, scopes, credential.as_ref())?)))
            }
            _ => Ok(credential.as_ref().and_then(Credential::header)),
        }
    }

    /// Whether credentials or a blob may go to `url`, which the registry has named.
    fn may_entrust(&self, http: &Http, url: &Url) -> bool {
        url.scheme() == "https"
            || http.settings.lists_as_plain(url)
            || url.origin() == self.base.origin()
            || host::is_loopback(url) && host::is_loopback(&self.base) && self.base.scheme() == "http"
    }
}
