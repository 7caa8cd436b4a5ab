//! Taking more files from an entry's source, once all entries have been placed.

use super::Populator;
use super::placer::Placer;
use super::tree::recorded_in;
use crate::source::{Add, SourceTree, Workplace};
use scratchkit_analysis::closure::{self, Closure};
use scratchkit_common::Result;
use scratchkit_definition::Placement;
use scratchkit_packages::{Database, Installed, Root};
use scratchkit_tree::{Claim, Entry, ImagePath, Kind, Meta, OnConflict, Origin, Tree};
use std::collections::BTreeSet;
use std::sync::Arc;

/// The source of an entry that went to the image's root.
pub(crate) struct KeptSource {
    pub(crate) number: usize,
    pub(crate) origin: Arc<Origin>,
    pub(crate) source: Box<SourceTree>,
    /// Its packages, once they have been asked for.
    packages: Option<Vec<(Database, Installed)>>,
}

impl KeptSource {
    pub(super) fn new(number: usize, origin: Arc<Origin>, source: Box<SourceTree>) -> Self {
        Self { number, origin, source, packages: None }
    }

    fn packages(&mut self) -> Result<&mut Vec<(Database, Installed)>> {
        let packages = match (self.packages.take(), &self.source.packages) {
            (Some(known), _) => known,
            (None, Some(fresh)) => fresh.installed.iter().map(|it| (Database::Dpkg, it.clone())).collect(),
            (None, None) => recorded_in(&self.source.tree)?,
        };
        Ok(self.packages.insert(packages))
    }

    /// Those that own any of `paths`.
    pub(crate) fn packages_of(&mut self, paths: &BTreeSet<ImagePath>) -> Result<Vec<(Database, Installed)>> {
        if let SourceTree { machine: Some(machine), tree, .. } = &mut *self.source {
            machine.reveal_packages(tree, paths)?;
            self.packages = None;
        }
        let owners = self.packages()?.iter().filter(|(_, it)| paths.iter().any(|path| it.files.contains_key(path)));
        Ok(owners.cloned().collect())
    }

    /// Makes sure that the tree has what the source has at and below the paths that match `pattern`.
    pub(crate) fn reveal(&mut self, pattern: &str) -> Result<()> {
        let SourceTree { machine, tree, .. } = &mut *self.source;
        machine.as_mut().map_or(Ok(()), |machine| machine.reveal(tree, pattern))
    }

    /// What `binaries` and the libraries called `names` need of this source.
    pub(crate) fn closure(
        &mut self,
        image: &Populator<'_>,
        binaries: &[ImagePath],
        names: &[String],
    ) -> Result<Closure> {
        match &mut *self.source {
            SourceTree { machine: Some(machine), tree, .. } => machine.closure(tree, &image.tree, binaries, names),
            source => closure::of(&source.tree, image.workplace.platform, binaries, names, &source.variables),
        }
    }

    /// Adds more packages to the source, without the files whose places are taken.
    pub(crate) fn join(&mut self, more: &Root) -> Result<()> {
        let mut added = BTreeSet::new();
        for (path, entry) in more.tree.detached().iter() {
            if !has(&self.source.tree, &path) {
                added.insert(self.source.tree.insert(&path, entry.clone(), OnConflict::Unpack)?);
            }
        }
        for mut package in more.packages.iter().cloned() {
            package.files.retain(|path, _| added.contains(path));
            self.packages()?.push((Database::Dpkg, package));
        }
        Ok(())
    }
}

impl<'a> Populator<'a> {
    pub(crate) fn workplace(&self) -> Workplace<'a> {
        self.workplace
    }

    pub(crate) fn entries(&self) -> &'a [Add] {
        self.entries
    }

    pub(crate) fn tree(&self) -> &Tree {
        &self.tree
    }

    pub(crate) fn tree_mut(&mut self) -> &mut Tree {
        &mut self.tree
    }

    pub(crate) fn has(&self, path: &ImagePath) -> bool {
        has(&self.tree, path)
    }

    pub(crate) fn take_sources(&mut self) -> Vec<KeptSource> {
        std::mem::take(&mut self.sources)
    }

    /// Adds `paths` of the source, which the image must lack, without the entry's owner, mode and capabilities.
    /// `packages` are those that own them.
    pub(crate) fn add_more(
        &mut self,
        add: &Add,
        kept: &KeptSource,
        packages: &[(Database, Installed)],
        mut paths: BTreeSet<ImagePath>,
    ) -> Result<()> {
        let mut keys = Placement::default();
        keys.mtime = add.placement.mtime.clone();
        let placer = &mut Placer::new(&mut self.tree, &keys, Some("/"), kept.origin.clone(), self.accounts)?;
        let origins = Vec::from_iter(packages.iter().map(|(_, it)| (it, kept.origin.in_package(it.id()))));
        for (path, entry) in paths.iter().filter_map(|path| Some((path, kept.source.tree.get(path)?))) {
            let (kind, mode) = match &entry.kind {
                Kind::Symlink(target) if placer.would_link_to_itself(path, target) => continue,
                Kind::Symlink(_) => (entry.kind.clone(), 0o777),
                Kind::Folder(_) => (Kind::Folder(Claim::Exists), entry.meta.mode),
                Kind::File(_) | Kind::Special => (entry.kind.clone(), entry.meta.mode),
            };
            let meta = Meta { uid: entry.meta.uid, gid: entry.meta.gid, ..Meta::with_mode(mode) };
            let origin = origins.iter().find(|(package, _)| package.files.contains_key(path));
            let origin = match origin {
                Some((package, origin)) if package.generated.contains(path) => origin.generated(),
                Some((_, origin)) => origin.clone(),
                None => kept.origin.clone(),
            };
            placer.put_as_it_is(path, Entry { kind, meta, origin })?;
        }
        // A database that the entry took as a file speaks for these too.
        let databases = packages.iter().filter_map(|(_, package)| package.database.clone());
        paths.extend(databases.filter(|path| placer.find(path).is_some()));
        self.records.offer_licences(&kept.source, &kept.origin);
        if packages.iter().any(|(_, package)| super::records::needs_record(package, &paths)) {
            self.records.admit_release(&kept.source, true, &kept.origin)?;
        }
        self.records.add(packages, &paths, placer)
    }
}

/// Even a symlink that leads nowhere counts.
fn has(tree: &Tree, path: &ImagePath) -> bool {
    tree.real_path(path).is_some_and(|place| tree.get(&place).is_some())
}
