//! Logins in the format of Docker's config.json, which is also that of podman's auth.json and of DOCKER_AUTH_CONFIG.

use super::credential::Credential;
use super::helper;
use crate::host::{self, Host};
use crate::settings::{Environment, Settings};
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use scratchkit_common::{Context, Result, text};
use serde_json::Value;
use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use url::Url;

const HUB_KEY: &str = "https://index.docker.io/v1/";
const VARIABLE: &str = "DOCKER_AUTH_CONFIG";

pub(super) fn find(settings: &Settings, url: &Url, repository: &str) -> Result<Option<Credential>> {
    let search = |text: &str, place: &str| -> Result<Option<Credential>> {
        // Errors about the syntax quote nothing, unlike those about a type.
        let config = if text.trim().is_empty() { Ok(Value::Null) } else { serde_json::from_str(text) };
        in_config(settings, &config.with_context(|| format!("{place} is not JSON"))?, url, repository, place)
    };
    let in_variable = match settings.environment.text(VARIABLE)?.unwrap_or_default() {
        // GitLab can pass a variable as a file.
        path if Path::new(path).is_file() => search(&text::read(Path::new(path))?, VARIABLE),
        text => search(text, VARIABLE),
    };
    if let Ok(Some(_)) = in_variable {
        return in_variable;
    }
    for path in files(&settings.environment).filter(|path| path.exists()) {
        if let Some(credential) = search(&text::read(&path)?, &path.display().to_string())? {
            return Ok(Some(credential));
        }
    }
    // As with Docker, a damaged variable is no obstacle where a file has the login.
    in_variable
}

/// In the order of their precedence.
fn files(environment: &Environment) -> impl Iterator<Item = PathBuf> {
    let docker = environment.path("DOCKER_CONFIG").or_else(|| environment.in_home(".docker"));
    let podman = match environment.path("XDG_RUNTIME_DIR") {
        Some(folder) => folder.join("containers/auth.json"),
        None => format!("/run/containers/{}/auth.json", rustix::process::getuid().as_raw()).into(),
    };
    let named = environment.path("REGISTRY_AUTH_FILE");
    [named, docker.map(|it| it.join("config.json")), Some(podman), environment.in_config_home("containers/auth.json")]
        .into_iter()
        .flatten()
}

fn in_config(
    settings: &Settings,
    config: &Value,
    url: &Url,
    repository: &str,
    place: &str,
) -> Result<Option<Credential>> {
    let logins = entries(&config["auths"], url, repository);
    let first_of = |logins: &[(Match, &Value)]| {
        let found = logins.iter().find_map(|(_, entry)| stored(entry).transpose()).transpose();
        found.with_context(|| format!("bad entry for {} in {place}", key(url)))
    };
    // A helper knows only hosts, so a login for a namespace comes before it.
    let (for_namespace, for_host) = logins.split_at(logins.partition_point(|(found, _)| *found > Match::UsualKey));
    if let Some(credential) = first_of(for_namespace)? {
        return Ok(Some(credential));
    }
    let helpers = entries(&config["credHelpers"], url, repository);
    if let Some(helper) = text_of(helpers.first().map_or(&config["credsStore"], |(_, helper)| helper))
        && let Some(credential) = helper::ask(settings, helper, key(url))?
    {
        return Ok(Some(credential));
    }
    first_of(for_host)
}

/// The name under which `docker login` stores a registry.
fn key(url: &Url) -> &str {
    if host::name(url) == host::HUB { HUB_KEY } else { host::name(url) }
}

/// How well a key fits a repository. The later, the better.
#[derive(PartialEq, Eq, PartialOrd, Ord, Clone, Copy)]
enum Match {
    /// Docker ignores the path of a key that is a URL.
    UrlOfHost,
    Host,
    UsualKey,
    /// With the length of the namespace.
    Namespace(usize),
}

/// The entries that apply to a repository, the best first.
fn entries<'a>(table: &'a Value, url: &Url, repository: &str) -> Vec<(Match, &'a Value)> {
    let entries = table.as_object().into_iter().flatten();
    let mut found = Vec::from_iter(entries.filter_map(|(key, entry)| Some((matches(key, url, repository)?, entry))));
    found.sort_by_key(|(found, _)| Reverse(*found));
    found
}

fn matches(name: &str, url: &Url, repository: &str) -> Option<Match> {
    name.parse::<Host>().ok().filter(|host| host.matches(url))?;
    let after_scheme = name.split_once("://").map(|(_, rest)| rest);
    let path = after_scheme.unwrap_or(name).split_once('/').map_or("", |(_, path)| path.trim_end_matches('/'));
    let is_namespace =
        |path: &&str| repository.strip_prefix(*path).is_some_and(|it| it.is_empty() || it.starts_with('/'));
    let after_version = path.strip_prefix("v1/").or(path.strip_prefix("v2/"));
    match [path].into_iter().chain(after_version).find(is_namespace) {
        _ if name == key(url) => Some(Match::UsualKey),
        _ if matches!(path, "" | "v1" | "v2") => Some(Match::Host),
        Some(namespace) => Some(Match::Namespace(namespace.len())),
        // Docker keeps the tokens of its own web login under the Hub's key, and they are no registry's.
        None => (after_scheme.is_some() && !name.ends_with("-token")).then_some(Match::UrlOfHost),
    }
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
    let Some(encoded) = text_of(&entry["auth"]) else {
        let [user, password] = ["username", "password"].map(|key| entry[key].as_str().unwrap_or_default());
        return Ok(Credential::of_login(user, password));
    };
    let encoded: String = encoded.chars().filter(|c| !c.is_whitespace() && *c != '=').collect();
    let decoded = BASE64_STANDARD_NO_PAD.decode(encoded).ok().and_then(|bytes| String::from_utf8(bytes).ok());
    // `echo USER:PASSWORD | base64` leaves a line end.
    let pair = decoded.as_ref().and_then(|text| text.trim_end_matches(['\r', '\n']).split_once(':'));
    let (user, password) = pair.context("`auth` is not USER:PASSWORD in base64").hint("run `docker login` again")?;
    Ok(Credential::of_login(user, password))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn docker_hub_has_a_legacy_key_and_other_registries_a_bare_host() {
        let url = |registry| host::registry_url(registry, "").unwrap();
        assert_eq!((key(&url("index.docker.io")), key(&url("r.test:5000"))), (HUB_KEY, "r.test:5000"));
        for name in [HUB_KEY, "docker.io", "index.docker.io/library", "https://registry-1.docker.io/v2/"] {
            assert!(matches(name, &url("docker.io"), "library/app").is_some(), "{name}");
            assert!(matches(name, &url("r.test"), "library/app").is_none(), "{name}");
        }
        assert!(matches("https://index.docker.io/v1/access-token", &url("docker.io"), "library/app").is_none());
    }
}
