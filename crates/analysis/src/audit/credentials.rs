//! Recognises logins in the files where tools keep them.

use regex::bytes::{Regex, RegexBuilder};
use scratchkit_common::{Result, text};
use scratchkit_tree::Content;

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
    (".git/config", GIT_LOGIN, "a login for git"),
    (".gitconfig", GIT_LOGIN, "a login for git"),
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
/// How the names of a project's lists of dependencies start and end.
const DEPENDENCY_LISTS: [(&str, &str); 16] = [
    ("requirements", ".txt"),
    ("requirements", ".in"),
    ("", "requirements.txt"),
    ("constraints", ".txt"),
    ("pylock.", "toml"),
    ("pyproject", ".toml"),
    ("uv", ".toml"),
    ("uv", ".lock"),
    ("poetry", ".lock"),
    ("pdm", ".lock"),
    ("pipfile", ""),
    ("package", ".json"),
    ("npm-shrinkwrap", ".json"),
    ("yarn", ".lock"),
    ("pnpm-lock", ".yaml"),
    ("bun", ".lock"),
];
/// Such lists in these folders are other people's, and have been published.
const INSTALLED: [&str; 4] = ["node_modules/", "site-packages/", "dist-packages/", "usr/share/"];
/// A long user name is a token.
const INDEX_LOGIN: &str = concat!(
    r#"https?://([^/\s:"']*:[^/\s$<{"'][^/\s"']*|[\w.~%-]{20,}:?)@"#,
    r#"|https?://[^\s"']*[?&]\w*(token|api_?key|signature)=[^\s$<{"'&]"#
);
const GIT_LOGIN: &str = r"https?://[^/\s]+@|^\s*extraheader\s*=.*authorization|^\s*password\s*=[ \t]*\S";
const AWS_SECRET: &str = r"^\s*aws_(secret_access_key|session_token)[ \t]*=[ \t]*\S";
/// How the sample keys end that manuals and botocore's examples quote.
const AWS_SAMPLE: &str = "EXAMPLEKEY";
const REGISTRY_LOGIN: &str = r#""(auth|password|identitytoken|registrytoken)"\s*:\s*"[^"]"#;

const ANY_VALUE: &str = r#"^[ \t]*(export[ \t]+)?[\w.]+[ \t]*=[ \t]*("([^"$]|\$[^{])|'[^']|[^\s"'#$]|\$[^{])"#;
/// A name that only has such a word in it, as `TOKEN_TTL` has, may be set to a number.
const SECRET_VALUE: &str = concat!(
    r#"^[ \t]*(export[ \t]+)?\w*(secret|passw(or)?d|_pass|pw|token|_key)[ \t]*=[ \t]*("[^"$]|'[^']|[^\s"'#$])"#,
    r#"|^[ \t]*(export[ \t]+)?\w*(secret|passw|token|_key)\w*[ \t]*=[ \t]*["']?\d*[^\s"'#$\d]"#,
    r"|^[^#\n]*://[^/\s:]*:[^/\s$][^/\s]*@"
);
/// A `.env` with one of these words in its name is a model for people to fill in, or code.
const MODELS: [&str; 14] = [
    "example", "sample", "template", "dist", "defaults", "tpl", "tmpl", "j2", "schema", "js", "cjs", "mjs", "ts", "md",
];
/// What editors and people add to the name of a copy.
const BACKUP_ENDINGS: [&str; 6] = ["~", ".bak", ".backup", ".old", ".orig", ".save"];

/// Logins that are plain in a small file of any name: a word that must be there, and the whole pattern.
const UNMISTAKABLE: [(&str, &str); 3] = [
    ("aws_secret_access_key", r"^[ \t]*aws_secret_access_key[ \t]*=[ \t]*[a-z0-9/+]{40}\s*$"),
    (":_authToken", r"^//\S+:_authToken[ \t]*=[ \t]*[\w.=+/-]{32,}\s*$"),
    ("\"auths\"", r#"\A\s*\{[^\x00]*"auths"\s*:\s*\{[^\x00]*"auth"\s*:\s*"[a-z0-9+/]{8}"#),
];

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

/// What kind of login the file holds, if one of its `names` is one where logins are kept.
pub(crate) fn in_settings_file(names: &[&[u8]], content: &Content) -> Result<Option<&'static str>> {
    for (pattern, what) in names.iter().filter_map(|name| rule_for(name)) {
        if matches(pattern, &text::decode(&content.head(MAX_SIZE)?)) {
            return Ok(Some(what));
        }
    }
    Ok(None)
}

pub(crate) fn is_settings_file(path: &[u8]) -> bool {
    rule_for(path).is_some()
}

fn rule_for(path: &[u8]) -> Option<(&'static str, &'static str)> {
    let path = BACKUP_ENDINGS.iter().find_map(|end| path.strip_suffix(end.as_bytes())).unwrap_or(path);
    let ends_with =
        |end: &str| path.len() >= end.len() && path[path.len() - end.len()..].eq_ignore_ascii_case(end.as_bytes());
    let is_named = |end: &str| {
        // A bare repository's folder has a name before `.git`.
        ends_with(end)
            && (end == ".git/config" || path[..path.len() - end.len()].last().is_none_or(|byte| *byte == b'/'))
    };
    let name = path.rsplit(|byte| *byte == b'/').next()?;
    let mut words = name.split(|byte| b".-_".contains(byte));
    if name.starts_with(b".") && words.nth(1).is_some_and(|word| word.eq_ignore_ascii_case(b"env")) {
        let is_model = words.any(|word| MODELS.iter().any(|model| word.eq_ignore_ascii_case(model.as_bytes())));
        return (!is_model).then_some((ANY_VALUE, "values of variables, which are often secrets"));
    }
    if ends_with(".env") || is_named(".envrc") {
        return Some((SECRET_VALUE, "a secret's value"));
    }
    if is_dependency_list(path, name) {
        return Some((INDEX_LOGIN, "a login for an index of packages"));
    }
    SETTINGS_FILES.iter().find(|(end, ..)| is_named(end)).map(|(_, pattern, what)| (*pattern, *what))
}

fn is_dependency_list(path: &[u8], name: &[u8]) -> bool {
    let fits = |(start, end): &(&str, &str)| {
        let ends = (name.get(..start.len()), name.len().checked_sub(end.len()).map(|at| &name[at..]));
        ends.0.is_some_and(|it| it.eq_ignore_ascii_case(start.as_bytes()))
            && ends.1.is_some_and(|it| it.eq_ignore_ascii_case(end.as_bytes()))
    };
    let is_in_folder = || name.ends_with(b".txt") && path[..path.len() - name.len()].ends_with(b"requirements/");
    (DEPENDENCY_LISTS.iter().any(fits) || is_in_folder())
        && !INSTALLED.iter().any(|folder| memchr::memmem::find(path, folder.as_bytes()).is_some())
}

/// Whether a small file holds a login, whatever it is called.
pub(crate) fn is_login(file: &[u8]) -> bool {
    let has = |word: &str| memchr::memmem::find(file, word.as_bytes()).is_some();
    UNMISTAKABLE.iter().any(|(word, pattern)| has(word) && !has(AWS_SAMPLE) && matches(pattern, &text::decode(file)))
}

pub(crate) fn is_cloud_key(file: &[u8]) -> bool {
    if !text::decode(&file[..file.len().min(32)]).trim_start().starts_with('{') {
        return false;
    }
    let text = text::decode(file);
    let has_value = |key: &&str| matches(&format!(r#""{key}"\s*:\s*"[^"<$]"#), &text);
    CLOUD_KEYS.iter().any(|keys| keys.iter().all(|key| text.contains(key)) && keys.iter().all(has_value))
        && !text.contains(AWS_SAMPLE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_is_a_value_in_a_file_that_keeps_logins() {
        let holds = |path: &str, text: &'static str| {
            in_settings_file(&[path.as_bytes()], &Content::memory(text.as_bytes())).unwrap().is_some()
        };
        for (path, secret, harmless) in [
            ("/a/.env", "\u{feff}export DB=\"x\"\r\n", "# DB=x\nDB=\nB=\"\"\n"),
            ("/a/.ENV.production", "A = 1", "A=\r\nB= # later\r\n"),
            ("/prod.env", "API_TOKEN=1", "PORT=1\nAPI_TOKEN=${T}\nTOKEN_TTL=60"),
            ("/prod.env", "DB=postgres://me:pw@h/db", "DB=postgres://h/db"),
            ("/.env-local~", "PW=\"#x\"", "PW=${PW}"),
            ("/a/requirements-dev.txt", "--extra-index-url https://me:pw@h/s", "-i https://me:${PW}@h/s"),
            ("/a/requirements/base.txt", "a @ git+https://abcdefghij0123456789@h/a", "a @ git+ssh://git@h/a"),
            ("/a/pyproject.toml", "url = 'https://me:pw@h'", "db = 'postgres://me:pw@h'\nurl = 'https://me@h'"),
            ("/a/pylock.prod.toml", "url = 'https://h/a.whl?token=x'", "url = 'https://h/a.whl?version=1'"),
            ("/a/Pipfile.lock", r#""url": "https://me:pw@h""#, r#"{"url":"https://h:8443","by":"me@h"}"#),
            ("/a/package-lock.json", r#""https://me:pw@h/a.tgz""#, r#""https://h:4873/@a/b.tgz""#),
            ("/.npmrc.bak", "_auth=x", "color=false"),
            ("/bare.git/config", "url = https://u:p@h/r", "bare = true"),
            ("/.npmrc", "//r/:_authToken=x", "registry=https://r\n//r/:_authToken=${T}"),
            ("/r/.netrc", "machine m\nlogin l password p", "machine m login l"),
            ("/a/.git/config", "url = https://u:p@h/r", "url = git@h:r\nurl = ssh://git@h/r"),
            ("/.aws/credentials", "[d]\naws_secret_access_key = x", "[d]\nregion = x"),
            ("/.docker/config.json", r#"{"auths":{"r":{"auth":"eA=="}}}"#, r#"{"auths":{"r":{}},"credsStore":"x"}"#),
        ] {
            assert!(holds(path, secret) && !holds(path, harmless), "{path}");
        }
        assert!(is_login(format!("[d]\naws_secret_access_key = {}\n", "a/1B".repeat(10)).as_bytes()));
        assert!(!is_login(b"aws_secret_access_key = YOUR_KEY") && !holds("/.env.j2", "A=1"));
        assert!(!holds("/a/node_modules/b/package.json", "https://me:pw@h"));
        assert!(!holds("/.env.example", "A=1") && !holds("/my.npmrc", "_auth=x"));
        SETTINGS_FILES.iter().for_each(|(_, pattern, _)| assert!(!matches(pattern, "plain\n"), "{pattern}"));

        assert!(is_cloud_key(br#" {"type": "service_account", "private_key": "x", "client_email": "a@b"}"#));
        assert!(!is_cloud_key(br#"{"private_key": {"type": "string"}, "client_email": "a@b"}"#));
    }
}
