//! Which package each file belongs to.

use crate::record::Role;
use crate::subject::Subject;
use std::collections::HashMap;

pub(crate) enum Owner {
    /// Its place among the inventory's packages.
    Package(usize),
    /// Its place among the record's sources.
    Source(usize),
}

/// In the order of the inventory's files.
pub(crate) fn of(part: &Subject<'_>) -> Vec<Owner> {
    let (files, packages) = (&part.inventory.files, &part.inventory.distribution.packages);
    let sources: HashMap<&str, usize> =
        files.iter().map(|it| &*it.path).zip(part.file_sources.iter().copied()).collect();
    let mut claims: HashMap<&str, Vec<usize>> = HashMap::new();
    for (place, installed) in packages.iter().enumerate() {
        installed.files.iter().for_each(|path| claims.entry(path).or_default().push(place));
    }
    let places: HashMap<_, usize> =
        packages.iter().map(|it| (&*it.package.name, it.package.version.as_deref())).zip(0..).collect();
    let owner = |path: &str, source: usize| {
        let package = part.origins.of(path).and_then(|origin| origin.package.as_ref());
        if let Some(place) = package.and_then(|it| places.get(&(&*it.name, Some(&*it.version)))) {
            return Owner::Package(*place);
        }
        // The origin names no package, so only the image's own databases can.
        let claims = claims.get(path).map_or(&[][..], Vec::as_slice);
        // A database that was copied whole still lists a file that another source has replaced.
        let came_along = claims.iter().find(|place| sources.get(&*packages[**place].database) == Some(&source));
        let shared = claims.first().filter(|_| part.record.sources[source].role == Role::Pinned);
        came_along.or(shared).map_or(Owner::Source(source), |place| Owner::Package(*place))
    };
    files.iter().zip(&part.file_sources).map(|(file, source)| owner(&file.path, *source)).collect()
}
