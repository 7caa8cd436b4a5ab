//! HTTP, credentials, mirrors, the download cache and the registry protocol.
//!
//! No type that holds a secret has `Debug`.

mod cache;
mod credentials;
mod download;
mod fault;
mod fetch;
mod host;
mod http;

mod push;
mod registry;
mod retry;
mod settings;

pub use cache::{DOWNLOADS_BUCKET, PUSHES_BUCKET, hold_cache};
pub use push::{Push, Pushed, Source};

use cache::Cache;
use credentials::Credential;
use http::Http;
use registry::Registries;
use scratchkit_common::{Result, ensure};
use scratchkit_oci::{Digest, Reference, Repository};
use scratchkit_tree::Content;
use settings::{Environment, Settings};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// How many downloads or uploads run at once.
const TRANSFERS: usize = 8;

pub struct Options {
    pub offline: bool,
    /// Folders that may hold `blobs/sha256/HEX`. They need not exist.
    pub vendor: Vec<PathBuf>,
}

/// A file that its digest pins.
#[derive(Clone)]
pub struct Wanted {
    /// For messages.
    pub name: String,
    pub digest: Digest,
    pub size: Option<u64>,
    /// Tried in order.
    pub from: Vec<Location>,
}

#[derive(Clone, PartialEq)]
pub enum Location {
    Url(String),
    Blob(Repository),
    Manifest(Repository),
    Delegated(Delegate),
}

/// Has another program write the file to the path given. What it writes is verified like any download.
#[derive(Clone)]
pub struct Delegate(pub Arc<Writer>);
type Writer = dyn Fn(&Path) -> Result<()> + Send + Sync;

impl PartialEq for Delegate {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// How another program, such as apt, reaches a URL as we would.
pub struct Access {
    /// After the mirror rules, without credentials.
    pub url: String,
    /// The value of the `Authorization` header.
    pub authorization: Option<String>,
    /// The same as a user and a password, where it is basic.
    pub login: Option<(String, String)>,
    /// It may hold the proxy's password.
    pub proxy: Option<String>,
    /// PEM: all roots, with the user's private CA. `None` leaves the other program to the system's.
    pub roots: Option<String>,
}

/// `SCRATCHKIT_CACHE`, or `scratchkit` in the user's cache folder.
pub fn cache_folder() -> Result<PathBuf> {
    cache::folder(&Environment::new(std::env::vars_os()))
}

pub struct Remote {
    vendor: Vec<PathBuf>,
    http: Http,
    registries: Registries,
}

impl Remote {
    /// Reads the user's configuration, if there is one. Everything else waits until it is needed.
    pub fn new(options: Options) -> Result<Self> {
        Self::with_environment(options, std::env::vars_os())
    }

    /// The same, with `variables` in place of the process's own.
    pub fn with_environment(
        options: Options,
        variables: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> Result<Self> {
        let http = Http::new(Settings::read(Environment::new(variables))?, options.offline);
        Ok(Self { vendor: options.vendor, http, registries: Registries::default() })
    }

    pub fn is_offline(&self) -> bool {
        self.http.offline
    }

    /// The path of each file, verified: in a vendor folder, or in the cache. `progress` is told of bytes as they arrive.
    pub fn fetch(&self, wanted: &[Wanted], progress: &(dyn Fn(u64) + Sync)) -> Result<Vec<PathBuf>> {
        fetch::all(self, wanted, progress)
    }

    /// The digest and the original bytes of the manifest or index that `reference` names.
    pub fn manifest(&self, reference: &Reference) -> Result<(Digest, Vec<u8>)> {
        registry::manifest(self, reference)
    }

    /// The documents of one artifact type that refer to `subject` in the repository of `image`, as the registry lists them.
    pub fn attached(&self, image: &Reference, subject: &Digest, artifact_type: &str) -> Result<Vec<Content>> {
        registry::attached(self, image, subject, artifact_type)
    }

    /// No mirror rule applies to the destination.
    pub fn push(&self, push: &Push<'_>) -> Result<Pushed> {
        push::push(self, push)
    }

    /// As an entry in `plain-http` does.
    pub fn allow_plain_http(&mut self, registry: &str) -> Result<()> {
        self.http.settings.plain_http.push(registry.parse()?);
        Ok(())
    }

    /// The URLs of the Debian repositories that the user's configuration names.
    pub fn debian_repositories(&self) -> &[String] {
        &self.http.settings.debian_repositories
    }

    /// Fails when offline, since the other program would connect.
    pub fn access(&self, url: &str) -> Result<Access> {
        let settings = &self.http.settings;
        let (url, credential) = credentials::locate(settings, url)?;
        ensure!(!self.is_offline(), fault::Fault::offline(&url));
        Ok(Access {
            authorization: credential.as_ref().and_then(Credential::header),
            login: match credential {
                Some(Credential::Basic { user, password }) => Some((user, password)),
                _ => None,
            },
            proxy: http::proxy_for(&settings.environment, &url)?.map(String::from),
            roots: http::roots_as_pem(settings)?,
            url: url.into(),
        })
    }

    /// Whether a mirror rule applies to a URL. Finding that may be slow, so it is asked for only where one could.
    pub fn rewrites(&self, url: impl FnOnce() -> Option<String>) -> bool {
        let mirrors = &self.http.settings.mirrors;
        let url = (!mirrors.is_empty() && !self.is_offline()).then(url).flatten();
        let url = url.and_then(|url| host::parse_url(&url).ok());
        url.is_some_and(|url| mirrors.apply(url.clone()).is_ok_and(|rewritten| rewritten != url))
    }

    fn cache(&self) -> Result<Cache> {
        Ok(Cache::new(&cache::folder(&self.http.settings.environment)?))
    }
}
