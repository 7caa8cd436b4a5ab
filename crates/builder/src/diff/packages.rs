//! The packages of a file system, by the records of dpkg and apk, by what its programs say of themselves, and by the
//! metadata of Python, npm and Maven.

use super::change::Facts;
use scratchkit_attest::{Notes, language_packages, linked_modules};
use scratchkit_common::Result;
use scratchkit_oci::Image;
use scratchkit_packages::Database;
use scratchkit_tree::Tree;
use std::collections::{BTreeMap, BTreeSet};

/// From `KIND/NAME` to the version. Several versions of one package are separated by commas.
pub(super) fn versions(tree: &Tree) -> Result<Facts> {
    let mut all = [linked_modules(tree)?, language_packages(tree)?].concat();
    for (kind, database) in [("deb", Database::Dpkg), ("apk", Database::Apk)] {
        all.extend(database.read(tree)?.into_iter().map(|it| (format!("{kind}/{}", it.name), it.version)));
    }
    Ok(joined(all.into_iter()))
}

/// The same for those that entries name with `package`.
pub(super) fn declared(image: &Image) -> Facts {
    let all = Notes::all_packages(&image.config.history).into_iter().map(|it| it.package);
    joined(all.map(|it| (format!("declared/{}", it.name), it.version.unwrap_or_else(|| "no version".to_owned()))))
}

fn joined(versions: impl Iterator<Item = (String, String)>) -> Facts {
    let mut found: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (name, version) in versions {
        found.entry(name).or_default().insert(version);
    }
    found.into_iter().map(|(name, versions)| (name, Vec::from_iter(versions).join(", "))).collect()
}
