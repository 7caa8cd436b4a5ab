//! The packages of a file system, by the records of dpkg and apk, by what its programs say of themselves, and by the
//! metadata of Python, npm and Maven.

use super::change::Facts;
use scratchkit_attest::{Declared, language_packages, linked_modules};
use scratchkit_common::Result;
use scratchkit_packages::Database;
use scratchkit_tree::Tree;
use std::collections::{BTreeMap, BTreeSet};

/// From `KIND/NAME` to the version. Several versions of one package are separated by commas.
pub(super) fn versions(tree: &Tree) -> Result<Facts> {
    let mut found: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (kind, database) in [("deb", Database::Dpkg), ("apk", Database::Apk)] {
        for package in database.read(tree)? {
            found.entry(format!("{kind}/{}", package.name)).or_default().insert(package.version);
        }
    }
    for (name, version) in [linked_modules(tree)?, language_packages(tree)?].concat() {
        found.entry(name).or_default().insert(version);
    }
    Ok(found.into_iter().map(|(name, versions)| (name, Vec::from_iter(versions).join(", "))).collect())
}

/// The same for those that entries name with `package`.
pub(super) fn declared(declared: Declared) -> Facts {
    let fact = |(name, versions): (String, BTreeSet<String>)| {
        let versions = if versions.is_empty() { "no version".to_owned() } else { Vec::from_iter(versions).join(", ") };
        (format!("declared/{name}"), versions)
    };
    declared.packages.into_iter().map(fact).collect()
}
