//! Which package each file belongs to.

use crate::dossier::survey::Installed;
use crate::dossier::{Part, Role};
use std::collections::HashMap;

pub(super) enum Owner {
    /// Its place among the survey's packages.
    Package(usize),
    /// Its place among the record's sources.
    Source(usize),
}

/// In the order of the survey's files.
pub(super) fn of(part: &Part<'_>) -> Vec<Owner> {
    let (files, packages) = (&part.survey.files, &part.survey.distribution.packages);
    let sources: HashMap<&str, usize> =
        files.iter().map(|it| &*it.path).zip(part.file_sources.iter().copied()).collect();
    let mut claims: HashMap<&str, Vec<usize>> = HashMap::new();
    for (place, installed) in packages.iter().enumerate() {
        installed.files.iter().for_each(|path| claims.entry(path).or_default().push(place));
    }
    for (path, (name, version)) in &part.record.unlisted {
        let is_it = |it: &Installed| it.package.name == *name && it.package.version.as_ref() == Some(version);
        claims.entry(path).or_default().extend(packages.iter().position(is_it));
    }
    let owner = |path: &str, source: usize| {
        let claims = claims.get(path).map_or(&[][..], Vec::as_slice);
        // A database that was copied whole still lists a file that another source has replaced.
        let came_along = claims.iter().find(|place| sources.get(&*packages[**place].database) == Some(&source));
        let shared = claims.first().filter(|_| part.record.sources[source].role == Role::Pinned);
        came_along.or(shared).map_or(Owner::Source(source), |place| Owner::Package(*place))
    };
    files.iter().zip(&part.file_sources).map(|(file, source)| owner(&file.path, *source)).collect()
}
