//! Docker's config.json, and the credential helpers that it names.

use super::Credential;
use crate::host::{self, Host};
use crate::settings::Environment;
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use scratchkit_common::text;
use scratchkit_common::{Context, Result, ensure, error};
use serde_json::Value;
use std::io::Write;
use std::process::{Command, Stdio};
use url::Url;

const HUB_KEY: &str = "https://index.docker.io/v1/";

pub(super) fn find(environment: &Environment, url: &Url) -> Result<Option<Credential>> {
    let folder = environment.path("DOCKER_CONFIG").or_else(|| environment.in_home(".docker"));
    let Some(path) = folder.map(|folder| folder.join("config.json")).filter(|path| path.exists()) else {
        return Ok(None);
    };
    let text = text::read(&path)?;
    if text.trim().is_empty() {
        return Ok(None);
    }
    // Errors about the syntax quote nothing, unlike those about a type.
    let config: Value = serde_json::from_str(&text).with_context(|| format!("{} is not JSON", path.display()))?;
    let helper = entry(&config["credHelpers"], url).unwrap_or(&config["credsStore"]);
    if let Some(helper) = text_of(helper)
        && let Some(credential) = ask_helper(environment, helper, key(url))?
    {
        return Ok(Some(credential));
    }
    let stored = entry(&config["auths"], url).map_or(Ok(None), stored);
    stored.with_context(|| format!("bad entry for {} in {}", key(url), path.display()))
}

/// The name under which `docker login` stores a registry.
fn key(url: &Url) -> &str {
    if host::name(url) == host::HUB { HUB_KEY } else { host::name(url) }
}

/// Other tools, and old versions of Docker, write keys with a scheme and a path.
fn entry<'a>(table: &'a Value, url: &Url) -> Option<&'a Value> {
    let table = table.as_object()?;
    // Docker keeps the tokens of its own web login under the Hub's key, and they are no registry's.
    let is_ours = |key: &str| !key.ends_with("-token") && key.parse::<Host>().is_ok_and(|host| host.matches(url));
    table.get(key(url)).or_else(|| table.iter().find(|(key, _)| is_ours(key)).map(|(_, value)| value))
}

fn text_of(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

fn stored(entry: &Value) -> Result<Option<Credential>> {
    if let Some(token) = text_of(&entry["identitytoken"]) {
        return Ok(Some(Credential::RefreshToken(token.to_owned())));
    }
    if let Some(token) = text_of(&entry["registrytoken"]) {
        return Ok(Some(Credential::Bearer(token.to_owned())));
    }
    let Some(encoded) = text_of(&entry["auth"]) else { return Ok(login(&entry["username"], &entry["password"])) };
    let encoded: String = encoded.chars().filter(|c| !c.is_whitespace() && *c != '=').collect();
    let decoded = BASE64_STANDARD_NO_PAD.decode(encoded).ok().and_then(|bytes| String::from_utf8(bytes).ok());
    // `echo USER:PASSWORD | base64` leaves a line end.
    let pair = decoded.as_ref().and_then(|text| text.trim_end_matches(['\r', '\n']).split_once(':'));
    let (user, password) = pair.context("`auth` is not USER:PASSWORD in base64").hint("run `docker login` again")?;
    Ok(login(&user.into(), &password.into()))
}

fn login(user: &Value, secret: &Value) -> Option<Credential> {
    let secret = text_of(secret)?.to_owned();
    Some(match user.as_str().unwrap_or_default() {
        "<token>" => Credential::RefreshToken(secret),
        user => Credential::Basic { user: user.to_owned(), password: secret },
    })
}

/// Nothing that the helper prints is shown, since any of it may be a secret.
fn ask_helper(environment: &Environment, helper: &str, key: &str) -> Result<Option<Credential>> {
    let program = format!("docker-credential-{helper}");
    let mut command = Command::new(&program);
    command.arg("get").env_clear().envs(environment.all());
    let run = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
    let output = run.and_then(|mut child| {
        // A helper may exit without reading. Its status tells the rest.
        let _ = child.stdin.take().map(|mut input| input.write_all(key.as_bytes()));
        child.wait_with_output()
    });
    let output = output.map_err(|error| {
        error!("cannot run {program}: {error}", hint = "install it, or take it out of Docker's config.json")
    })?;
    let hint = format!("to see why, run: echo {key} | {program} get");
    if !output.status.success() {
        let is_absent = String::from_utf8_lossy(&output.stdout).contains("credentials not found");
        ensure!(is_absent, "{program} failed ({})", output.status, hint = "{hint}");
        return Ok(None);
    }
    let answer: Value = serde_json::from_slice(&output.stdout)
        .map_err(|_| error!("{program} did not answer with JSON", hint = "{hint}"))?;
    let field = |name: &str| answer.as_object()?.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|it| it.1);
    Ok(field("Secret").and_then(|secret| login(field("Username").unwrap_or(&Value::Null), secret)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn docker_hub_has_a_legacy_key_and_other_registries_a_bare_host() {
        let url = |registry| host::registry_url(registry, "").unwrap();
        assert_eq!((key(&url("docker.io")), key(&url("r.test:5000"))), (HUB_KEY, "r.test:5000"));
        for name in [HUB_KEY, "docker.io", "index.docker.io", "https://registry-1.docker.io/v2/"] {
            let table = json!({ name: 1, "https://index.docker.io/v1/access-token": 2 });
            assert_eq!(entry(&table, &url("docker.io")), Some(&json!(1)), "{name}");
            assert_eq!(entry(&table, &url("r.test")), None);
        }
    }
}
