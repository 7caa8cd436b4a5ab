//! Image names and tags, by the grammar of the distribution specification.

use oci_spec::image::Digest;
use scratchkit_common::{Context, Error, Result, ensure, error};
use std::fmt;
use std::str::FromStr;

/// The names under which people know Docker Hub.
const DOCKER_HUB: [&str; 4] = ["docker.io", "index.docker.io", "registry-1.docker.io", "registry.hub.docker.com"];

/// An image's name without a tag, completed the way Docker and Kubernetes complete it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repository {
    host: String,
    path: String,
}

impl FromStr for Repository {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (host, path) = match text.split_once('/') {
            Some((host, path)) if host.contains(['.', ':']) || host == "localhost" => (host, path),
            _ => ("docker.io", text),
        };
        split_digest(text)?;
        ensure!(!text.contains("://"), "the name {text:?} is a URL", hint = "leave out the part up to `://`");
        ensure!(!path.contains([':', '@']), "the name {text:?} includes a tag or digest", hint = "tags go in `tags`");
        let library = if Self::is_docker_hub(host) && !path.contains('/') { "library/" } else { "" };
        let path = format!("{library}{path}");
        // The limit is on the completed name, which is what locks and registries get.
        ensure!(
            is_host(host) && path.split('/').all(is_path_part) && host.len() + "/".len() + path.len() <= 255,
            "{text:?} is not an image name",
            hint = "after the registry, use lower-case letters and digits, \
             separated by `/`, `.`, `-` or `_`, and 255 characters at most"
        );
        Ok(Self { host: host.to_owned(), path })
    }
}

impl Repository {
    pub fn is_docker_hub(host: &str) -> bool {
        DOCKER_HUB.iter().any(|name| host.eq_ignore_ascii_case(name))
    }

    /// Whether both are in one registry. A host stays as it was written, because locks know an image by its name.
    pub fn shares_registry_with(&self, other: &Self) -> bool {
        self.host.eq_ignore_ascii_case(&other.host)
            || Self::is_docker_hub(&self.host) && Self::is_docker_hub(&other.host)
    }

    /// The registry, with its port if the name has one.
    pub fn host(&self) -> &str {
        &self.host
    }

    pub fn path(&self) -> &str {
        &self.path
    }
}

/// Any other `@` than a digest's ends a password, so the text is not quoted.
fn split_digest(text: &str) -> Result<(&str, Option<&str>)> {
    let (named, digest) = text.rsplit_once('@').map_or((text, None), |(named, digest)| (named, Some(digest)));
    let is_host =
        |after: &str| after.contains(['/', '.']) || named.contains(':') && !after.to_lowercase().starts_with("sha");
    ensure!(
        !named.contains('@') && !digest.is_some_and(is_host),
        "an image reference cannot hold credentials, and only a digest may follow `@`",
        hint = "give them with `docker login`, or in the environment"
    );
    Ok((named, digest))
}

fn is_host(host: &str) -> bool {
    let (name, port) = host.rsplit_once(':').filter(|(_, port)| !port.contains(']')).unwrap_or((host, "443"));
    let is_label = |label: &str| {
        !label.is_empty()
            && label.trim_matches('-') == label
            && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    };
    let ipv6 = name.strip_prefix('[').and_then(|name| name.strip_suffix(']'));
    port.parse::<u16>().is_ok()
        && !port.starts_with('+')
        && ipv6.map_or_else(|| name.split('.').all(is_label), |address| address.parse::<std::net::Ipv6Addr>().is_ok())
}

fn is_path_part(part: &str) -> bool {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_separator = |run: &str| matches!(run, "." | "_" | "__") || run.chars().all(|c| c == '-');
    part.starts_with(plain) && part.ends_with(plain) && part.split(plain).all(is_separator)
}

impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.host, self.path)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tag(String);

impl FromStr for Tag {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        ensure!(
            text.starts_with(word) && text.chars().all(|c| word(c) || c == '.' || c == '-') && text.len() <= 128,
            "{text:?} is not a tag",
            hint = "use up to 128 letters, digits, `_`, `.` and `-`, and start with neither of the last two"
        );
        Ok(Self(text.to_owned()))
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// `NAME`, `NAME:TAG`, `NAME@DIGEST`, or all three. The digest decides where there is one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    repository: Repository,
    tag: Option<Tag>,
    digest: Option<Digest>,
}

impl Reference {
    pub fn repository(&self) -> &Repository {
        &self.repository
    }

    pub fn tag(&self) -> Option<&Tag> {
        self.tag.as_ref()
    }

    pub fn digest(&self) -> Option<&Digest> {
        self.digest.as_ref()
    }

    pub fn with_digest(&self, digest: Digest) -> Self {
        Self { repository: self.repository.clone(), tag: None, digest: Some(digest) }
    }

    /// What follows `/manifests/` in the registry's URL.
    pub fn selector(&self) -> String {
        let tag = || self.tag.as_ref().map_or_else(|| "latest".to_owned(), Tag::to_string);
        self.digest.as_ref().map_or_else(tag, Digest::to_string)
    }
}

impl FromStr for Reference {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (named, digest) = split_digest(text)?;
        let parse = |digest: &str| {
            let parsed =
                digest.to_ascii_lowercase().parse::<Digest>().ok().filter(|it| it.as_ref().starts_with("sha256:"));
            parsed
                .with_context(|| error!("{digest:?} is not a digest", hint = "it is sha256: and 64 hexadecimal digits"))
        };
        let digest = digest.map(parse).transpose()?;
        let tagged = named.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'));
        let (name, tag) = tagged.map_or((named, None), |(name, tag)| (name, Some(tag)));
        Ok(Self { repository: name.parse()?, tag: tag.map(str::parse).transpose()?, digest })
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.tag, &self.digest) {
            (Some(tag), Some(digest)) => write!(f, "{}:{tag}@{digest}", self.repository),
            (None, Some(digest)) => write!(f, "{}@{digest}", self.repository),
            (_, None) => write!(f, "{}:{}", self.repository, self.selector()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_completed_as_docker_does() {
        for (short, full) in [
            ("app", "docker.io/library/app"),
            ("team/my__app", "docker.io/team/my__app"),
            ("localhost/a--b", "localhost/a--b"),
            ("index.docker.io/app", "index.docker.io/library/app"),
            ("registry-1.docker.io/team/app", "registry-1.docker.io/team/app"),
            ("[::1]:5000/a/b.c", "[::1]:5000/a/b.c"),
        ] {
            assert_eq!(short.parse::<Repository>().unwrap().to_string(), full);
        }
    }

    #[test]
    fn a_reference_has_a_tag_a_digest_or_both_and_never_shows_a_password() {
        let digest = format!("sha256:{}", "a".repeat(64));
        for (short, full) in [
            ("debian".to_owned(), "docker.io/library/debian:latest".to_owned()),
            ("localhost:5000/a:1".to_owned(), "localhost:5000/a:1".to_owned()),
            (format!("r.io/a:1@{digest}"), format!("r.io/a:1@{digest}")),
        ] {
            assert_eq!(short.parse::<Reference>().unwrap().to_string(), full);
        }
        for text in ["me:secret@r.io/a", "me:secret@r.io/a@sha256:00", "https://me:/secret@r.io/a", "me:secret@r"] {
            assert!(!text.parse::<Repository>().unwrap_err().to_string().contains("secret"));
            assert!(!text.parse::<Reference>().unwrap_err().to_string().contains("secret"));
        }
    }

    #[test]
    fn the_longest_name_reads_back_once_it_is_completed() {
        let room = 255 - "docker.io/library/".len();
        let longest: Repository = "a".repeat(room).parse().unwrap();
        assert_eq!(longest.to_string().parse::<Repository>().unwrap(), longest);
        assert!("a".repeat(room + 1).parse::<Repository>().is_err());
    }

    #[test]
    fn what_a_registry_would_refuse_is_refused() {
        for name in ["", "App", "a..b", "a/", "app:1", "https://r.io/a", "r.io:x/a", "r.io:+1/a", "a b", "-a", "a___b"]
        {
            assert!(name.parse::<Repository>().is_err(), "{name}");
        }
        for tag in ["", ".a", "1+build", "a/b", &"a".repeat(129)] {
            assert!(tag.parse::<Tag>().is_err(), "{tag}");
        }
    }
}
