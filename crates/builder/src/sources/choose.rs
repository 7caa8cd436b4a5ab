//! Takes files out of a source that is a whole tree: by `include` and `exclude`, with what `libs` adds.

use super::filter::{Filter, Verdict};
use super::placement::Placement;
use crate::closure;
use crate::definition::{Add, Problem};
use scratchkit_common::Result;
use scratchkit_oci::Platform;
use scratchkit_tree::{Claim, Entry, FIXED_TIME, ImagePath, Kind, Meta, Tree};
use std::collections::BTreeSet;

pub(super) const CAPABILITIES: &str = "security.capability";

/// The chosen paths of `source`, without the folders that only lead to them.
pub(super) fn choose(
    source: &Tree,
    add: &Add,
    platform: Platform,
    library_path: Option<&str>,
) -> Result<BTreeSet<ImagePath>> {
    let mut filter = Filter::new(add, source)?;
    let mut chosen: BTreeSet<ImagePath> = filter.links_passed().collect();
    for (path, entry) in source.iter() {
        // The runtime mounts its own /dev.
        let is_device = matches!(entry.kind, Kind::Special) && path.names().next() == Some(b"dev");
        if filter.judge(path.relative()) == Verdict::Take && !is_device {
            chosen.insert(path);
        }
    }
    if add.libs.as_ref().is_some_and(|libs| libs.value) || add.dlopen.is_some() {
        let programs: Vec<ImagePath> = chosen.iter().cloned().collect();
        let dlopen = add.dlopen.as_ref().map_or(&[][..], |names| names);
        let closure = closure::of(source, platform, &programs, dlopen, library_path)?;
        // Any other missing library may come from another source, so the audit of the whole image decides.
        if let Some((missing, names)) =
            closure.missing.iter().find(|missing| missing.needed_by.is_none()).zip(add.dlopen.as_ref())
        {
            let message = format!("this source has no {}\nhint: give a library's file name, or its path", missing.name);
            return Err(Problem::new(names.span, message).into());
        }
        chosen.extend(closure.paths.into_iter().filter(|path| filter.judge(path.relative()) != Verdict::Drop));
    }
    filter.finish()?;
    Ok(chosen)
}

/// The paths of those `groups` in which `exclude` matches nothing.
pub(super) fn unless_excluded(
    source: &Tree,
    add: &Add,
    groups: impl Iterator<Item = Vec<ImagePath>>,
) -> Result<Vec<ImagePath>> {
    let mut filter = Filter::new(add, source)?;
    Ok(groups
        .filter(|group| group.iter().all(|path| filter.judge(path.relative()) != Verdict::Drop))
        .flatten()
        .collect())
}

/// Adds `chosen` below `to`, with the folders that lead there.
pub(super) fn place(placement: &mut Placement<'_>, source: &Tree, chosen: &BTreeSet<ImagePath>) -> Result<()> {
    let to = placement.to()?;
    let mut filter = Filter::new(placement.add, source)?;
    let asked_for = with_parents(chosen.iter().filter(|path| filter.judge(path.relative()) == Verdict::Take));
    let needed = with_parents(chosen.iter());
    placement.put(&to, Entry::folder(Claim::Exists, 0o755, &placement.origin))?;
    for (path, entry) in source.iter().filter(|(path, _)| needed.contains(path)) {
        let mut meta = Meta { mtime: FIXED_TIME, ..entry.meta.clone() };
        // Others, such as SELinux labels, describe the machine that made the source.
        meta.xattrs.retain(|name, _| name == CAPABILITIES);
        let place = to.join(path.relative())?;
        let kind = match &entry.kind {
            Kind::Folder(_) => Kind::Folder(if meta == Meta::with_mode(0o755) { Claim::Exists } else { Claim::Listed }),
            Kind::Symlink(target) if placement.would_link_to_itself(&place, target) => continue,
            Kind::Symlink(_) => {
                meta.mode = 0o777;
                entry.kind.clone()
            }
            Kind::File(_) | Kind::Special => entry.kind.clone(),
        };
        let entry = Entry { kind, meta, origin: placement.origin.clone() };
        if asked_for.contains(&path) { placement.put(&place, entry)? } else { placement.put_as_it_is(&place, entry)? }
    }
    Ok(())
}

fn with_parents<'a>(paths: impl Iterator<Item = &'a ImagePath>) -> BTreeSet<ImagePath> {
    let mut all = BTreeSet::new();
    for mut path in paths.cloned() {
        while !path.is_root() && all.insert(path.clone()) {
            path = path.parent();
        }
    }
    all
}
