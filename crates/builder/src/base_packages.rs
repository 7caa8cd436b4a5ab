//! The packages that a lock pins, and that an image takes from its base instead. Only a newer base updates those.

use crate::stages::resolve::Resolved;
use scratchkit_common::{Observer, Result};
use scratchkit_definition::Pinned;
use scratchkit_oci::Platform;
use scratchkit_packages::{Database, compare_versions};
use scratchkit_sources::base;
use scratchkit_tree::Unpacked;
use std::collections::BTreeMap;

#[derive(Clone)]
pub struct BasePackage {
    pub platform: Platform,
    pub name: String,
    /// The base's.
    pub version: String,
}

/// Whether a file is from Debian's repository of security updates.
pub fn is_security_update(file: &Pinned) -> bool {
    file.suite.as_deref().is_some_and(scratchkit_packages::is_security)
}

/// It warns of those that lack a security fix, since no line of a lock shows that.
pub(crate) fn of(resolved: &Resolved<'_>, observer: &dyn Observer) -> Result<Vec<BasePackage>> {
    let mut all = Vec::new();
    for variant in &resolved.variants {
        let in_root = variant.entries.iter().zip(&variant.inputs).filter(|(add, _)| add.placement.to.is_none());
        let pinned = in_root.flat_map(|(_, inputs)| inputs).map(|input| &input.pinned).filter(|it| it.suite.is_some());
        let pinned = BTreeMap::from_iter(pinned.map(|file| (&file.name, file)));
        let Some(key) = variant.keys.base.as_ref().filter(|_| !pinned.is_empty()) else { continue };

        let (platform, unpacked) =
            (variant.platform, crate::cache::folder().map(|it| Unpacked::open(&it)).unwrap_or_default());
        let base = base::download(key, resolved.files, &variant.base, platform, &resolved.remote, &unpacked, observer)?;
        for (_, theirs) in base.files.packages()?.iter().filter(|(database, _)| *database == Database::Dpkg) {
            let Some(file) = pinned.get(&theirs.name) else { continue };
            let (name, version, newest) = (theirs.name.clone(), theirs.version.clone(), file.label());
            if is_security_update(file) && compare_versions(&version, &newest).is_lt() {
                observer.warn(&format!(
                    "the base has {name} {version} ({platform}), and lacks the security fixes of {newest}"
                ));
            }
            all.push(BasePackage { platform, name, version });
        }
    }
    Ok(all)
}
