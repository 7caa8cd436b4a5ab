//! An entry's whole source, from which more can be taken after the entry has been placed.

use super::Added;
use super::binaries::Binary;
use super::wildcards::Names;
use crate::filter::{Filter, Verdict};
use crate::place::{KeptSource, Populator, licences};
use crate::shared::SharedWork;
use crate::source::{Add, Download};
use scratchkit_common::Result;
use scratchkit_definition::Pinned;
use scratchkit_packages::Root;
use scratchkit_tree::{Content, Entry, ImagePath, Kind, OnConflict, Origin, Patterns, Tree};
use std::collections::BTreeSet;
use std::sync::Arc;

pub(super) struct Stock<'a> {
    pub(super) number: usize,
    pub(super) add: &'a Add,
    kept: KeptSource,
    /// This entry's, and those of the other entries that have the same source.
    refusals: Vec<Refusal<'a>>,
    support: &'a [Download],
    unpinned: &'a [String],
    pub(super) used_support: Vec<Pinned>,
    /// The libraries that were searched for by name.
    pub(super) loaded_by_name: Vec<String>,
}

/// What an entry has said that it does not want.
struct Refusal<'a> {
    exclude: Filter<'a>,
    /// The patterns of `include` that start with `!`.
    negated: Patterns,
}

/// A type of its own keeps these from pushing an entry's packages out of the shared work.
struct Unpacked(Root);

impl<'a> Stock<'a> {
    pub(super) fn all(image: &mut Populator<'_>, entries: &[Added<'a>]) -> Result<Vec<Self>> {
        let sources = image.take_sources();
        let is_debian = |kept: &KeptSource| entries[kept.number].add.source.debian().is_some();
        let refusals_for = |kept: &KeptSource| {
            let is_same = |other: &&KeptSource| {
                other.number == kept.number
                    || is_debian(kept) && is_debian(other)
                    || kept.source.identity.is_some() && kept.source.identity == other.source.identity
            };
            sources.iter().filter(is_same).map(|it| Refusal::of(entries[it.number].add, &it.source.tree)).collect()
        };
        let refusals: Vec<Vec<Refusal<'a>>> = sources.iter().map(refusals_for).collect::<Result<_>>()?;
        let stock = |(kept, refusals): (KeptSource, _)| {
            let Added { add, support, unpinned } = entries[kept.number];
            let (used_support, loaded_by_name) = Default::default();
            Self { number: kept.number, add, kept, refusals, support, unpinned, used_support, loaded_by_name }
        };
        Ok(sources.into_iter().zip(refusals).map(stock).collect())
    }

    /// The one that `binary` came from.
    pub(super) fn of<'s>(stocks: &'s mut [Self], binary: &Binary) -> Option<&'s mut Self> {
        stocks.iter_mut().find(|stock| stock.number == binary.entry)
    }

    pub(super) fn tree(&self) -> &Tree {
        &self.kept.source.tree
    }

    /// Call it before looking for `pattern` in the tree.
    pub(super) fn reveal(&mut self, pattern: &str) -> Result<()> {
        self.kept.reveal(pattern)
    }

    pub(super) fn is_unpinned(&self, package: &str) -> bool {
        self.unpinned.iter().any(|name| name == package)
    }

    pub(super) fn support_version(&self, package: &str) -> Option<&str> {
        self.support.iter().find(|it| it.input.pinned.name == package)?.input.pinned.version.as_deref()
    }

    /// Makes the files of a support package part of the source, if the entry has one of this name.
    pub(super) fn open_support(&mut self, package: &str, shared: &SharedWork) -> Result<()> {
        let Some(file @ Download { input, .. }) = self.support.iter().find(|it| it.input.pinned.name == package) else {
            return Ok(());
        };
        if self.used_support.contains(&input.pinned) {
            return Ok(());
        }
        let unpacked = shared.once(SharedWork::UNPACKED, input.pinned.digest.to_string(), || {
            file.unpack_package(shared).map(Unpacked)
        })?;
        self.used_support.push(input.pinned.clone());
        self.kept.join(&unpacked.0)
    }

    /// Gives the source a file at `path`, in place of a symlink that leads to these bytes or of nothing.
    pub(super) fn set_file(&mut self, path: &ImagePath, content: Content) -> Result<()> {
        let file = Entry::file(content, 0o644, &self.kept.origin);
        self.kept.source.tree.insert(path, file, OnConflict::Unpack).map(drop)
    }

    pub(super) fn refuses(&mut self, path: &ImagePath) -> bool {
        let is_folder = self.tree().get(path).is_some_and(Entry::is_folder);
        self.refusals.iter_mut().any(|Refusal { exclude, negated }| {
            exclude.judge(path.relative(), is_folder) == Verdict::Drop || negated.cover(path.relative(), is_folder)
        })
    }

    /// The real paths of all at and below `waiting`, with the symlinks on the way, and with what links in there lead to.
    pub(super) fn choose(&mut self, mut waiting: Vec<ImagePath>, but: &Names) -> BTreeSet<ImagePath> {
        let mut chosen = BTreeSet::new();
        while let Some(spelling) = waiting.pop() {
            let Ok(found) = self.tree().resolve(spelling.relative()) else { continue };
            let (is_special, way) = (matches!(found.entry.kind, Kind::Special), found.links);
            let end = found.path;
            if is_special
                || end.is_root()
                || but.has(spelling.to_string())
                || way.iter().chain([&end]).any(|path| self.refuses(path))
            {
                continue;
            }
            chosen.extend(way);
            if chosen.insert(end.clone()) {
                waiting.extend(self.tree().children(&end).filter_map(|(name, _)| end.join(name).ok()));
            }
        }
        chosen
    }

    /// Adds the libraries called `names`, and those that they and the chosen files need when `opener` loads them.
    pub(super) fn choose_libraries(
        &mut self,
        image: &Populator<'_>,
        chosen: &mut BTreeSet<ImagePath>,
        opener: &ImagePath,
        names: &[String],
    ) -> Result<()> {
        // A script among them is a module that happens to be executable, and must not bring a shell.
        let mut binaries = Vec::new();
        for (path, entry) in chosen.iter().filter_map(|path| Some((path, self.tree().get(path)?))) {
            if let Some(content) = entry.content().filter(|_| Binary::may_be(path, entry))
                && Binary::is(content)?
            {
                binaries.push(path.clone());
            }
        }
        if binaries.is_empty() && names.is_empty() {
            return Ok(());
        }
        binaries.push(opener.clone());
        let closure = self.kept.closure(image, &binaries, names)?;

        // A plug-in whose library neither the source nor the image has could not be loaded in either.
        let is_had = |name: &str| {
            let mut paths = self.tree().iter().chain(image.tree().iter());
            paths.any(|(path, _)| path.name() == Some(name.as_bytes()))
        };
        let lacking = closure.missing.iter().filter_map(|it| Some((it.needed_by.as_ref()?, &it.name)));
        let unusable = lacking.filter(|(path, name)| chosen.contains(path) && !is_had(name)).map(|(path, _)| path);
        let unusable = BTreeSet::from_iter(unusable);
        if !unusable.is_empty() {
            chosen.retain(|path| !self.tree().resolve(path.relative()).is_ok_and(|it| unusable.contains(&it.path)));
            return self.choose_libraries(image, chosen, opener, names);
        }
        self.loaded_by_name
            .extend(names.iter().filter(|name| closure.missing.iter().all(|it| it.name != **name)).cloned());
        chosen.extend(closure.paths.into_iter().filter(|path| !self.refuses(path)));
        Ok(())
    }

    /// Adds those that the image lacks, with their packages' licences, and returns their size.
    pub(super) fn place(&mut self, image: &mut Populator<'_>, mut chosen: BTreeSet<ImagePath>) -> Result<u64> {
        chosen.retain(|path| !image.has(path));
        if chosen.is_empty() {
            return Ok(0);
        }
        let packages = self.kept.packages_of(&chosen)?;
        for (_, package) in &packages {
            let copyright = licences::copyright(self.tree(), &package.name, image.entries())?;
            chosen.extend(copyright.into_iter().filter(|path| !image.has(path)));
        }
        let bytes = chosen.iter().filter_map(|path| self.tree().get(path)?.content()).map(Content::size).sum();
        image.add_more(self.add, &self.kept, &packages, chosen).map(|()| bytes)
    }

    /// Adds something of the builder's own making in the entry's name, if the image has nothing in its place.
    pub(super) fn make(
        &mut self,
        image: &mut Populator<'_>,
        path: &ImagePath,
        entry: impl FnOnce(&Arc<Origin>) -> Entry,
    ) -> Result<()> {
        if image.has(path) || self.refuses(path) {
            return Ok(());
        }
        image.tree_mut().insert(path, entry(&self.kept.origin), OnConflict::Fail).map(drop)
    }
}

impl<'a> Refusal<'a> {
    fn of(add: &'a Add, source: &Tree) -> Result<Self> {
        let included = add.selection.include.iter().flat_map(|list| list.iter());
        Ok(Self {
            exclude: Filter::new(&add.selection, source, &[])?,
            negated: Patterns::new(included.filter_map(|pattern| pattern.strip_prefix('!')))?,
        })
    }
}
