//! Which package each file belongs to.

use crate::inventory::File;
use crate::record::Role;
use crate::recorded_image::RecordedImage;
use std::collections::{HashMap, HashSet};

pub(crate) enum Owner {
    /// An index into the distribution's packages.
    Package(usize),
    /// An index into the inventory's own packages.
    Language(usize),
    /// An index into the record's sources.
    Source(usize),
}

/// In the order of the inventory's files.
pub(crate) fn of(recorded: &RecordedImage<'_>) -> Vec<Owner> {
    let (files, packages) = (&recorded.inventory.files, &recorded.inventory.distribution.packages);
    // The source that brought each package database into the image.
    let databases: HashSet<&str> = packages.iter().map(|it| &*it.database).collect();
    let sources = files.iter().map(|it| &*it.path).zip(recorded.file_sources.iter().copied());
    let sources: HashMap<&str, usize> = sources.filter(|(path, _)| databases.contains(path)).collect();
    // The packages whose databases list each path.
    let mut claims: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, installed) in packages.iter().enumerate() {
        installed.files.iter().for_each(|path| claims.entry(path).or_default().push(index));
    }
    let indexes: HashMap<_, usize> =
        packages.iter().map(|it| (&*it.package.name, it.package.version.as_deref())).zip(0..).collect();
    let owner = |path: &str, source: usize| {
        let package = recorded.origins.of(path).and_then(|origin| origin.package.as_ref());
        if let Some(index) = package.and_then(|it| indexes.get(&(&*it.name, Some(&*it.version)))) {
            return Owner::Package(*index);
        }
        // The origin names no package, so only the image's own databases can.
        let claims = claims.get(path).map_or(&[][..], Vec::as_slice);
        // A database still lists a file that the user has replaced. So it is believed only if the file came from the same
        // source as the database, or from a download or an archive.
        let came_along = claims.iter().find(|index| sources.get(&*packages[**index].database) == Some(&source));
        let shared = claims.first().filter(|_| recorded.record.sources[source].role == Role::Pinned);
        came_along.or(shared).map_or(Owner::Source(source), |index| Owner::Package(*index))
    };
    // The same holds for a language's metadata. The definition's own `package` wins over it.
    let language = |file: &File, source: usize| {
        let index = file.package? as usize;
        let came_along = recorded.file_sources[recorded.inventory.packages[index].0] == source;
        (came_along && recorded.record.sources[source].package.is_none()).then_some(Owner::Language(index))
    };
    let owners = files.iter().zip(&recorded.file_sources).map(|(file, source)| match owner(&file.path, *source) {
        Owner::Source(source) => language(file, source).unwrap_or(Owner::Source(source)),
        package => package,
    });
    owners.collect()
}
