//! URLs and hosts: reading them, comparing them, and showing them without their secrets.

use scratchkit_common::{Context, Error, Result, ensure, error, redact};
use scratchkit_oci::Repository;
use std::str::FromStr;
use url::{Position, Url};

pub(crate) const HUB: &str = "registry-1.docker.io";

const ENCODE: &str = "in a password, write `/`, `?`, `#` and `\\` as %2F, %3F, %23 and %5C";

/// Refuses a URL whose password would be taken for its host and path, and so be sent, shown and locked as those.
pub fn check_url(text: &str) -> Result<()> {
    ensure!(
        !redact::has_unencoded_login(text),
        "a URL is not valid: an `@` follows what should be its host",
        hint = "{ENCODE}; in a path, write `@` as %40"
    );
    Ok(())
}

/// The same for a URL that may end with its host, such as a proxy's or a mirror's.
pub(crate) fn check_base_url(text: &str) -> Result<()> {
    check_url(&format!("{text}/"))
}

/// The text is never quoted, because where its secrets are is unknown until it has been parsed.
pub(crate) fn parse_url(text: &str) -> Result<Url> {
    check_url(text)?;
    let url = Url::parse(text).map_err(|error| error!("a URL is not valid: {error}", hint = "{ENCODE}"))?;
    ensure!(matches!(url.scheme(), "http" | "https"), "a URL starts with neither http:// nor https://");
    Ok(url)
}

/// Without userinfo and query.
pub(crate) fn shown(url: &Url) -> String {
    redact::masked(&format!("{}://{}", url.scheme(), &url[Position::BeforeHost..Position::AfterPath]))
}

/// With the port, unless it is the scheme's own.
pub(crate) fn name(url: &Url) -> &str {
    &url[Position::BeforeHost..Position::AfterPort]
}

pub(crate) fn without_userinfo(url: &Url) -> Url {
    let mut url = url.clone();
    // These fail only for a URL that cannot have userinfo.
    let _ = (url.set_password(None), url.set_username(""));
    url
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(url::Host::Domain(name)) => name == "localhost",
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}

pub(crate) fn registry_url(registry: &str, path: &str) -> Result<Url> {
    parse_url(&format!("https://{}/v2/{path}", api_host(registry)))
}

fn api_host(name: &str) -> &str {
    if Repository::is_docker_hub(name) { HUB } else { name }
}

/// `HOST` or `HOST:PORT`, as a user lists it. Without a port, it stands for the scheme's own.
pub(crate) struct Host {
    name: String,
    port: Option<u16>,
}

impl FromStr for Host {
    type Err = Error;

    /// People also write a URL here. Its scheme and path are ignored.
    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim().split_once("://").map_or(text.trim(), |(_, rest)| rest);
        // A scheme that has no default port keeps any port that is written.
        let url = Url::parse(&format!("host://{text}")).ok().filter(|url| url.has_host());
        let url = url.context("it is not a host").hint("write HOST or HOST:PORT")?;
        Ok(Self { name: api_host(url.host_str().unwrap_or_default()).to_ascii_lowercase(), port: url.port() })
    }
}

impl Host {
    pub(crate) fn matches(&self, url: &Url) -> bool {
        let port = if self.port.is_some() { url.port_or_known_default() } else { url.port() };
        url.host_str() == Some(&self.name) && self.port == port
    }

    /// As netrc and NO_PROXY have it: without a port, it stands for every one.
    pub(crate) fn covers(&self, name: &str, port: Option<u16>) -> bool {
        self.name == name && (self.port.is_none() || self.port == port)
    }
}
