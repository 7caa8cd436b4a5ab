//! The user's configuration file, and the variables that add to it.

mod environment;
mod mirrors;

pub(crate) use environment::Environment;

use crate::host::{self, Host};
use mirrors::Mirrors;
use scratchkit_common::text;
use scratchkit_common::{Context, Error, Result, error};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;
use url::Url;

pub(crate) struct Settings {
    pub(crate) environment: Environment,
    pub(crate) mirrors: Mirrors,
    pub(crate) debian_repositories: Vec<String>,
    pub(crate) ca_certificates: Vec<PathBuf>,
    /// How long a server may be silent.
    pub(crate) timeout: Duration,
    pub(crate) retries: u8,
    pub(crate) plain_http: Vec<Host>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct File {
    mirrors: BTreeMap<String, String>,
    #[serde(alias = "debian_repositories")]
    debian_repositories: Vec<String>,
    ca_certificates: Vec<PathBuf>,
    plain_http: Vec<String>,
    timeout: Option<f64>,
    retries: Option<u8>,
}

impl Settings {
    pub(crate) fn read(environment: Environment) -> Result<Self> {
        let default = environment.in_config_home("scratchkit/config.toml");
        let path = environment.file("SCRATCHKIT_CONFIG", default);
        let mut file = path.as_deref().map(File::read).transpose()?.unwrap_or_default();
        let words = |name| Ok::<_, Error>(environment.text(name)?.unwrap_or_default().split_whitespace());

        let mut mirrors = Mirrors::default();
        for (from, to) in &file.mirrors {
            mirrors.add(from, to).context("bad rule in the configuration's [mirrors]")?;
        }
        for rule in words("SCRATCHKIT_MIRRORS")? {
            let sides = rule.split_once('=').context("it has no `=`").hint("write FROM=TO, with spaces between rules");
            sides.and_then(|(from, to)| mirrors.add(from, to)).context("bad rule in SCRATCHKIT_MIRRORS")?;
        }

        let plain = words("SCRATCHKIT_PLAIN_HTTP")?.chain(file.plain_http.iter().map(String::as_str));
        let plain_http: Result<_> = plain.map(str::parse).collect();
        let repositories: Vec<String> = words("SCRATCHKIT_DEBIAN_REPOSITORIES")?.map(str::to_owned).collect();
        let listed = environment.path("SCRATCHKIT_CA_CERTIFICATES").unwrap_or_default();
        let authorities = std::env::split_paths(&listed).filter(|path| !path.as_os_str().is_empty());
        file.ca_certificates.extend(authorities.chain(environment.path("SSL_CERT_FILE")));
        let seconds = number(&environment, "SCRATCHKIT_TIMEOUT")?.or(file.timeout).unwrap_or(60.0);
        let seconds = Some(seconds).filter(|seconds| (0.001..=86_400.0).contains(seconds));

        Ok(Self {
            mirrors,
            debian_repositories: if repositories.is_empty() { file.debian_repositories } else { repositories },
            ca_certificates: file.ca_certificates,
            timeout: Duration::from_secs_f64(seconds.context("the timeout must be from 0.001 to 86400 seconds")?),
            retries: number(&environment, "SCRATCHKIT_RETRIES")?.or(file.retries).unwrap_or(5),
            plain_http: plain_http.context("bad entry in plain-http or SCRATCHKIT_PLAIN_HTTP")?,
            environment,
        })
    }

    pub(crate) fn lists_as_plain(&self, url: &Url) -> bool {
        self.plain_http.iter().any(|host| host.matches(url))
    }

    /// Whether stored credentials may travel to `url`.
    pub(crate) fn is_private_way(&self, url: &Url) -> bool {
        url.scheme() == "https" || host::is_loopback(url) || self.lists_as_plain(url)
    }
}

impl File {
    fn read(path: &Path) -> Result<Self> {
        let text = text::read(path)?;
        let mut file: Self = toml::from_str(&text).map_err(|error| {
            let start = error.span().map_or(0, |span| span.start);
            let line = 1 + text.bytes().take(start).filter(|byte| *byte == b'\n').count();
            error!("{}:{line}: {}", path.display(), without_values(error.message()))
        })?;
        let folder = path.parent().unwrap_or(Path::new(""));
        file.ca_certificates.iter_mut().for_each(|path| *path = folder.join(&path));
        Ok(file)
    }
}

/// The parser quotes values and keys, and either may be a URL with a password.
fn without_values(message: &str) -> String {
    let message = match (message.find('"'), message.rfind('"')) {
        (Some(first), Some(last)) if first < last => format!("{}...{}", &message[..=first], &message[last..]),
        _ => message.to_owned(),
    };
    // An unknown key stands between backticks, and may have spaces and backticks itself.
    match (message.find('`'), message.rfind(['@', '?'])) {
        (Some(first), Some(last)) if first < last => {
            format!("{}`...`{}", &message[..first], message.rfind(", expected").map_or("", |at| &message[at..]))
        }
        _ => message,
    }
}

fn number<T: FromStr>(environment: &Environment, name: &str) -> Result<Option<T>> {
    let parse = |text: &str| text.trim().parse().map_err(|_| error!("{name} is not a number in its range: {text:?}"));
    environment.text(name)?.map(parse).transpose()
}
