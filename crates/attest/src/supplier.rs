//! Who a package is from.

use serde::{Deserialize, Serialize};

/// A name with one of these words is no person's.
const GROUPS: [&str; 10] = [
    "team",
    "maintainers",
    "developers",
    "authors",
    "contributors",
    "group",
    "project",
    "force",
    "debian",
    "packagers",
];
/// On these hosts, the first name of a path is that of its owner.
const FORGES: [&str; 5] = ["github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "git.sr.ht"];

#[derive(Clone, Serialize, Deserialize)]
pub struct Supplier {
    pub(crate) name: String,
    pub(crate) email: Option<String>,
    pub(crate) is_organization: bool,
}

impl Supplier {
    /// Either text may be empty, or have the form `NAME <ADDRESS>`. Of a list in that form, the first one counts.
    pub(crate) fn person(name: &str, email: &str) -> Option<Self> {
        let (name, beside_name) = split(name).unwrap_or((name, ""));
        let (beside_email, email) = split(email).unwrap_or(("", email.split(',').next().unwrap_or_default()));
        let email = [email, beside_name].into_iter().map(str::trim).find(|it| is_address(it));
        let name = [name, beside_email, email.unwrap_or_default()].into_iter().find_map(tidy)?;
        Some(Self { name, email: email.map(str::to_owned), is_organization: false })
    }

    pub(crate) fn organization(name: &str) -> Option<Self> {
        Some(Self { name: tidy(name)?, email: None, is_organization: true })
    }

    /// For `NAME` or `NAME <ADDRESS>`, which is known to be an organisation.
    pub fn company(text: &str) -> Option<Self> {
        Self::person(text, "").map(|it| Self { is_organization: true, ..it })
    }

    /// The same where it may be a person or a team.
    pub(crate) fn named(text: &str) -> Option<Self> {
        let is_group = |name: &str| name.split(' ').any(|word| GROUPS.contains(&&*word.to_lowercase()));
        Self::person(text, "").map(|it| Self { is_organization: is_group(&it.name), ..it })
    }

    /// Whoever publishes under `HOST/PATH`, which is a repository or a Go module.
    pub(crate) fn owner_of(place: &str) -> Option<Self> {
        let host = place.split('/').next().filter(|host| host.contains('.'))?;
        let names = place.split('/').take(if FORGES.contains(&host) { 2 } else { 1 });
        Self::organization(&Vec::from_iter(names).join("/"))
    }
}

fn split(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.split_once('<')?;
    Some((name, rest.split_once('>')?.0))
}

fn tidy(name: &str) -> Option<String> {
    let name = Vec::from_iter(name.trim().trim_matches('"').split_whitespace()).join(" ");
    // Old setuptools wrote this for every field that was not set.
    (!name.is_empty() && name != "UNKNOWN").then_some(name)
}

/// CycloneDX's schema refuses anything else, such as `me at example.org`.
fn is_address(text: &str) -> bool {
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "+-_".contains(c));
    text.split_once('@').is_some_and(|(user, host)| user.split('.').chain(host.split('.')).all(is_word))
}
