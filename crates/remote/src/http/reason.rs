//! One entry of a registry's `errors`, made fit to be shown.

use base64::prelude::{BASE64_STANDARD, Engine};
use scratchkit_common::redact;
use serde_json::Value;
use url::Url;

const MAX_LENGTH: usize = 300;

/// Such as `MANIFEST_UNKNOWN`.
pub(super) fn code(error: &Value) -> Option<String> {
    let code = error["code"].as_str()?;
    (code.len() <= 40 && code.chars().all(|c| c.is_ascii_uppercase() || c == '_')).then(|| code.to_owned())
}

/// The message and its detail. They may repeat the request, so all that was secret in the request is taken out.
pub(super) fn text(error: &Value, url: &Url, authorization: Option<&str>) -> Option<String> {
    let detail = [&error["detail"], &error["detail"]["message"]].into_iter().find_map(Value::as_str);
    let mut text = Vec::from_iter(error["message"].as_str().into_iter().chain(detail)).join(": ");
    for secret in secrets(url, authorization).iter().filter(|secret| !secret.is_empty()) {
        text = text.replace(secret, "***");
    }
    let words = Vec::from_iter(text.split(|c: char| c.is_control() || c.is_whitespace()).filter(|it| !it.is_empty()));
    (!words.is_empty()).then(|| redact::masked(&words.join(" ")).chars().take(MAX_LENGTH).collect())
}

fn secrets(url: &Url, authorization: Option<&str>) -> Vec<String> {
    let token = authorization.and_then(|header| header.split_once(' ')).map(|(_, token)| token);
    let login = token.and_then(|token| String::from_utf8(BASE64_STANDARD.decode(token).ok()?).ok());
    let password = login.as_deref().and_then(|login| login.split_once(':')).map(|(_, password)| password);
    let encoded = url.query().unwrap_or_default().split('&').filter_map(|pair| Some(pair.split_once('=')?.1));
    let decoded = url.query_pairs().map(|(_, value)| value.into_owned());
    // A shorter value is a count or a flag.
    let query = encoded.map(str::to_owned).chain(decoded).filter(|value| value.len() > 3);
    token.into_iter().chain(password).map(str::to_owned).chain(query).collect()
}
