//! One exchange with a server, with its redirects.

use super::agents::{Agents, Route};
use super::response::Response;
use super::trouble;
use crate::fault::Fault;
use crate::host;
use crate::settings::Settings;
use scratchkit_common::{Result, bail, ensure};
use std::collections::HashSet;
use std::io::Read;
use std::sync::Mutex;
use ureq::SendBody;
use ureq::http::{self, Method};
use url::Url;

const MAX_REDIRECTS: usize = 10;

pub(crate) struct Request<'a> {
    pub(crate) method: Method,
    pub(crate) url: Url,
    pub(crate) headers: &'a [(&'a str, &'a str)],
    pub(crate) body: Option<Body<'a>>,
    /// A known digest will prove the answer, so it may come over plain HTTP.
    pub(crate) pinned: bool,
}

/// It is opened for each sending, since a redirect or an expired token makes a request go out again.
pub(crate) struct Body<'a> {
    pub(crate) size: u64,
    pub(crate) open: &'a dyn Fn() -> Result<Box<dyn Read + 'a>>,
}

impl Request<'_> {
    pub(crate) fn get(url: Url) -> Self {
        Self { method: Method::GET, url, headers: &[], body: None, pinned: false }
    }
}

pub(crate) struct Http {
    pub(crate) settings: Settings,
    pub(crate) offline: bool,
    agents: Agents,
    /// Each `HOST:PORT` that has taken a connection.
    reached: Mutex<HashSet<String>>,
}

impl Http {
    pub(crate) fn new(settings: Settings, offline: bool) -> Self {
        Self { settings, offline, agents: Agents::default(), reached: Mutex::default() }
    }

    /// Any status but a redirect is an answer. `authorization` goes only to the origin of the request's URL.
    pub(crate) fn send(&self, request: &Request<'_>, authorization: Option<&str>) -> Result<Response> {
        let mut url = request.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let authorization = authorization.filter(|_| url.origin() == request.url.origin());
            let response = match self.exchange(request, &url, authorization)? {
                Ok(response) => Response::new(response, &request.url, url, authorization),
                Err(error) => bail!(self.explain(&request.url, &url, error)),
            };
            if !matches!(response.status(), 301 | 302 | 303 | 307 | 308) {
                return Ok(response);
            }
            url = redirect(request, &response, authorization.is_some())?;
        }
        bail!(Fault::new(&request.url, format!("it redirects more than {MAX_REDIRECTS} times")))
    }

    /// Whether `url` is served over TLS at all. A refused certificate or connection is an error, and never a "no".
    pub(crate) fn speaks_tls(&self, url: &Url) -> Result<bool> {
        match self.exchange(&Request::get(url.clone()), url, None)? {
            Ok(_) => Ok(true),
            Err(error) if trouble::is_from_tls_server(&error) || trouble::is_refused(&error) => {
                bail!(self.explain(url, url, error))
            }
            Err(_) => Ok(false),
        }
    }

    fn explain(&self, asked: &Url, url: &Url, error: ureq::Error) -> Fault {
        let was_reached = self.reached.lock().expect("no panic holds this lock").contains(host::name(url));
        let is_outage = was_reached && trouble::is_refused(&error);
        let mut fault = trouble::explain(asked, error).redirected(asked, url);
        fault.is_outage = is_outage;
        fault
    }

    /// Every connection starts here. The outer error is the user's settings', and the inner one the network's.
    fn exchange(
        &self,
        request: &Request<'_>,
        url: &Url,
        authorization: Option<&str>,
    ) -> Result<Result<http::Response<ureq::Body>, ureq::Error>> {
        ensure!(!self.offline, Fault::offline(url));
        let Route { agent, uri, proxy_authorization } = self.agents.route(&self.settings, url)?;
        let mut head = http::Request::builder().method(request.method.clone()).uri(uri);
        head = head.header("host", host::name(url));
        let secrets = [("authorization", authorization), ("proxy-authorization", proxy_authorization.as_deref())];
        let secrets = secrets.into_iter().filter_map(|(name, value)| Some((name, value?)));
        for (name, value) in request.headers.iter().copied().chain(secrets) {
            head = head.header(name, value);
        }
        let sent = match &request.body {
            None => head.body(()).map(|request| agent.run(request)),
            Some(body) => {
                let mut reader = (body.open)()?;
                let request = head.header("content-length", body.size).body(SendBody::from_reader(&mut reader));
                request.map(|request| agent.run(request))
            }
        };
        let answer = sent.unwrap_or_else(|error| Err(error.into()));
        if !answer.as_ref().is_err_and(trouble::is_refused) {
            self.reached.lock().expect("no panic holds this lock").insert(host::name(url).to_owned());
        }
        Ok(answer)
    }
}

fn redirect(request: &Request<'_>, response: &Response, authorized: bool) -> Result<Url> {
    let next = response.location()?;
    let shown = next.origin().ascii_serialization();
    ensure!(
        response.url().scheme() == "http" || next.scheme() == "https" || request.pinned && !authorized,
        response
            .fault(format!("it redirects to {shown}, and this request may not leave TLS"))
            .hint("the server's own base URL should start with https://")
    );
    // A body may be a secret, as a refresh token is.
    ensure!(
        request.body.is_none() || next.origin() == request.url.origin(),
        response
            .fault(format!("it redirects to {shown}, and what is being sent may not go to another origin"))
            .hint("name that address instead")
    );
    Ok(host::without_userinfo(&next))
}
