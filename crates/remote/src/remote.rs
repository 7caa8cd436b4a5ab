//! The user's settings with the connections and tokens in use. Fetching, pulling and pushing each add methods to it.

use crate::cache::Cache;
use crate::credentials::{self, Credential};
use crate::fault::Fault;
use crate::host;
use crate::http::{self, Http};
use crate::manifests::Manifests;
use crate::registry::Registries;
use crate::retry::retrying;
use crate::settings::{Environment, Settings};
use scratchkit_common::{Result, ensure};
use std::ffi::OsString;
use std::path::PathBuf;

/// How many downloads or uploads run at once.
pub(crate) const TRANSFERS: usize = 8;

pub struct Options {
    pub offline: bool,
    /// Folders that may hold `blobs/sha256/HEX`. They need not exist.
    pub vendor: Vec<PathBuf>,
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

pub struct Remote {
    pub(crate) vendor: Vec<PathBuf>,
    pub(crate) http: Http,
    pub(crate) registries: Registries,
    pub(crate) manifests: Option<Manifests>,
}

impl Remote {
    /// Reads the user's configuration, if there is one, and tidies the cache. Everything else waits until it is needed.
    pub fn new(options: Options) -> Result<Self> {
        Self::with_environment(options, std::env::vars_os())
    }

    /// The same, with `variables` in place of the process's own.
    pub fn with_environment(
        options: Options,
        variables: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> Result<Self> {
        let http = Http::new(Settings::read(Environment::new(variables))?, options.offline);
        if let Ok(folder) = http.settings.environment.cache_folder() {
            Cache::tidy(&folder);
        }
        Ok(Self { vendor: options.vendor, http, registries: Registries::default(), manifests: None })
    }

    pub fn is_offline(&self) -> bool {
        self.http.offline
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
        host::check_base_url(url)?;
        let (url, credential) = credentials::locate(settings, url)?;
        ensure!(!self.is_offline(), Fault::offline(&url));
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

    pub(crate) fn cache(&self) -> Result<Cache> {
        Ok(Cache::open(self.http.settings.environment.cache_folder()?))
    }

    pub(crate) fn retrying<T>(&self, attempt: impl FnMut() -> Result<T>) -> Result<T> {
        retrying(self.http.settings.retries, attempt)
    }
}
