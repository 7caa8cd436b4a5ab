//! What is known about particular packages, from `data/packages.toml`.

use globset::Glob;
use scratchkit_tree::{ImagePath, Tree};
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::collections::BTreeMap;
use std::sync::LazyLock;

pub(crate) static KNOWLEDGE: LazyLock<Knowledge> =
    LazyLock::new(|| toml::from_str(include_str!("../data/packages.toml")).expect("every build of packages reads it"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Knowledge {
    install_only: Vec<InstallOnly>,
    pub(crate) on_demand: Vec<OnDemand>,
    pub(crate) wrapper: Vec<Wrapper>,
    pub(crate) absent: Vec<Absent>,
    pub(crate) after: Vec<After>,
    pub(crate) need: Vec<Need>,
    commands: BTreeMap<String, Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct InstallOnly {
    names: Vec<String>,
    beside: Option<Vec<String>>,
    #[serde(default)]
    needs_the_others: bool,
    #[serde(rename = "reason")]
    _reason: IgnoredAny,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct OnDemand {
    pub(crate) folder: String,
    #[serde(rename = "reason")]
    _reason: IgnoredAny,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Wrapper {
    pub(crate) path: String,
    pub(crate) programs: String,
    #[serde(rename = "reason")]
    _reason: IgnoredAny,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Need {
    pub(crate) file: String,
    pub(crate) needs: String,
    pub(crate) tool: Option<String>,
    #[serde(default)]
    pub(crate) is_essential: bool,
    /// It completes a sentence that starts with the file.
    pub(crate) reason: String,
    pub(crate) cure: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct After {
    pub(crate) package: String,
    pub(crate) script: String,
    #[serde(rename = "reason")]
    _reason: IgnoredAny,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Absent {
    pub(crate) package: String,
    pub(crate) script: String,
    /// It completes a sentence that starts with a package that depends on this one.
    pub(crate) note: String,
}

impl Knowledge {
    /// Those of `resolved` that only serve installation. `named` are all that the definition names.
    pub(crate) fn install_only<'a>(&self, resolved: &[&'a str], named: &[&str]) -> Vec<&'a str> {
        let has = |row: &InstallOnly, name: &str| row.names.iter().any(|known| known == name);
        let is_wanted = |name: &&str| named.contains(name);
        if self
            .install_only
            .iter()
            .any(|row| row.needs_the_others && resolved.iter().any(|it| is_wanted(it) && has(row, it)))
        {
            return Vec::new();
        }
        let is_taken = |pattern: &String| resolved.iter().any(|name| matches(pattern, name));
        let rows = Vec::from_iter(
            self.install_only.iter().filter(|row| row.beside.as_ref().is_none_or(|it| it.iter().any(is_taken))),
        );
        resolved.iter().copied().filter(|name| !is_wanted(name) && rows.iter().any(|row| has(row, name))).collect()
    }

    pub(crate) fn package_with(&self, command: &str) -> Option<&str> {
        self.commands.iter().find(|(_, names)| names.iter().any(|name| name == command)).map(|(package, _)| &**package)
    }
}

pub(crate) fn matches(pattern: &str, name: &str) -> bool {
    match pattern.split(['*', '?', '[', '{']).next().filter(|_| pattern.contains('*')) {
        Some(start) => {
            name.starts_with(start) && Glob::new(pattern).is_ok_and(|it| it.compile_matcher().is_match(name))
        }
        None => pattern == name,
    }
}

/// The real paths that `pattern` leads to, sorted by its names.
pub(crate) fn find_all(tree: &Tree, pattern: &str) -> Vec<ImagePath> {
    pattern.split('/').skip(1).fold(vec![ImagePath::ROOT], |folders, part| {
        let inside = folders.iter().flat_map(|folder| {
            let names = tree.children(folder).filter(|(name, _)| matches(part, &String::from_utf8_lossy(name)));
            names.filter_map(|(name, _)| Some(tree.resolve(folder.join(name).ok()?.relative()).ok()?.path))
        });
        inside.collect()
    })
}
