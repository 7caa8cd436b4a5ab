//! Recognises logins in the files where tools keep them.

use regex::bytes::{Regex, RegexBuilder};
use scratchkit_common::{Result, text};
use scratchkit_tree::{Content, ImagePath};

/// These files are small. A larger one is searched this far.
const MAX_SIZE: u64 = 1 << 20;

/// The end of a path, what a login looks like there, and what to call it. A value that starts with `$` names a variable.
const SETTINGS_FILES: &[(&str, &str, &str)] = &[
    (".npmrc", r#"^[^#;\n]*_(authToken|auth|password)[ \t]*=[ \t]*["']?[^\s$"']"#, "a login for npm"),
    (".yarnrc.yml", r#"^\s*npmAuth(Token|Ident):[ \t]*["']?[^\s$"']"#, "a login for yarn"),
    (".pypirc", r"^\s*password[ \t]*[=:][ \t]*\S", "a login for a Python index"),
    ("pip.conf", URL_WITH_PASSWORD, "a login for a Python index"),
    (".netrc", r"^[^#\n]*\bpassword\s+\S", "a login"),
    ("_netrc", r"^[^#\n]*\bpassword\s+\S", "a login"),
    (".pgpass", r"^[^#\n]*:[^:\n]+$", "a login for PostgreSQL"),
    (".git-credentials", r"://[^/\s]+@", "a login for git"),
    (
        ".git/config",
        r"https?://[^/\s]+@|^\s*extraheader\s*=.*authorization|^\s*password\s*=[ \t]*\S",
        "a login for git",
    ),
    (".aws/credentials", AWS_SECRET, "a login for AWS"),
    (".aws/config", AWS_SECRET, "a login for AWS"),
    (".docker/config.json", REGISTRY_LOGIN, "a login for a registry"),
    (".dockercfg", REGISTRY_LOGIN, "a login for a registry"),
    (".dockerconfigjson", REGISTRY_LOGIN, "a login for a registry"),
    ("containers/auth.json", REGISTRY_LOGIN, "a login for a registry"),
    (".kube/config", r"^\s*(token|password|client-key-data):[ \t]*\S", "a login for Kubernetes"),
    (".cargo/credentials", r#"^\s*token\s*=\s*"[^"]"#, "a login for cargo"),
    (".cargo/credentials.toml", r#"^\s*token\s*=\s*"[^"]"#, "a login for cargo"),
    (".gem/credentials", r"_api_key:[ \t]*\S", "a login for RubyGems"),
];
const URL_WITH_PASSWORD: &str = r"://[^/\s:]*:[^/\s$][^/\s]*@";
const AWS_SECRET: &str = r"^\s*aws_(secret_access_key|session_token)[ \t]*=[ \t]*\S";
const REGISTRY_LOGIN: &str = r#""(auth|password|identitytoken|registrytoken)"\s*:\s*"[^"]"#;

const ANY_VALUE: &str = r#"^[ \t]*(export[ \t]+)?[\w.]+[ \t]*=[ \t]*["']?[^\s"'#]"#;
const SECRET_VALUE: &str = r#"^[ \t]*(export[ \t]+)?\w*(secret|passw|token|_key)\w*[ \t]*=[ \t]*["']?[^\s"'#$]"#;
/// A `.env` with one of these endings is a model for people to fill in.
const MODELS: [&str; 6] = ["example", "sample", "template", "dist", "defaults", "tpl"];

/// Each row's keys, when they all stand with values in one small JSON object, make it a cloud account's key.
const CLOUD_KEYS: [&[&str]; 5] = [
    &["private_key", "client_email"],
    &["refresh_token", "client_secret"],
    &["clientSecret", "tenantId"],
    &["appId", "password", "tenant"],
    &["SecretAccessKey", "AccessKeyId"],
];

fn matches(pattern: &str, text: &str) -> bool {
    let regex: Regex = RegexBuilder::new(pattern)
        .unicode(false)
        .case_insensitive(true)
        .multi_line(true)
        .build()
        .expect("the patterns are fixed");
    regex.is_match(text.as_bytes())
}

/// What kind of login the file holds, if its name is one where logins are kept.
pub(crate) fn in_settings_file(path: &ImagePath, content: &Content) -> Result<Option<&'static str>> {
    let Some((pattern, what)) = rule_for(path.relative()) else { return Ok(None) };
    Ok(matches(pattern, &text::decode(&content.head(MAX_SIZE)?)).then_some(what))
}

fn rule_for(path: &[u8]) -> Option<(&'static str, &'static str)> {
    let ends_with =
        |end: &str| path.len() >= end.len() && path[path.len() - end.len()..].eq_ignore_ascii_case(end.as_bytes());
    let is_named = |end: &str| ends_with(end) && path[..path.len() - end.len()].last().is_none_or(|byte| *byte == b'/');
    let name = path.rsplit(|byte| *byte == b'/').next()?;
    let is_dotenv = is_named(".env") || name.get(..5).is_some_and(|start| start.eq_ignore_ascii_case(b".env."));
    if is_dotenv && !MODELS.into_iter().any(ends_with) {
        return Some((ANY_VALUE, "values of variables, which are often secrets"));
    }
    if ends_with(".env") || is_named(".envrc") {
        return Some((SECRET_VALUE, "a secret's value"));
    }
    SETTINGS_FILES.iter().find(|(end, ..)| is_named(end)).map(|(_, pattern, what)| (*pattern, *what))
}

pub(crate) fn is_cloud_key(file: &[u8]) -> bool {
    if !text::decode(&file[..file.len().min(32)]).trim_start().starts_with('{') {
        return false;
    }
    let text = text::decode(file);
    let has_value = |key: &&str| matches(&format!(r#""{key}"\s*:\s*"[^"<$]"#), &text);
    CLOUD_KEYS.iter().any(|keys| keys.iter().all(|key| text.contains(key)) && keys.iter().all(has_value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_is_a_value_in_a_file_that_keeps_logins() {
        let holds = |path: &str, text: &'static str| {
            in_settings_file(&path.parse().unwrap(), &Content::memory(text.as_bytes())).unwrap().is_some()
        };
        for (path, secret, harmless) in [
            ("/a/.env", "\u{feff}export DB=\"x\"\r\n", "# DB=x\nDB=\nB=\"\"\n"),
            ("/a/.ENV.production", "A = 1", "A=\r\nB= # later\r\n"),
            ("/prod.env", "API_TOKEN=x", "PORT=1\nAPI_TOKEN=${T}"),
            ("/.npmrc", "//r/:_authToken=x", "registry=https://r\n//r/:_authToken=${T}"),
            ("/r/.netrc", "machine m\nlogin l password p", "machine m login l"),
            ("/a/.git/config", "url = https://u:p@h/r", "url = git@h:r\nurl = ssh://git@h/r"),
            ("/.aws/credentials", "[d]\naws_secret_access_key = x", "[d]\nregion = x"),
            ("/.docker/config.json", r#"{"auths":{"r":{"auth":"eA=="}}}"#, r#"{"auths":{"r":{}},"credsStore":"x"}"#),
        ] {
            assert!(holds(path, secret) && !holds(path, harmless), "{path}");
        }
        assert!(!holds("/.env.example", "A=1") && !holds("/my.npmrc", "_auth=x"));
        SETTINGS_FILES.iter().for_each(|(_, pattern, _)| assert!(!matches(pattern, "plain\n"), "{pattern}"));

        assert!(is_cloud_key(br#" {"type": "service_account", "private_key": "x", "client_email": "a@b"}"#));
        assert!(!is_cloud_key(br#"{"private_key": {"type": "string"}, "client_email": "a@b"}"#));
    }
}
