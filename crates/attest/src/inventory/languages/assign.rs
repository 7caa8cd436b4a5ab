//! Gives each file the package that its metadata names.

use super::findings::{Findings, Found};
use super::python;
use super::reader::Reader;
use crate::inventory::File;
use scratchkit_tree::ImagePath;
use std::collections::HashMap;

const MAX_PROBLEMS: usize = 3;

/// The packages that claim each path, as indexes.
#[derive(Default)]
struct Claims {
    files: HashMap<String, usize>,
    folders: HashMap<String, usize>,
}

/// Returns all packages, each with the index of the file that tells of it.
pub(crate) fn assign(mut all: Vec<(ImagePath, Reader, Findings)>, files: &mut [File]) -> Vec<(usize, Found)> {
    if all.is_empty() {
        return Vec::new();
    }
    // The last claim stays, and a vendored package lies deeper than the one that also lists its files.
    all.sort_by_cached_key(|(path, ..)| path.names().count());
    let mut indexes: HashMap<String, usize> = all.iter().map(|(path, ..)| (path.to_string(), 0)).collect();
    for (index, file) in files.iter().enumerate() {
        indexes.get_mut(&file.path).into_iter().for_each(|place| *place = index);
    }
    let (mut packages, mut claims) = (Vec::new(), Claims::default());
    for (path, reader, findings) in &mut all {
        let (file, first) = (indexes[&path.to_string()], packages.len());
        files[file].damage = summary(&findings.problems);
        for found in findings.packages.drain(..) {
            if found.member.is_empty() {
                claims.files.insert(path.to_string(), packages.len());
                claims.folders.extend(own_folder(path, reader).map(|folder| (folder.to_string(), packages.len())));
            }
            packages.push((file, Found { outer: found.outer.map(|outer| first + outer), ..found }));
        }
    }
    for (path, reader, findings) in all.iter().filter(|(.., it)| !it.listed.is_empty() || it.license.is_some()) {
        let mut holders = [path.parent(), path.parent().parent()].into_iter();
        let Some(package) = holders.find_map(|it| claims.folders.get(&it.to_string()).copied()) else { continue };
        if let Some(license) = findings.license {
            python::settle_license(&mut packages[package].1.package, license);
        }
        // A wheel's paths start beside its `.dist-info`, and an egg's inside its `.egg-info`.
        let base = if *reader == Reader::Record { path.parent() } else { path.clone() };
        claims.files.extend(findings.listed.iter().map(|it| (base.link_target(it.as_bytes()).to_string(), package)));
    }
    for file in files {
        file.package = claims.of(&file.path).and_then(|index| index.try_into().ok());
    }
    packages
}

impl Claims {
    fn of(&self, path: &str) -> Option<usize> {
        let listed = self.files.get(path).or_else(|| self.files.get(&python::source_of_bytecode(path)?));
        let folders = path.rmatch_indices('/').map(|(end, _)| &path[..end]);
        // What a package has in its own `node_modules` is not part of it.
        let mut folders = folders.take_while(|folder| !folder.ends_with("/node_modules"));
        listed.or_else(|| folders.find_map(|folder| self.folders.get(folder))).copied()
    }
}

/// The folder that belongs as a whole to the package of this metadata.
fn own_folder(path: &ImagePath, reader: &Reader) -> Option<ImagePath> {
    let names = Vec::from_iter(path.names().rev().skip(1).take(3).map(String::from_utf8_lossy));
    match (reader, &Vec::from_iter(names.iter().map(AsRef::<str>::as_ref))[..]) {
        (Reader::Python(_), ["EGG-INFO", egg, ..]) if egg.ends_with(".egg") => Some(path.parent().parent()),
        (Reader::Python(_), [folder, ..]) if python::is_metadata_folder(folder) => Some(path.parent()),
        (Reader::Npm, [_, "node_modules", ..]) => Some(path.parent()),
        (Reader::Npm, [_, scope, "node_modules"]) if scope.starts_with('@') => Some(path.parent()),
        _ => None,
    }
}

fn summary(problems: &[String]) -> Option<Box<str>> {
    let (shown, rest) = problems.split_at(problems.len().min(MAX_PROBLEMS));
    let more = if rest.is_empty() { String::new() } else { format!("; and {} more", rest.len()) };
    (!shown.is_empty()).then(|| format!("Its packages may not all be listed: {}{more}", shown.join("; ")).into())
}
