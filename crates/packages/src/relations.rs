//! Whether the packages of an image give one of them what it depends on.

use crate::installed::Installed;
use crate::stanza::Stanza;
use crate::version;
use std::collections::HashMap;

/// A dependency that no package fulfils.
pub struct Unmet {
    pub package: String,
    /// As in `libc6 (>= 2.38)`, with its alternatives.
    pub relation: String,
    /// The name and the version of a package that it names, and that is there in a version that does not do.
    pub present: Option<(String, String)>,
}

impl Unmet {
    /// Those of `packages`, in an image that has `all`.
    pub fn of<'a>(packages: impl IntoIterator<Item = &'a Installed>, all: &[&Installed]) -> Vec<Self> {
        let mut offered = HashMap::<String, Vec<Option<String>>>::new();
        for package in all {
            offered.entry(package.name.clone()).or_default().push(Some(package.version.clone()));
            for provided in relations(package, &["Provides"]) {
                let (name, condition) = parse(&provided);
                offered.entry(name.to_owned()).or_default().push(condition.map(|(_, version)| version.to_owned()));
            }
        }
        let is_met = |alternative: &str| {
            let (name, condition) = parse(alternative);
            let does = |version: &Option<String>| {
                condition.is_none_or(|(sign, wanted)| version.as_ref().is_some_and(|it| holds(it, sign, wanted)))
            };
            offered.get(name).is_some_and(|versions| versions.iter().any(does))
        };
        let mut unmet = Vec::new();
        for package in packages {
            for relation in relations(package, &["Pre-Depends", "Depends"]) {
                if !relation.split('|').any(is_met) {
                    let named = relation.split('|').find_map(|one| all.iter().find(|it| it.name == parse(one).0));
                    let present = named.map(|it| (it.name.clone(), it.version.clone()));
                    unmet.push(Self { package: package.name.clone(), relation, present });
                }
            }
        }
        unmet
    }
}

fn relations(package: &Installed, fields: &[&str]) -> Vec<String> {
    let mut all = Vec::new();
    for stanza in Stanza::parse_all(&package.record) {
        let listed = fields.iter().flat_map(|field| stanza.get(field).split(',')).map(str::trim);
        all.extend(listed.filter(|relation| !relation.is_empty()).map(str::to_owned));
    }
    all
}

/// Reads `NAME`, `NAME:any` and `NAME (>= VERSION)`.
fn parse(relation: &str) -> (&str, Option<(&str, &str)>) {
    let (name, condition) = relation.split_once('(').unwrap_or((relation, ""));
    let condition = condition.trim_matches([')', ' ']);
    let start = condition.find(|c| !"<=>".contains(c)).filter(|start| *start > 0);
    let condition = start.map(|start| (&condition[..start], condition[start..].trim()));
    (name.trim().split(':').next().unwrap_or_default(), condition)
}

fn holds(version: &str, sign: &str, wanted: &str) -> bool {
    let order = version::compare(version, wanted);
    match sign {
        "<<" => order.is_lt(),
        "<=" | "<" => order.is_le(),
        ">=" | ">" => order.is_ge(),
        ">>" => order.is_gt(),
        _ => order.is_eq(),
    }
}
