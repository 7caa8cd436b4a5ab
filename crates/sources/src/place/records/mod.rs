//! The package records that scanners read. They are written last, so that they name only what is in the image.

mod apk;
mod identity;
mod record;

use super::licences::CommonLicences;
use super::placer::Placer;
use crate::source::{Add, SourceTree};
pub(crate) use identity::Release;
use identity::{Choice, Identity};
use record::{Record, put};
use scratchkit_common::{Observer, Result};
use scratchkit_oci::Platform;
use scratchkit_packages::{Database, Installed, Owner, Root, STATUS_FOLDER};
use scratchkit_tree::{Entry, ImagePath, Origin, PackageId, Tree};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct Records {
    packages: BTreeMap<(Database, PackageId), Record>,
    /// By its place in the image, the package that a file came from, and the origin that the file had then.
    owners: HashMap<ImagePath, (Arc<Owner>, Arc<Origin>)>,
    identities: Vec<Identity>,
    without_copyright: BTreeSet<String>,
    common_licences: CommonLicences,
}

impl Records {
    /// Refuses a source whose packages do not belong with those so far. `is_recorded` if any of them gets a record.
    pub(crate) fn admit_release(&mut self, source: &SourceTree, is_recorded: bool, origin: &Arc<Origin>) -> Result<()> {
        let (tree, choice) = match &source.packages {
            Some(packages) if packages.is_release_asked_for => (&packages.release, Choice::Asked),
            Some(packages) => (&packages.release, Choice::Default),
            None if source.machine.is_some() => (&source.tree, Choice::Asked),
            None => (&source.tree, Choice::Found),
        };
        let Some(release) = Release::of(tree)? else { return Ok(()) };
        let identity = Identity { release, choice, is_recorded, origin: origin.clone() };
        self.identities.iter().try_for_each(|earlier| identity.refuse_beside(earlier))?;
        self.identities.push(identity);
        Ok(())
    }

    /// Notes the `chosen` files of `packages`, which have just been placed.
    pub(crate) fn add(
        &mut self,
        packages: &[(Database, Installed)],
        chosen: &BTreeSet<ImagePath>,
        placer: &Placer<'_>,
    ) -> Result<()> {
        for (database, package) in packages {
            let mut files = BTreeMap::new();
            for (path, checksum) in package.files.iter().filter(|(path, _)| chosen.contains(path)) {
                let found = placer.find(&placer.to.join(path.relative())?);
                if let Some((place, entry)) = found.filter(|(_, entry)| !entry.origin.is_base()) {
                    self.owners.extend(package.owner.clone().map(|it| (place.clone(), (it, entry.origin.clone()))));
                    files.insert(place, (checksum.clone(), entry.origin.clone()));
                }
            }
            let new = || Record {
                text: package.record.clone(),

                origin: placer.origin.in_package(package.id()),
                files: BTreeMap::new(),
            };
            if needs_record(package, chosen) {
                self.packages.entry((*database, package.id())).or_insert_with(new).files.extend(files);
            }
        }
        Ok(())
    }

    /// The Debian package that `entry` is from, which the image has at `place`.
    pub(crate) fn owner_of(&self, place: &ImagePath, entry: &Entry) -> Option<&Owner> {
        self.owners
            .get(place)
            .filter(|(_, origin)| *origin == entry.origin && !origin.is_generated)
            .map(|(owner, _)| &**owner)
    }

    /// Whether an earlier entry put a file of this Debian package at `place`.
    pub(crate) fn has(&self, package: &Installed, place: &ImagePath) -> bool {
        let record = self.packages.get(&(Database::Dpkg, package.id()));
        record.is_some_and(|record| record.files.contains_key(place))
    }

    /// Notes the licence texts that the copyright files of this source's packages may refer to.
    pub(crate) fn offer_licences(&mut self, source: &SourceTree, origin: &Arc<Origin>) {
        let release = source.packages.as_ref().map(|packages| &packages.release);
        release.into_iter().chain([&source.tree]).for_each(|tree| self.common_licences.offer(tree, origin));
    }

    /// For an image whose base names its own release.
    pub(crate) fn leave_release_alone(&mut self) {
        self.identities.clear();
    }

    pub(crate) fn lacks_copyright(&mut self, package: &str) {
        self.without_copyright.insert(package.to_owned());
    }

    pub(crate) fn write(
        mut self,
        tree: &mut Tree,
        entries: &[Add],
        platform: Platform,
        observer: &dyn Observer,
    ) -> Result<()> {
        let files = self.packages.values().flat_map(|record| record.files.keys());
        let copyrights = files.filter(|path| path.name() == Some(b"copyright")).cloned().collect();
        self.common_licences.add_to(tree, copyrights, entries)?;
        for ((database, PackageId { name, version, .. }), mut record) in self.packages {
            record.files.retain(|path, (_, origin)| tree.get(path).is_some_and(|it| it.origin == *origin));
            if record.files.is_empty() {
                continue;
            }
            match database {
                Database::Dpkg => write_dpkg(tree, &name, &version, &record)?,
                Database::Apk => apk::append(tree, &record)?,
            }
        }
        identity::write(tree, &self.identities, observer)?;
        self.without_copyright.retain(|name| Root::copyright(tree, name).is_empty());
        if !self.without_copyright.is_empty() {
            let names = Vec::from_iter(self.without_copyright).join(", ");
            observer.note(&format!("no copyright file came along for {names} ({platform})"));
        }
        Ok(())
    }
}

/// A database that is taken as a file speaks for itself.
pub(crate) fn needs_record(package: &Installed, chosen: &BTreeSet<ImagePath>) -> bool {
    package.database.as_ref().is_none_or(|file| !chosen.contains(file))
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
