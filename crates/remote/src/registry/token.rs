//! Asking a registry's token service: by GET, or by OAuth2 with a refresh token.

use super::challenge::Challenge;
use crate::credentials::Credential;
use crate::http::{self, Body, Http, Request, Response};
use scratchkit_common::{Result, bail};
use serde_json::Value;
use std::collections::BTreeSet;
use ureq::http::Method;
use url::form_urlencoded::Serializer;

const MAX_SIZE: u64 = 1 << 20;

/// For `scopes`, and those that the challenge names: a mirror may know the repository by another name.
pub(super) fn request(
    http: &Http,
    challenge: &Challenge,
    scopes: &[String],
    credential: Option<&Credential>,
) -> Result<String> {
    let scopes: BTreeSet<&str> = scopes.iter().chain(&challenge.scopes).map(String::as_str).collect();
    let service = challenge.service.iter().map(|service| ("service", service));
    let mut url = challenge.realm.clone();
    let Some(Credential::RefreshToken(token)) = credential else {
        url.query_pairs_mut().extend_pairs(service).extend_pairs(scopes.iter().map(|scope| ("scope", scope)));
        return read(http.send(&Request::get(url), credential.and_then(Credential::header).as_deref())?);
    };
    let form = Serializer::new(String::new())
        .extend_pairs([("grant_type", "refresh_token"), ("refresh_token", token), ("client_id", "scratchkit")])
        .extend_pairs(service)
        .append_pair("scope", &Vec::from_iter(scopes).join(" "))
        .finish();
    let request = Request {
        method: Method::POST,
        headers: &[("content-type", "application/x-www-form-urlencoded")],
        body: Some(Body { size: form.len() as u64, open: &|| Ok(Box::new(form.as_bytes())) }),
        ..Request::get(url)
    };
    let response = http.send(&request, None)?;
    if matches!(response.status(), 400 | 401) {
        let cause = format!("the token service refused the identity token with status {}", response.status());
        bail!(response.fault(cause).hint("run `docker login` again"));
    }
    read(response)
}

fn read(response: Response) -> Result<String> {
    let mut response = response.success("the registry names a token service that is not there")?;
    let bytes = response.read_all(MAX_SIZE)?;
    let answer: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    match ["token", "access_token"].iter().find_map(|key| answer[key].as_str().filter(|token| !token.is_empty())) {
        Some(token) => Ok(token.to_owned()),
        None if http::looks_like_page(&bytes) => bail!(response.login_page()),
        None => bail!(response.fault("the token service sent no token")),
    }
}
