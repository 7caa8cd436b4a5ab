//! The packages of Python, npm and Maven, and the runtimes that no distribution installed.

mod archive;
mod assign;
mod findings;
mod java;
mod npm;
mod python;
mod reader;
mod runtime;

pub(super) use assign::assign;
pub(super) use findings::Findings;
pub(crate) use findings::Found;
pub(super) use reader::Reader;

use super::distribution::Distribution;
use scratchkit_common::threads;
use scratchkit_tree::{Content, ImagePath, Kind, Tree};
use std::collections::HashSet;

/// The files that may tell of packages, going by their names.
pub(super) fn metadata_files(tree: &Tree) -> impl Iterator<Item = (ImagePath, Reader, &Content)> {
    tree.iter().filter_map(|(path, entry)| {
        let reader = Reader::of(&path)?;
        match &entry.kind {
            Kind::File(content) => Some((path, reader, content)),
            // A target with such a name is read anyway.
            Kind::Symlink(_) => {
                let target = tree.resolve(path.relative()).ok().filter(|it| Reader::of(&it.path).is_none())?;
                Some((target.path, reader, target.entry.content()?))
            }
            Kind::Folder(_) | Kind::Special => None,
        }
    })
}

/// What `read` finds in each of them. A runtime that the distribution installed is listed as its package already.
pub(super) fn find(
    tree: &Tree,
    distribution: &Distribution,
    read: impl Fn(&Reader, &Content) -> Findings + Sync,
) -> Vec<(ImagePath, Reader, Findings)> {
    let mut files = Vec::from_iter(metadata_files(tree));
    if files.iter().any(|(_, reader, _)| reader.is_for_runtime()) {
        let installed: HashSet<&String> = distribution.packages.iter().flat_map(|it| &it.files).collect();
        files.retain(|(path, reader, _)| !reader.is_for_runtime() || !installed.contains(&path.to_string()));
    }
    let findings = threads::map(&files, 1, |(_, reader, content)| read(reader, content));
    files.into_iter().zip(findings).map(|((path, reader, _), findings)| (path, reader, findings)).collect()
}
