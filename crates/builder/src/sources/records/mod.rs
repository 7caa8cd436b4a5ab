//! The package records that scanners read. They are written last, so that they name only what is in the image.

mod apk;
mod identity;

use super::placement::Placement;
use crate::project::Observer;
use identity::Identity;
use scratchkit_common::Result;
use scratchkit_debian::{Installed, STATUS_FOLDER};
use scratchkit_oci::Platform;
use scratchkit_tree::{Content, Entry, ImagePath, OnConflict, Origin, Tree};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// By path, the name and version of the package of each file that has no checksum, and so is in no list of dpkg's.
pub(crate) type Unlisted = BTreeMap<String, (String, String)>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Database {
    Dpkg,
    Apk,
}

impl Database {
    pub(crate) fn read(self, tree: &Tree) -> Result<Vec<Installed>> {
        match self {
            Self::Dpkg => Installed::all_in(tree),
            Self::Apk => apk::read(tree),
        }
    }
}

#[derive(Default)]
pub(crate) struct Records {
    /// By database, name and version.
    packages: BTreeMap<(Database, String, String), Record>,
    identities: Vec<Identity>,
    without_copyright: BTreeSet<String>,
}

struct Record {
    text: String,
    skipped_scripts: bool,
    /// The first entry that took the package.
    origin: Arc<Origin>,
    /// By their place in the image: the checksum, and the origin that shows that nothing has replaced the file.
    files: BTreeMap<ImagePath, (Option<String>, Arc<Origin>)>,
}

impl Records {
    /// Notes the `chosen` files of `packages`, which have just been placed. `release` has the distribution's identity.
    pub(super) fn add(
        &mut self,
        database: Database,
        packages: Vec<Installed>,
        chosen: &BTreeSet<ImagePath>,
        release: &Tree,
        placement: &Placement<'_>,
    ) -> Result<()> {
        if !packages.is_empty() {
            self.identities.extend(Identity::of(release, &placement.origin)?);
        }
        let to = placement.to()?;
        for Installed { name, version, record: text, files, skipped_scripts, .. } in packages {
            let new = || Record { text, skipped_scripts, origin: placement.origin.clone(), files: BTreeMap::new() };
            let record = self.packages.entry((database, name, version)).or_insert_with(new);
            for (path, checksum) in files.into_iter().filter(|(path, _)| chosen.contains(path)) {
                if let Some((place, entry)) = placement.find(&to.join(path.relative())?) {
                    record.files.insert(place, (checksum, entry.origin.clone()));
                }
            }
        }
        Ok(())
    }

    /// Whether an earlier entry put a file of this Debian package at `place`.
    pub(super) fn has(&self, package: &Installed, place: &ImagePath) -> bool {
        let record = self.packages.get(&(Database::Dpkg, package.name.clone(), package.version.clone()));
        record.is_some_and(|record| record.files.contains_key(place))
    }

    pub(super) fn lacks_copyright(&mut self, package: &str) {
        self.without_copyright.insert(package.to_owned());
    }

    pub(super) fn write(mut self, tree: &mut Tree, platform: Platform, observer: &dyn Observer) -> Result<Unlisted> {
        let (mut with_scripts, mut unlisted) = (BTreeSet::new(), Unlisted::new());
        for ((database, name, version), mut record) in self.packages {
            record.files.retain(|path, (_, origin)| tree.get(path).is_some_and(|it| Arc::ptr_eq(&it.origin, origin)));
            if record.files.is_empty() {
                continue;
            }
            match database {
                Database::Dpkg => write_dpkg(tree, &name, &version, &record)?,
                Database::Apk => apk::append(tree, &record)?,
            }
            for (path, (checksum, _)) in &record.files {
                if checksum.is_none() && tree.get(path).and_then(Entry::content).is_some() {
                    unlisted.insert(path.to_string(), (name.clone(), version.clone()));
                }
            }
            with_scripts.extend(record.skipped_scripts.then_some(name));
        }
        identity::write(tree, &self.identities, observer)?;
        self.without_copyright.retain(|name| scratchkit_debian::Root::copyright(tree, name).is_empty());
        for (what, names) in [
            ("maintainer scripts were not run", with_scripts),
            ("no copyright file came along", self.without_copyright),
        ] {
            if !names.is_empty() {
                observer.note(&format!("{what} for {} ({platform})", Vec::from_iter(names).join(", ")));
            }
        }
        Ok(unlisted)
    }
}

fn write_dpkg(tree: &mut Tree, name: &str, version: &str, record: &Record) -> Result<()> {
    let mut path = format!("{STATUS_FOLDER}/{name}");
    // Two sources may each bring their own version of a package, and scanners must see both.
    if tree.resolve(&path).is_ok() {
        path += &format!("_{}", version.replace(|c: char| !c.is_ascii_alphanumeric(), "_"));
    }
    let mut md5sums = Vec::new();
    for (file, checksum) in record.files.iter().filter_map(|(file, (checksum, _))| Some((file, checksum.as_ref()?))) {
        md5sums.extend([checksum.as_bytes(), b"  ", file.relative(), b"\n"].concat());
    }
    put(tree, &format!("{path}.md5sums"), md5sums, &record.origin)?;
    put(tree, &path, record.text.clone().into_bytes(), &record.origin)
}

fn put(tree: &mut Tree, path: &str, bytes: Vec<u8>, origin: &Arc<Origin>) -> Result<()> {
    tree.insert(&path.parse()?, Entry::file(Content::memory(bytes), 0o644, origin), OnConflict::Replace).map(drop)
}
