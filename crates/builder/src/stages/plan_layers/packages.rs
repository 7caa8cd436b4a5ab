//! Tells which source package a file travels with, and makes the layers for those.

use super::MAX_LAYERS;
use super::groups::{self, LARGE, Piece};
use super::named::empty_layer;
use scratchkit_common::{Result, error};
use scratchkit_definition::Definition;
use scratchkit_oci::NewLayer;
use scratchkit_sources::Add;
use scratchkit_tree::{Content, Entry, ImagePath, Provider};
use std::collections::{BTreeMap, BTreeSet, HashMap};

const DEFAULT_BUDGET: usize = 32;
const DATABASES: [&str; 3] = ["var/lib/dpkg/", "lib/apk/db/", "usr/lib/apk/db/"];

/// Nearly every image has the C library, but its own choice of that source's other libraries, locales and programs.
const GLIBC: &str = "glibc";
const GLIBC_LIBRARIES: &str = "libc6";
/// How the names of the files start that even `libs = true` takes of that package.
const GLIBC_CORE: [&str; 6] = ["copyright", "ld-", "ld64.", "libc.so.", "libnss_dns.", "libnss_files."];

/// Where a file goes, if not into the layer of its entry.
pub(super) enum Share {
    Part(usize),
    Records,
}

/// The files of one binary package, or those of them that are extras.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Part<'a> {
    source: &'a str,
    binary: &'a str,
    is_extra: bool,
}

pub(super) struct Packages<'a> {
    entries: &'a [Add],
    numbers: HashMap<Part<'a>, usize>,
    /// Each with its bytes, and the entries that it came from.
    parts: Vec<(Part<'a>, u64, BTreeSet<usize>)>,
}

pub(super) fn budget(keys: &Definition) -> Result<usize> {
    match &keys.package_layers {
        Some(stated) if !(1..=MAX_LAYERS).contains(&stated.value) => {
            let hint = "1 puts all packages into one layer";
            Err(error!("`package-layers` must be from 1 to {MAX_LAYERS}", hint = "{hint}").at(stated.span))
        }
        stated => Ok(stated.as_ref().map_or(DEFAULT_BUDGET, |stated| stated.value)),
    }
}

/// An entry that states its `layer` gets exactly that. The libraries of a `cargo` program are not the entry's own files.
fn is_cut(add: &Add) -> bool {
    !add.placement.states_layer() || add.source.is_linked_here()
}

pub(super) fn may_have_packages(add: &Add) -> bool {
    is_cut(add) && (add.source.debian().is_some() || add.source.is_linked_here() || add.key.value == "image")
}

impl<'a> Packages<'a> {
    pub(super) fn new(entries: &'a [Add]) -> Self {
        Self { entries, numbers: HashMap::new(), parts: Vec::new() }
    }

    /// As [`Self::share_of`], and adds the file to the size of its part.
    pub(super) fn count(&mut self, path: &ImagePath, entry: &'a Entry) -> Option<Share> {
        let share = self.share_of(path, entry);
        if let (Some(Share::Part(part)), Provider::Add(add)) = (&share, &entry.origin.provider) {
            let (_, size, entries) = &mut self.parts[*part];
            *size += entry.content().map_or(0, Content::size);
            entries.insert(add.number);
        }
        share
    }

    pub(super) fn share_of(&mut self, path: &ImagePath, entry: &'a Entry) -> Option<Share> {
        let Provider::Add(add) = &entry.origin.provider else { return None };
        let is_record = || DATABASES.iter().any(|folder| path.relative().starts_with(folder.as_bytes()));
        let Some(package) = &entry.origin.package else {
            // Such as folders, which belong to no one package, and the name of the release.
            let is_about_packages = add.source == "deb" || add.source == "image" && is_record();
            return (is_about_packages && is_cut(&self.entries[add.number])).then_some(Share::Records);
        };
        if !is_cut(&self.entries[add.number]) {
            return None;
        }
        // Bytecode follows from its source alone.
        if entry.origin.is_generated && !path.relative().ends_with(b".pyc") || is_record() {
            return Some(Share::Records);
        }
        let is_core = |name: &[u8]| GLIBC_CORE.iter().any(|start| name.starts_with(start.as_bytes()));
        let is_extra =
            package.source == GLIBC && !(package.name == GLIBC_LIBRARIES && path.name().is_some_and(is_core));
        let part = Part { source: &package.source, binary: &package.name, is_extra };
        Some(Share::Part(*self.numbers.entry(part).or_insert_with(|| {
            self.parts.push((part, 0, BTreeSet::new()));
            self.parts.len() - 1
        })))
    }

    /// The layers, lowest first and still empty, and for each part the place of its layer among them.
    pub(super) fn layers<'tree>(&self, budget: usize) -> Result<(Vec<NewLayer<'tree>>, Vec<usize>)> {
        // A small package stays apart from the large ones of its source, or adding it would cost all of them.
        let mut members: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for (number, (part, size, _)) in self.parts.iter().enumerate() {
            members.entry((part.source, part.is_extra, *size >= LARGE)).or_default().push(number);
        }
        let piece = |(&(source, is_extra, is_large), parts): (&(&str, bool, bool), &Vec<usize>)| Piece {
            name: if is_extra { format!("{source} extras") } else { String::from(source) },
            size: is_large.then(|| parts.iter().map(|part| self.parts[*part].1).sum()),
            is_foundation: source == GLIBC && !is_extra,
        };
        let pieces = Vec::from_iter(members.iter().map(piece));
        let members = Vec::from_iter(members.into_values());

        let (mut layers, mut places) = (Vec::new(), vec![0; self.parts.len()]);
        for group in groups::group(&pieces, budget) {
            let parts = group.iter().flat_map(|piece| &members[*piece]);
            parts.clone().for_each(|part| places[*part] = layers.len());
            let entries = BTreeSet::from_iter(parts.flat_map(|part| &self.parts[*part].2));
            let names = BTreeSet::from_iter(group.iter().map(|piece| pieces[*piece].name.as_str()));
            let kind = if group.iter().all(|piece| pieces[*piece].size.is_none()) { "small " } else { "" };
            let name = format!("{kind}packages of {}", Vec::from_iter(names).join(", "));
            layers.push(empty_layer(name, entries.into_iter().map(|number| &self.entries[*number]))?);
        }
        Ok((layers, places))
    }
}
