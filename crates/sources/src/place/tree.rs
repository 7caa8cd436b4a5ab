//! Places a source that is a whole tree, and tells the records which packages its files belong to.

use super::beside_base;
use super::choose::Chosen;
use super::exclusions::Exclusions;
use super::licences;
use super::placer::Placer;
use super::records::{Records, needs_record};
use crate::base::Base;
use crate::filter::Verdict;
use crate::source::{Add, Packages, SourceTree};
use scratchkit_common::Result;
use scratchkit_oci::Platform;
use scratchkit_packages::{Clash, Database, Installed, Owner, Root, Settlement};
use scratchkit_tree::{Entry, FIXED_TIME, ImagePath, Kind, Tree};
use std::collections::{BTreeSet, HashMap};

pub(crate) struct TreePlacer<'a, 'tree> {
    pub(crate) add: &'a Add,
    pub(crate) entries: &'a [Add],
    pub(crate) platform: Platform,
    pub(crate) placer: &'a mut Placer<'tree>,
    pub(crate) records: &'a mut Records,
    pub(crate) exclusions: &'a mut Exclusions,
    pub(crate) base: Option<&'a Base>,
}

impl TreePlacer<'_, '_> {
    pub(crate) fn place(mut self, source: &SourceTree) -> Result<()> {
        let other_tops = [&source.former_tops[..], &[self.placer.to.to_string()]].concat();
        let mut chosen = Chosen::new(source, &self.add.selection, self.platform, &other_tops)?;
        let mut packages = match &source.packages {
            Some(packages) => {
                Vec::from_iter(packages.installed.iter().map(|package| (Database::Dpkg, package.clone())))
            }
            None => recorded_in(&source.tree)?,
        };
        self.honour_exclusions(source, &packages, &mut chosen)?;
        if let (Some(base), Some(fresh)) = (self.base.filter(|_| self.placer.to.is_root()), &source.packages) {
            beside_base::leave_out(&base.files, &source.tree, fresh, self.placer.keys.overwrite, &mut chosen.paths)?;
        }

        packages.retain(|(_, package)| package.files.keys().any(|path| chosen.paths.contains(path)));
        let mut origins = HashMap::new();
        for (_, package) in &packages {
            let origin = self.placer.origin.in_package(package.id());
            origins.extend(package.files.keys().map(|path| (path, origin.clone())));
            let generated = origin.generated();
            origins.extend(package.generated.iter().map(|path| (path, generated.clone())));
        }
        let unrecorded = Vec::from_iter(packages.iter().filter(|(_, package)| needs_record(package, &chosen.paths)));
        for (_, package) in &packages {
            if source.packages.is_some() && Root::copyright(&source.tree, &package.name).is_empty() {
                self.records.lacks_copyright(&package.name);
            }
            chosen.paths.extend(licences::copyright(&source.tree, &package.name, self.entries)?);
        }
        if !packages.is_empty() {
            self.records.offer_licences(source, &self.placer.origin);
            self.records.admit_release(source, !unrecorded.is_empty(), &self.placer.origin)?;
        }
        if let Some(fresh) = &source.packages {
            if let Some(clash) = fresh.clashes.iter().find(|clash| chosen.paths.contains(&clash.path)) {
                return Err(clash.error());
            }
            self.install_over_image(&source.tree, fresh, &mut chosen.paths)?;
        }
        if source.packages.is_some() && !self.placer.keys.overwrite {
            for (_, package) in &packages {
                self.settle_with_earlier(&source.tree, package, &mut chosen.paths)?;
            }
        }

        chosen.place(self.placer, &origins)?;
        self.records.add(&packages, &chosen.paths, self.placer)
    }

    /// Applies dpkg's rules to each file of `package` whose place an earlier entry gave to another package.
    fn settle_with_earlier(
        &mut self,
        source: &Tree,
        package: &Installed,
        chosen: &mut BTreeSet<ImagePath>,
    ) -> Result<()> {
        let Some(owner) = &package.owner else { return Ok(()) };
        for path in package.files.keys().filter(|path| !package.generated.contains(path)) {
            let Some(new) = source.get(path).filter(|_| chosen.contains(path)) else { continue };
            let Some((place, old)) = self.placer.find(&self.placer.to.join(path.relative())?) else { continue };
            let Some(rival) = self.records.owner_of(&place, old).filter(|rival| rival.name() != package.name) else {
                continue;
            };
            let Some(Settlement { second_wins, diverted_to }) = Owner::settle(path, (rival, old), (owner, new))? else {
                return Err(
                    Clash { path: path.clone(), packages: [rival.name().to_owned(), package.name.clone()] }.error()
                );
            };
            let mut lost = if second_wins { old.clone() } else { new.clone() };
            if second_wins {
                self.placer.remove(&place);
            } else {
                chosen.remove(path);
                (lost.origin, lost.meta.mtime) = (self.placer.origin.in_package(package.id()), FIXED_TIME);
            }
            if let Some(to) = diverted_to {
                self.placer.put_as_it_is(&self.placer.to.join(to.relative())?, lost)?;
            }
        }
        Ok(())
    }

    /// What an earlier entry excluded from the same package or source stays out, unless `include` asks for it.
    fn honour_exclusions(
        &mut self,
        source: &SourceTree,
        packages: &[(Database, Installed)],
        chosen: &mut Chosen<'_>,
    ) -> Result<()> {
        let selection = &self.add.selection;
        if selection.exclude.is_none() && self.exclusions.is_empty() {
            return Ok(());
        }
        let owners: HashMap<&ImagePath, &str> =
            packages.iter().flat_map(|(_, package)| package.files.keys().map(|path| (path, &*package.name))).collect();
        let whole = source.identity.clone().unwrap_or_else(|| self.add.source.subject());
        let to = &self.placer.to;
        for (path, _) in source.tree.iter() {
            // Several packages may list one folder, and it stays for any that was not told to leave it out.
            let listers = source.packages.as_ref().and_then(|packages| packages.folders.get(&path));
            let owners = match listers {
                Some(names) => Vec::from_iter(names.iter().map(String::as_str)),
                None => vec![owners.get(&path).copied().unwrap_or(&whole)],
            };
            let verdict = chosen.verdict(&path);
            if verdict == Verdict::Drop {
                owners.iter().try_for_each(|owner| self.exclusions.add(owner, to, &path))?;
            } else if owners.iter().all(|owner| self.exclusions.has(owner, to, &path))
                && !(verdict == Verdict::Take && selection.include.is_some())
            {
                chosen.paths.remove(&path);
            }
        }
        Ok(())
    }

    /// Fresh packages replace the builder's stand-ins, and leave alone what the image has of them already.
    fn install_over_image(
        &mut self,
        source: &Tree,
        packages: &Packages,
        chosen: &mut BTreeSet<ImagePath>,
    ) -> Result<()> {
        let to = self.placer.to.clone();
        // A shared dependency stays as the first entry made it, whatever `owner` or `mode` this one has.
        let is_shared =
            |package: &&Installed| packages.dependencies.contains(&package.name) && !self.placer.keys.overwrite;
        for package in packages.installed.iter().filter(is_shared) {
            for path in package.files.keys() {
                let Some((at, old)) = self.placer.find(&to.join(path.relative())?) else { continue };
                // But its triggers may have added this entry's files to a cache.
                let is_renewed = match (old.content(), source.get(path).and_then(Entry::content)) {
                    (Some(old), Some(new)) if package.generated.contains(path) => !old.same_bytes(new)?,
                    _ => false,
                };
                if !is_renewed && self.records.has(package, &at) {
                    chosen.remove(path);
                }
            }
        }
        for path in chosen.clone() {
            let place = to.join(path.relative())?;
            self.placer.displace_system_file(&place);
            // Such as `/bin`, which is the image's and takes no `owner` from this entry.
            let is_link = |entry: &Entry| matches!(entry.kind, Kind::Symlink(_));
            let is_merged_folder = path.parent().is_root() && source.get(&path).is_some_and(is_link);
            if is_merged_folder && self.placer.find(&place).is_some_and(|(_, entry)| is_link(entry)) {
                chosen.remove(&path);
            }
        }
        Ok(())
    }
}

pub(crate) fn recorded_in(tree: &Tree) -> Result<Vec<(Database, Installed)>> {
    let mut packages = Vec::new();
    for database in Database::ALL {
        packages.extend(database.read(tree)?.into_iter().map(|package| (database, package)));
    }
    Ok(packages)
}
