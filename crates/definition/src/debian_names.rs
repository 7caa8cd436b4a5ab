//! The names of packages, suites and repositories. Each is checked, or apt could read it as an option or a pattern.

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

/// `URL`, which is a mirror of Debian, or as in sources.list, `URL SUITE [COMPONENT...]` or `URL FOLDER/`.
#[derive(Clone)]
pub struct DebianRepository {
    /// Without a final slash.
    pub url: String,
    /// For a flat repository, the folder of its lists, which ends in a slash.
    pub suite: Option<Word>,
    pub components: Vec<Word>,
}

impl FromStr for DebianRepository {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut words = text.split_whitespace();
        let url = repository_url(words.next().unwrap_or_default())?;
        let suite = words.next();
        let components: Vec<Word> = words.map(str::parse).collect::<Result<_>>()?;
        let Some(folder) = suite.filter(|suite| suite.ends_with('/')) else {
            return Ok(Self { url, suite: suite.map(str::parse).transpose()?, components });
        };
        ensure!(
            components.is_empty() && folder.chars().all(|c| c.is_ascii_alphanumeric() || "-._/+~".contains(c)),
            "a flat repository has a plain folder and no components",
            hint = "write \"URL ./\""
        );
        Ok(Self { url, suite: Some(Word(folder.to_owned())), components })
    }
}

/// In the spelling that apt prints, and without a final slash.
fn repository_url(text: &str) -> Result<String> {
    let (scheme, rest) = text.trim_end_matches('/').split_once(':').unwrap_or_default();
    let scheme = scheme.to_ascii_lowercase();
    let path = rest.strip_prefix("//").unwrap_or(rest);
    let is_plain = !rest.contains(['?', '#', '"']);
    match scheme.as_str() {
        "http" | "https" if is_plain && rest.starts_with("//") => Ok(format!("{scheme}:{rest}")),
        "file" | "mirror+file" if is_plain && path.starts_with('/') => Ok(format!("{scheme}:{path}")),
        _ => bail!(
            "a repository is an HTTP or HTTPS URL, or an absolute path after `file:` or `mirror+file:`",
            hint = "write \"URL\", \"URL SUITE COMPONENT\" or \"URL ./\""
        ),
    }
}
