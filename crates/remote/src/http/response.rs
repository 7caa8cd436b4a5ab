//! A server's answer, and what its status means.

use super::{reason, trouble};
use crate::fault::Fault;
use crate::host;
use scratchkit_common::text;
use serde_json::Value;
use std::io::Read;
use std::time::{Duration, SystemTime};
use ureq::http::{self, response::Parts};
use url::Url;

const MAX_ERROR_SIZE: u64 = 1 << 20;
const WAYS: &str = "they come from SCRATCHKIT_AUTH_*, netrc or, for a registry, `docker login` or `podman login`";

pub(crate) struct Response {
    head: Parts,
    length: Option<u64>,
    body: ureq::BodyReader<'static>,
    asked: Url,
    /// After redirects.
    url: Url,
    /// What the request had.
    authorization: Option<String>,
}

impl Response {
    pub(super) fn new(
        response: http::Response<ureq::Body>,
        asked: &Url,
        url: Url,
        authorization: Option<&str>,
    ) -> Self {
        let authorization = authorization.map(str::to_owned);
        let (head, body) = response.into_parts();
        Self { head, length: body.content_length(), body: body.into_reader(), asked: asked.clone(), url, authorization }
    }

    pub(crate) fn status(&self) -> u16 {
        self.head.status.as_u16()
    }

    pub(crate) fn url(&self) -> &Url {
        &self.url
    }

    pub(crate) fn length(&self) -> Option<u64> {
        self.length
    }

    pub(crate) fn headers(&self, name: &str) -> impl Iterator<Item = &str> {
        self.head.headers.get_all(name).into_iter().filter_map(|value| str::from_utf8(value.as_bytes()).ok())
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers(name).next()
    }

    /// With its query. It may be relative.
    pub(crate) fn location(&self) -> Result<Url, Fault> {
        let url = self.header("location").and_then(|location| self.url.join(location).ok());
        url.filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| self.fault(format!("the server answered {} with no usable Location", self.head.status)))
    }

    /// Where a list goes on, by `Link: <URL>; rel="next"`.
    pub(crate) fn next_page(&self) -> Option<Url> {
        let is_next = |parameter: &str| {
            let (name, value) = parameter.split_once('=').unwrap_or_default();
            let mut relations = value.split([' ', '"', ',']);
            name.trim().eq_ignore_ascii_case("rel") && relations.any(|it| it.eq_ignore_ascii_case("next"))
        };
        let mut links = self.headers("link").flat_map(|line| line.split('<')).filter_map(|link| link.split_once('>'));
        self.url.join(links.find(|(_, parameters)| parameters.split(';').any(is_next))?.0).ok()
    }

    pub(crate) fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Fault> {
        self.body.read(buffer).map_err(|error| self.broken(error))
    }

    pub(crate) fn read_all(&mut self, limit: u64) -> Result<Vec<u8>, Fault> {
        if self.length.is_some_and(|length| length > limit) {
            return Err(self.too_large(limit));
        }
        let mut bytes = Vec::new();
        self.body.by_ref().take(limit + 1).read_to_end(&mut bytes).map_err(|error| self.broken(error))?;
        if bytes.len() as u64 > limit { Err(self.too_large(limit)) } else { Ok(bytes) }
    }

    /// Makes a fault of any status but 2xx. `if_missing` is the hint for 404 and 410.
    pub(crate) fn success(mut self, if_missing: &str) -> Result<Self, Fault> {
        if self.head.status.is_success() {
            return Ok(self);
        }
        let code = self.explanation().map(|words| format!(" ({words})")).unwrap_or_default();
        let reason = self.head.status.canonical_reason().unwrap_or_default();
        let mut fault =
            self.fault(format!("the server answered {} {reason}", self.status()).trim_end().to_owned() + &code);
        fault.status = Some(self.status());
        Err(match self.status() {
            401 | 403 => fault.hint(self.credentials_hint()),
            404 | 410 => fault.hint(if_missing),
            407 => fault.hint("check the user and password in HTTP_PROXY"),
            412 => {
                fault.hint("a policy of the registry forbids this, such as one on tags, signatures or vulnerabilities")
            }
            413 => fault.hint("raise the limit on the size of a request, in the registry or the proxy before it"),
            408 | 429 | 500 | 502..=504 | 506.. => {
                fault.retry_after = Some(self.header("retry-after").and_then(pause).unwrap_or_default());
                fault
            }
            _ => fault,
        })
    }

    pub(crate) fn fault(&self, cause: impl Into<String>) -> Fault {
        Fault::new(&self.asked, cause).redirected(&self.asked, &self.url)
    }

    pub(crate) fn too_large(&self, limit: u64) -> Fault {
        let limit = if limit < 1 << 30 { format!("{} MiB", limit >> 20) } else { format!("{} GiB", limit >> 30) };
        self.fault(format!("it is larger than the limit of {limit}"))
    }

    pub(crate) fn login_page(&self) -> Fault {
        self.fault("the server sent a web page instead, perhaps a login page").hint(self.credentials_hint())
    }

    fn broken(&self, error: std::io::Error) -> Fault {
        trouble::explain(&self.asked, error.into()).redirected(&self.asked, &self.url)
    }

    fn credentials_hint(&self) -> String {
        let host = host::name(&self.asked);
        if self.url.origin() != self.asked.origin() {
            return "credentials do not follow a redirect to another origin; name the final address instead".to_owned();
        }
        if self.authorization.is_some() {
            return format!("check the name, and that your credentials for {host} allow this; {WAYS}");
        }
        let plain = self.url.scheme() == "http" && !host::is_loopback(&self.url);
        let listing = if plain { "; over plain HTTP, also list the host in SCRATCHKIT_PLAIN_HTTP" } else { "" };
        format!("no credentials were sent; {WAYS}{listing}")
    }

    /// A registry's own account of a refusal.
    fn explanation(&mut self) -> Option<String> {
        self.header("content-type").filter(|kind| kind.contains("json"))?;
        let answer: Value = serde_json::from_slice(&self.read_all(MAX_ERROR_SIZE).ok()?).ok()?;
        let error = &answer["errors"][0];
        // These statuses say it all, and their text tends to repeat the request.
        let with_text = !matches!(self.status(), 401 | 404 | 500..=504);
        let text = with_text.then(|| reason::text(error, &self.url, self.authorization.as_deref())).flatten();
        Some(Vec::from_iter(reason::code(error).into_iter().chain(text)).join(": ")).filter(|words| !words.is_empty())
    }
}

/// `Retry-After` is seconds or a date.
fn pause(value: &str) -> Option<Duration> {
    let until_date = || httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).ok();
    value.parse().ok().map(Duration::from_secs).or_else(until_date)
}

/// By content, since servers also call archives `text/html`.
pub(crate) fn looks_like_page(start: &[u8]) -> bool {
    let start = text::decode(&start[..start.len().min(1024)]).to_ascii_lowercase();
    start.trim_start().starts_with('<')
        && ["<!doctype html", "<html", "<head", "<body", "<form"].iter().any(|tag| start.contains(tag))
}
