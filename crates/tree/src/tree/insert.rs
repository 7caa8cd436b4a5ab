//! Adding entries, and what happens when two sources meet at one path.

use super::entry::{Claim, Entry, Kind};
use super::nodes::{Added, Node, Tree};
use super::resolve::Unresolved;
use crate::limits::{MAX_ENTRIES, MAX_PATHS};
use crate::path::names;
use crate::{ImagePath, Origin};
use scratchkit_common::{Error, Result, ensure};
use std::collections::btree_map;
use std::fmt;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnConflict {
    Fail,
    /// The new entry wins, but a folder still merges with a symlink to a folder.
    Replace,
    /// The new entry wins outright, as when an archive is unpacked. Such a tree is a source, and may hold any name.
    Unpack,
}

/// Two sources disagree about a path.
#[derive(Debug)]
pub struct Conflict {
    path: ImagePath,
    difference: String,
    first: Arc<Origin>,
    second: Arc<Origin>,
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "two sources disagree on {} ({})", self.path, self.difference)
    }
}

impl From<Conflict> for Error {
    fn from(conflict: Conflict) -> Self {
        let sources = [format!("  first:  {}", conflict.first), format!("  second: {}", conflict.second)];
        Self::new(conflict).with_details(sources)
    }
}

impl Tree {
    /// Adds `entry`, with any missing parents, and returns where it landed: symlinks among its parents are followed.
    pub fn insert(&mut self, path: &ImagePath, entry: Entry, on_conflict: OnConflict) -> Result<ImagePath> {
        let Some(name) = path.name() else {
            ensure!(entry.is_folder(), "the root of an image cannot be a {}", entry.noun());
            return Ok(ImagePath::ROOT);
        };
        if let Kind::Symlink(target) = &entry.kind {
            let valid = (1..4096).contains(&target.len()) && !target.contains(&0);
            ensure!(valid, "the target of the symlink {path} is empty, too long or has a zero byte");
        }
        let folder = self.make_folder(path.parent(), &entry.origin, on_conflict)?;
        let path = folder.join(name)?;
        let Some(entry) = self.add_node(&folder, name, entry, on_conflict)? else { return Ok(path) };
        let existing = self.node(&path).expect("its name is taken");
        if entry.is_folder() && matches!(existing.entry.kind, Kind::Symlink(_)) && on_conflict != OnConflict::Unpack {
            // A `lib/` folder written over `lib -> usr/lib` would hide everything in /usr/lib.
            if let Some(target) = self.resolve(path.relative()).ok().filter(|target| target.entry.is_folder()) {
                return self.insert(&target.path.clone(), entry, on_conflict);
            }
        }
        merge(self.node_mut(&path).expect("it exists"), &path, entry, on_conflict)?;
        Ok(path)
    }

    /// Gives `entry` back if the name is taken.
    fn add_node(
        &mut self,
        folder: &ImagePath,
        name: &[u8],
        entry: Entry,
        on_conflict: OnConflict,
    ) -> Result<Option<Entry>> {
        let children = &mut self.root.descend(folder).expect("it was just resolved").children;
        let btree_map::Entry::Vacant(place) = children.entry(name.into()) else { return Ok(Some(entry)) };
        self.added.admit(folder, name, &entry, on_conflict)?;
        place.insert(Box::new(entry.into()));
        Ok(None)
    }

    /// Adds the folder `missing`, and each of `below` inside the one before it.
    fn add_folders(
        &mut self,
        missing: &ImagePath,
        below: &[Vec<u8>],
        origin: &Arc<Origin>,
        on_conflict: OnConflict,
    ) -> Result<()> {
        let mut folder = missing.parent();
        let mut node = self.root.descend(&folder).expect("it was just resolved");
        for name in missing.name().into_iter().chain(below.iter().map(Vec::as_slice)) {
            let entry = Entry::folder(Claim::Parent, 0o755, origin);
            self.added.admit(&folder, name, &entry, on_conflict)?;
            // Link targets have not been through the length checks yet.
            folder.extend(name)?;
            node = node.children.entry(name.into()).or_insert(Box::new(entry.into()));
        }
        Ok(())
    }

    /// Like `mkdir -p`, and it also creates the target of a dangling link. Returns the folder's real path.
    fn make_folder(&mut self, folder: ImagePath, origin: &Arc<Origin>, on_conflict: OnConflict) -> Result<ImagePath> {
        if self.get(&folder).is_some_and(Entry::is_folder) {
            return Ok(folder);
        }
        loop {
            let mut remaining = names(folder.relative()).rev().collect();
            let obstacle = match self.walk(&mut remaining, |_| true) {
                Ok(found) if found.entry.is_folder() => return Ok(found.path),
                Ok(found) => found.path,
                Err(Unresolved::NotAFolder(path)) => path,
                Err(Unresolved::Missing { path, .. }) => {
                    // All at once: a lookup for each would take quadratic time.
                    let below = remaining.iter().rev().take_while(|name| **name != b"..").map(|name| name.to_vec());
                    self.add_folders(&path, &Vec::from_iter(below), origin, on_conflict)?;
                    continue;
                }
                Err(other) => return Err(other.into()),
            };
            let first = self.get(&obstacle).expect("the lookup ended there");
            let difference = format!("a {}, and a folder", first.noun());
            let (first, second) = (first.origin.clone(), origin.clone());
            return Err(Conflict { path: obstacle, difference, first, second }.into());
        }
    }
}

impl Added {
    fn admit(&mut self, folder: &ImagePath, name: &[u8], entry: &Entry, on_conflict: OnConflict) -> Result<()> {
        ensure!(
            !name.starts_with(b".wh.") || on_conflict == OnConflict::Unpack,
            "{} cannot be in an image: a name that starts with `.wh.` deletes a file when the layer is unpacked",
            folder.join(name)?,
            hint = "rename it, or leave it out with `exclude`"
        );
        let target = if let Kind::Symlink(target) = &entry.kind { target.len() } else { 0 };
        self.entries += 1;
        self.text += folder.relative().len() + name.len() + target;
        ensure!(self.entries <= MAX_ENTRIES, "there are more than the limit of {MAX_ENTRIES} entries");
        ensure!(self.text <= MAX_PATHS, "all paths together pass the limit of {} MiB", MAX_PATHS >> 20);
        Ok(())
    }
}

fn merge(node: &mut Node, path: &ImagePath, new: Entry, on_conflict: OnConflict) -> Result<()> {
    let old = &node.entry;
    if let (Kind::Folder(old_claim), Kind::Folder(new_claim)) = (&old.kind, &new.kind) {
        let overrules = *new_claim > Claim::Exists && on_conflict != OnConflict::Fail;
        if new_claim > old_claim || overrules || on_conflict == OnConflict::Unpack {
            node.entry = new;
            return Ok(());
        }
        if new_claim < old_claim || *new_claim <= Claim::Exists {
            return Ok(());
        }
    } else if on_conflict != OnConflict::Fail {
        *node = new.into();
        return Ok(());
    }
    let Some(difference) = difference(path, old, &new)? else { return Ok(()) };
    Err(Conflict { path: path.clone(), difference, first: old.origin.clone(), second: new.origin }.into())
}

fn difference(path: &ImagePath, old: &Entry, new: &Entry) -> Result<Option<String>> {
    let (a, b) = (&old.meta, &new.meta);
    Ok(Some(match (&old.kind, &new.kind) {
        _ if old.noun() != new.noun() => format!("a {}, and a {}", old.noun(), new.noun()),
        (Kind::File(old), Kind::File(new)) if !old.same_bytes(new)? => "different contents".to_owned(),
        (Kind::Symlink(old), Kind::Symlink(new)) if path.link_target(old) != path.link_target(new) => {
            "different link targets".to_owned()
        }
        _ if a.mode != b.mode => format!("modes {:04o} and {:04o}", a.mode, b.mode),
        _ if (a.uid, a.gid) != (b.uid, b.gid) => format!("owners {}:{} and {}:{}", a.uid, a.gid, b.uid, b.gid),
        _ if a != b => "different times or capabilities".to_owned(),
        _ => return Ok(None),
    }))
}
