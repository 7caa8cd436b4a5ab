//! The files from which scanners learn whose packages these are, and of which release.

use super::record::put;
use scratchkit_common::{Observer, Result};
use scratchkit_packages::Installed;
use scratchkit_tree::{Entry, OnConflict, Origin, Tree};
use std::sync::Arc;

const OS_RELEASE: &str = "/usr/lib/os-release";
const OS_RELEASE_LINK: &str = "/etc/os-release";
/// syft reads os-release, and trivy these.
const OTHERS: [&str; 3] = ["/etc/debian_version", "/etc/lsb-release", "/etc/alpine-release"];

pub(crate) struct Identity {
    /// As `debian 13`.
    name: String,
    files: Vec<(&'static str, String)>,
    origin: Arc<Origin>,
}

impl Identity {
    pub(crate) fn of(tree: &Tree, origin: &Arc<Origin>) -> Result<Option<Self>> {
        let release =
            Installed::text(tree, if tree.resolve(OS_RELEASE_LINK).is_ok() { OS_RELEASE_LINK } else { OS_RELEASE })?;
        let field =
            |key| release.lines().find_map(|line| line.strip_prefix(key)).map(|it| it.trim_matches(['"', '\'']));
        let name = ["ID=", "VERSION_ID="].into_iter().filter_map(field).collect::<Vec<_>>().join(" ");
        let mut files = vec![(OS_RELEASE, release)];
        for path in OTHERS {
            files.push((path, Installed::text(tree, path)?));
        }
        files.retain(|(_, text)| !text.is_empty());
        Ok((!files.is_empty()).then(|| Self { name, files, origin: origin.clone() }))
    }
}

/// An image can name one release: the first. What the definition itself put at these paths stays.
pub(crate) fn write(tree: &mut Tree, identities: &[Identity], observer: &dyn Observer) -> Result<()> {
    let Some(Identity { name, files, origin }) = identities.first() else { return Ok(()) };
    for (path, text) in files {
        if tree.resolve(path).ok().is_none_or(|found| found.entry.origin.is_stand_in()) {
            put(tree, path, text.clone().into_bytes(), origin)?;
        }
    }
    if tree.resolve(OS_RELEASE_LINK).is_err() && tree.resolve(OS_RELEASE).is_ok() {
        tree.insert(&OS_RELEASE_LINK.parse()?, Entry::symlink(format!("..{OS_RELEASE}"), origin), OnConflict::Replace)?;
    }
    let shown = Identity::of(tree, origin)?.map_or_else(|| name.clone(), |shown| shown.name);
    if let Some(other) = identities.iter().find(|other| other.name != shown) {
        observer
            .note(&format!("the image calls itself {shown}, so scanners will misjudge the packages of {}", other.name));
    }
    Ok(())
}
