//! What users write. apt reads options, patterns and regular expressions in the same places, so all is checked first.

use scratchkit_common::{Error, Result, bail, ensure};
use std::fmt;
use std::str::FromStr;

fn is_made_of(text: &str, punctuation: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct PackageName(pub String);

impl FromStr for PackageName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        ensure!(
            is_made_of(text, "+-._"),
            "{text:?} is not a package's name",
            hint = "give each package its own string, such as \"libpq5\""
        );
        Ok(Self(text.to_ascii_lowercase()))
    }
}

impl PackageName {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// `NAME` or `NAME=VERSION`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Requirement {
    pub name: PackageName,
    pub version: Option<String>,
}

impl FromStr for Requirement {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, version) = text.split_once('=').map_or((text, None), |(name, version)| (name, Some(version.trim())));
        ensure!(
            !name.contains(['<', '>']) && version.is_none_or(|version| is_made_of(version, ".+-~:")),
            "{text:?} names no exact version",
            hint = "write NAME or NAME=VERSION"
        );
        Ok(Self { name: name.trim().parse()?, version: version.map(str::to_owned) })
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name.0)?;
        self.version.as_ref().map_or(Ok(()), |version| write!(f, "={version}"))
    }
}

/// The name of a suite or a component.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Word(pub String);

impl FromStr for Word {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        ensure!(
            is_made_of(text, "-._/") && !text.ends_with('/'),
            "{text:?} is not the name of a suite or a component",
            hint = "they look like \"trixie\" and \"main\""
        );
        Ok(Self(text.to_owned()))
    }
}

impl Word {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// `URL`, which is a mirror of Debian, or `URL SUITE [COMPONENT...]`, as in sources.list.
#[derive(Clone)]
pub struct DebianRepository {
    /// Without a final slash.
    pub url: String,
    pub suite: Option<Word>,
    pub components: Vec<Word>,
}

impl FromStr for DebianRepository {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut words = text.split_whitespace();
        let url = words.next().and_then(|url| url.split_once("://"));
        let url = match url.map(|(scheme, rest)| (scheme.to_ascii_lowercase(), rest.trim_end_matches('/'))) {
            Some((scheme, rest)) if matches!(scheme.as_str(), "http" | "https") && !rest.contains(['?', '#', '"']) => {
                format!("{scheme}://{rest}")
            }
            _ => bail!("a repository is an HTTP or HTTPS URL", hint = "write \"URL\", or \"URL SUITE COMPONENT\""),
        };
        let suite = words.next().map(str::parse).transpose()?;
        Ok(Self { url, suite, components: words.map(str::parse).collect::<Result<_>>()? })
    }
}
