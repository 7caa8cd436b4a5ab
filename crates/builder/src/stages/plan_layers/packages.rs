//! Tells which source package a file travels with, and makes the layers for those.

use super::groups::{self, LARGE, Piece};
use super::named::empty_layer;
use super::{MAX_LAYERS, glibc};
use scratchkit_common::{Result, error};
use scratchkit_definition::Definition;
use scratchkit_oci::NewLayer;
use scratchkit_sources::Add;
use scratchkit_tree::{Content, Entry, ImagePath, Provider, Tree};
use std::collections::{BTreeMap, BTreeSet, HashMap};

const DEFAULT_BUDGET: usize = 32;
const DATABASES: [&str; 3] = ["var/lib/dpkg/", "lib/apk/db/", "usr/lib/apk/db/"];

/// Where a file goes, if not into the layer of its entry.
pub(super) enum Share {
    Part(usize),
    Records,
}

/// The files of one binary package that count as one source.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Part<'a> {
    source: &'a str,
    binary: &'a str,
}

pub(super) struct Packages<'a> {
    entries: &'a [Add],
    /// For each entry, whether its packages leave its layer.
    is_cut: Vec<bool>,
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

fn has_much_of_packages(tree: &Tree, number: usize) -> bool {
    let is_of_entry = |entry: &Entry| matches!(&entry.origin.provider, Provider::Add(add) if add.number == number);
    let owned = tree.iter().filter(|(_, entry)| entry.origin.package.is_some() && is_of_entry(entry));
    owned.filter_map(|(_, entry)| entry.content()).map(Content::size).sum::<u64>() >= LARGE
}

impl<'a> Packages<'a> {
    pub(super) fn new(entries: &'a [Add], tree: &Tree) -> Self {
        // A few small files out of another image are not worth layers of their own.
        let is_worth_it = |number: usize, add: &Add| add.key.value != "image" || has_much_of_packages(tree, number);
        let is_cut = entries.iter().enumerate().map(|(number, add)| is_cut(add) && is_worth_it(number, add)).collect();
        Self { entries, is_cut, numbers: HashMap::new(), parts: Vec::new() }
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
            return (is_about_packages && self.is_cut[add.number]).then_some(Share::Records);
        };
        if !self.is_cut[add.number] {
            return None;
        }
        // Bytecode follows from its source alone.
        if entry.origin.is_generated && !path.relative().ends_with(b".pyc") || is_record() {
            return Some(Share::Records);
        }
        let source = if package.source == glibc::CORE { glibc::part_of(&package.name, path) } else { &package.source };
        let part = Part { source, binary: &package.name };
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
            members.entry((part.source, *size >= LARGE)).or_default().push(number);
        }
        let piece = |(&(source, is_large), parts): (&(&str, bool), &Vec<usize>)| Piece {
            name: source.to_owned(),
            size: is_large.then(|| parts.iter().map(|part| self.parts[*part].1).sum()),
            is_foundation: source == glibc::CORE && is_large,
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
            let mut layer = empty_layer(name, entries.into_iter().map(|number| &self.entries[*number]))?;
            // Sharing it with every other image saves more than a higher level would.
            layer.compression.take_if(|_| group.iter().all(|piece| pieces[*piece].is_foundation));
            layers.push(layer);
        }
        Ok((layers, places))
    }
}
