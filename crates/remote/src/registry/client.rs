//! Reaching one repository of a registry, and logging in when it asks.

use super::challenge::Challenge;
use super::token;
use crate::credentials::{self, Credential};
use crate::fault::Fault;
use crate::host;
use crate::http::{self, Http, Request, Response};
use scratchkit_common::{Context, Error, Result, bail, ensure, error};
use scratchkit_oci::{Digest, Repository};
use std::collections::HashMap;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};
use ureq::http::Method;
use url::Url;

pub(super) const NO_REPOSITORY: &str = "check the name; some registries need a repository to be created first";

/// The registries that have been used, by the URL of their API.
#[derive(Default)]
pub(crate) struct Registries(Mutex<HashMap<Url, Arc<Registry>>>);

pub(super) struct Registry {
    /// Ends in `/v2/`, and has a mirror rule's userinfo.
    base: Url,
    logins: Mutex<Logins>,
    /// The most bytes that one request of an upload may have, as far as is known.
    pub(super) request_limit: AtomicU64,
}

#[derive(Default)]
struct Logins {
    /// The value of `Authorization` for each list of scopes.
    grants: HashMap<Vec<String>, String>,
    /// By repository, so that parallel requests do not each wait for a helper that hangs.
    failures: HashMap<String, Error>,
}

/// One repository in a registry.
pub(crate) struct Client<'a> {
    http: &'a Http,
    registries: &'a Registries,
    pub(super) registry: Arc<Registry>,
    /// As this registry knows it, so with a mirror's prefix.
    name: String,
    /// `pull`, or `pull,push` also for the reading that a push does, so that one token serves it all.
    actions: &'static str,
}

impl Registries {
    /// The place to read `repository` from, after the mirror rules.
    pub(crate) fn source<'a>(&'a self, http: &'a Http, repository: &Repository) -> Result<Client<'a>> {
        self.at(http, http.settings.mirrors.apply(host::registry_url(repository.host(), repository.path())?)?, "pull")
    }

    /// The place to write `repository` to, which is never a mirror.
    pub(crate) fn destination<'a>(&'a self, http: &'a Http, repository: &Repository) -> Result<Client<'a>> {
        self.at(http, host::registry_url(repository.host(), repository.path())?, "pull,push")
    }

    /// `url` is `BASE/v2/NAME`.
    fn at<'a>(&'a self, http: &'a Http, url: Url, actions: &'static str) -> Result<Client<'a>> {
        let (prefix, name) = url.path().split_once("/v2/").with_context(|| {
            error!("{} is no repository in a registry", host::shown(&url), hint = "its mirror rule must keep /v2/")
        })?;
        let mut base = url.clone();
        base.set_path(&format!("{prefix}/v2/"));
        let mut known = self.0.lock().expect("no panic holds this lock");
        let registry = match known.get(&base) {
            Some(registry) => registry.clone(),
            None => Arc::new(Registry {
                base: with_scheme(http, base.clone())?,
                logins: Mutex::default(),
                request_limit: AtomicU64::new(u64::MAX),
            }),
        };
        known.insert(base, registry.clone());
        Ok(Client { http, registries: self, registry, name: name.to_owned(), actions })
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

/// `BASE/v2/NAME`, if `url` is one of a registry's API and not one of the storage behind it.
fn repository_of(url: &Url) -> Option<Url> {
    let path = url.path();
    let end = ["/manifests/", "/blobs/", "/referrers/"].iter().filter_map(|kind| path.rfind(kind)).max()?;
    let is_api = path[..end].contains("/v2/") && path[end..].matches('/').count() == 2;
    is_api.then(|| url.join(&path[..end]).ok()).flatten().filter(|found| found.origin() == url.origin())
}

impl Client<'_> {
    /// `path` follows the repository's name, as `blobs/DIGEST` does.
    pub(super) fn url(&self, path: &str) -> Url {
        let mut url = host::without_userinfo(&self.registry.base);
        url.set_path(&format!("{}{}/{path}", self.registry.base.path(), self.name));
        url
    }

    pub(super) fn scope(&self) -> String {
        format!("repository:{}:{}", self.name, self.actions)
    }

    pub(crate) fn blob(&self, digest: &Digest) -> Result<Response> {
        self.send(&Request { pinned: true, ..Request::get(self.url(&format!("blobs/{digest}"))) })
    }

    pub(super) fn send(&self, request: &Request<'_>) -> Result<Response> {
        let response = self.send_for(request, &[self.scope()])?;
        // A vanity name redirects to another registry. That one is asked anew, with none of this one's credentials.
        let is_redirected_read = matches!(request.method, Method::GET | Method::HEAD) && !self.is_ours(response.url());
        match repository_of(response.url()).filter(|_| response.status() == 401 && is_redirected_read) {
            None => Ok(response),
            Some(repository) => {
                let other = self.registries.at(self.http, repository, "pull")?;
                let request =
                    Request { method: request.method.clone(), url: response.url().clone(), body: None, ..*request };
                other.send_for(&request, &[other.scope()])
            }
        }
    }

    /// Answers one challenge, which also renews an expired token. A URL at another origin, as an upload's may be, gets
    /// no credentials. Retries are the caller's.
    pub(super) fn send_for(&self, request: &Request<'_>, scopes: &[String]) -> Result<Response> {
        let logins = || self.registry.logins.lock().expect("no panic holds this lock");
        let used = logins().grants.get(scopes).filter(|_| self.is_ours(&request.url)).cloned();
        let response = self.http.send(request, used.as_deref())?;
        // A challenge from where a redirect led could name any token service, and so collect the password.
        if response.status() != 401 || !self.is_ours(&request.url) || !self.is_ours(response.url()) {
            return Ok(response);
        }
        // The lock is held meanwhile, so that parallel requests share one new token.
        let mut logins = logins();
        let grant = match logins.grants.get(scopes).filter(|grant| Some(*grant) != used.as_ref()) {
            Some(renewed) => Some(renewed.clone()),
            None => self.answer(&response, self.credential(&mut logins)?, scopes)?,
        };
        let Some(grant) = grant else { return Ok(response) };
        logins.grants.insert(scopes.to_vec(), grant.clone());
        drop(logins);
        self.http.send(request, Some(&grant))
    }

    /// It is looked up each time, since one from a helper expires too.
    fn credential(&self, logins: &mut Logins) -> Result<Option<Credential>> {
        if let Some(failure) = logins.failures.get(&self.name) {
            return Err(failure.clone());
        }
        credentials::find(&self.http.settings, &self.registry.base, Some(&self.name))
            .inspect_err(|failure| drop(logins.failures.insert(self.name.clone(), failure.clone())))
    }

    fn answer(&self, response: &Response, credential: Option<Credential>, scopes: &[String]) -> Result<Option<String>> {
        match (Challenge::of(response), &credential) {
            (Some(challenge), None | Some(Credential::Basic { .. } | Credential::RefreshToken(_))) => {
                if credential.is_some() && !self.may_entrust(&challenge.realm) {
                    let cause = "this token service has no TLS, so it gets no credentials";
                    bail!(Fault::new(&challenge.realm, cause).hint("list its host in SCRATCHKIT_PLAIN_HTTP"));
                }
                Ok(Some(format!("Bearer {}", token::request(self.http, &challenge, scopes, credential.as_ref())?)))
            }
            _ => Ok(credential.as_ref().and_then(Credential::header)),
        }
    }

    fn is_ours(&self, url: &Url) -> bool {
        url.origin() == self.registry.base.origin()
    }

    /// Whether credentials or a blob may go to `url`, which the registry has named.
    pub(super) fn may_entrust(&self, url: &Url) -> bool {
        let base = &self.registry.base;
        url.scheme() == "https"
            || self.http.settings.lists_as_plain(url)
            || self.is_ours(url)
            || host::is_loopback(url) && host::is_loopback(base) && base.scheme() == "http"
    }
}

/// The answer to a request that changes something. Its body is read, which also frees the connection for the next.
pub(super) fn accepted(response: Response) -> Result<Response> {
    let mut response = response.success(NO_REPOSITORY)?;
    ensure!(!http::looks_like_page(&response.read_all(1 << 20)?), response.login_page());
    Ok(response)
}
