//! Takes files out of a source that is a whole tree: by `include` and `exclude`, with what `libs` adds.

use super::placer::{CAPABILITIES, Placer};
use crate::filter::{Filter, Verdict};
use crate::source::SourceTree;
use scratchkit_analysis::closure::{self, Variables};
use scratchkit_common::{Result, error};
use scratchkit_definition::{At, Selection};
use scratchkit_oci::Platform;
use scratchkit_tree::{Claim, Entry, FIXED_TIME, ImagePath, Kind, Meta, Origin, Tree};
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

/// The paths of a source that an entry takes, without the folders that only lead to them.
pub(crate) struct Chosen<'a> {
    tree: &'a Tree,
    filter: Filter<'a>,
    pub(crate) paths: BTreeSet<ImagePath>,
}

impl<'a> Chosen<'a> {
    pub(crate) fn new(
        source: &'a SourceTree,
        selection: &'a Selection,
        platform: Platform,
        other_tops: &[String],
    ) -> Result<Self> {
        let (tree, filter) = (&source.tree, Filter::new(selection, &source.tree, other_tops)?);
        let mut chosen = Self { tree, paths: filter.links_passed().collect(), filter };
        for (path, entry) in tree.iter() {
            // The runtime mounts its own /dev.
            let is_device = matches!(entry.kind, Kind::Special) && path.names().next() == Some(b"dev");
            let is_history = source.is_archive && chosen.filter.hides_as_git(path.relative(), entry.is_folder());
            if chosen.filter.judge(path.relative(), entry.is_folder()) == Verdict::Take && !is_device && !is_history {
                chosen.paths.insert(path);
            }
        }
        source.on_demand.iter().for_each(|path| _ = chosen.paths.remove(path));
        if selection.wants_libraries() {
            chosen.add_libraries(selection, platform, &source.variables)?;
        }
        chosen.filter.check()?;
        chosen.paths.extend(source.required.iter().cloned());
        Ok(chosen)
    }

    fn add_libraries(&mut self, selection: &Selection, platform: Platform, variables: &Variables) -> Result<()> {
        let programs = Vec::from_iter(self.paths.iter().cloned());
        let closure = closure::of(self.tree, platform, &programs, &At::or_default(&selection.dlopen), variables)?;
        // Any other missing library may come from another source, so the check of the whole image decides.
        if let Some(missing) = closure.missing.iter().find(|missing| missing.needed_by.is_none()) {
            let error = error!("this source has no {}", missing.name, hint = "give a library's file name, or its path");
            return Err(error.at(selection.dlopen.as_ref().map(|names| names.span)));
        }
        closure.paths.into_iter().for_each(|path| self.add_unless_excluded(vec![path]));
        Ok(())
    }

    pub(crate) fn verdict(&mut self, path: &ImagePath) -> Verdict {
        self.filter.judge(path.relative(), self.tree.get(path).is_some_and(Entry::is_folder))
    }

    /// Adds all of `group`, or none if `exclude` matches any.
    pub(crate) fn add_unless_excluded(&mut self, group: Vec<ImagePath>) {
        if group.iter().all(|path| self.verdict(path) != Verdict::Drop) {
            self.paths.extend(group);
        }
    }

    /// Adds the paths below `to`, with the folders that lead there. `origins` has those of the files that a package owns.
    pub(crate) fn place(&mut self, placer: &mut Placer<'_>, origins: &HashMap<&ImagePath, Arc<Origin>>) -> Result<()> {
        let needed = with_parents(self.paths.iter().cloned());
        let asked_for = with_parents(self.paths.clone().into_iter().filter(|path| self.verdict(path) == Verdict::Take));
        let to = placer.to.clone();
        placer.put(&to, Entry::folder(Claim::Exists, 0o755, &placer.origin))?;
        for (path, entry) in self.tree.iter().filter(|(path, _)| needed.contains(path)) {
            let mut meta = Meta { mtime: FIXED_TIME, ..entry.meta.clone() };
            // Others, such as SELinux labels, describe the machine that made the source.
            meta.xattrs.retain(|name, _| name == CAPABILITIES);
            let place = to.join(path.relative())?;
            let kind = match &entry.kind {
                Kind::Folder(_) => {
                    Kind::Folder(if meta == Meta::with_mode(0o755) { Claim::Exists } else { Claim::Listed })
                }
                Kind::Symlink(target) if placer.would_link_to_itself(&place, target) => continue,
                Kind::Symlink(_) => {
                    meta.mode = 0o777;
                    entry.kind.clone()
                }
                Kind::File(_) | Kind::Special => entry.kind.clone(),
            };
            let entry = Entry { kind, meta, origin: origins.get(&path).unwrap_or(&placer.origin).clone() };
            if asked_for.contains(&path) {
                placer.put(&place, entry)?;
            } else if !placer.find(&place).is_some_and(|(_, old)| old.origin.is_base()) {
                // What only comes along, such as a C library, does not take the place of the base's.
                placer.put_as_it_is(&place, entry)?;
            }
        }
        Ok(())
    }
}

fn with_parents(paths: impl Iterator<Item = ImagePath>) -> BTreeSet<ImagePath> {
    let mut all = BTreeSet::new();
    for mut path in paths {
        while !path.is_root() && all.insert(path.clone()) {
            path = path.parent();
        }
    }
    all
}
