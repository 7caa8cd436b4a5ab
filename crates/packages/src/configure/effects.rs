//! What the scripts have changed, for which package, and carrying that over to an entry's files.

use super::notes::Notes;
use crate::root::Root;
use scratchkit_common::Result;
use scratchkit_shell::Machine;
use scratchkit_tree::{Accounts, Claim, Entry, ImagePath, Kind, OnConflict};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::mem;

/// Nothing that scripts leave here belongs in an image. Accounts reach it in another way.
const DISCARDED: [&str; 12] = [
    "/dev",
    "/proc",
    "/sys",
    "/tmp",
    "/var/tmp",
    "/var/lib/dpkg",
    "/var/lib/ucf",
    "/var/cache/debconf",
    "/etc/machine-id",
    "/etc/passwd",
    "/etc/group",
    "/etc/mtab",
];

#[derive(Default)]
pub(super) struct Effects {
    /// Each path, and the last package that changed it.
    paths: BTreeMap<ImagePath, String>,
    /// By package, the names of users and of groups.
    accounts: HashMap<String, [BTreeSet<String>; 2]>,
}

impl Effects {
    pub(super) fn has(&self, path: &ImagePath) -> bool {
        self.paths.contains_key(path)
    }

    /// Notes what has happened since the last call as the work of `package`.
    pub(super) fn take(&mut self, machine: &mut Machine, package: &str) {
        self.paths.extend(mem::take(&mut machine.changed).into_iter().map(|path| (path, package.to_owned())));
        let [users, groups] = self.accounts.entry(package.to_owned()).or_default();
        users.append(&mut machine.used_users);
        groups.append(&mut machine.used_groups);
    }

    /// Applies those of the packages in `root`, and returns their accounts.
    pub(super) fn apply(&self, machine: &Machine, root: &mut Root, notes: &mut Notes) -> Result<Accounts> {
        let places: HashMap<String, usize> =
            root.packages.iter().map(|package| package.name.clone()).zip(0..).collect();
        for (path, package) in self.paths.iter().filter(|(path, _)| !is_discarded(path)) {
            match (places.get(package), machine.tree.get(path)) {
                (None, _) => {}
                (Some(_), None) => root.remove(path),
                (Some(_), Some(entry)) if machine.is_unknown(entry) => {
                    notes.add_unknown(path, package, machine.unmodelled_source(entry))
                }
                // Such as a process's id, or a request to restart.
                (Some(_), Some(entry)) if entry.content().is_some() && path.relative().starts_with(b"run/") => {}
                (Some(place), Some(entry)) => {
                    add_folders(machine, root, &path.parent())?;
                    root.generate(*place, path, entry.clone())?;
                }
            }
        }
        let used = Vec::from_iter(places.keys().filter_map(|name| self.accounts.get(name)));
        let mut accounts = machine.accounts.clone();
        // Every image that has accounts has root.
        accounts.users.retain(|user| user.ids.uid != 0 && used.iter().any(|[users, _]| users.contains(&user.name)));
        accounts.groups.retain(|group| group.gid != 0 && used.iter().any(|[_, groups]| groups.contains(&group.name)));
        Ok(accounts)
    }
}

fn is_discarded(path: &ImagePath) -> bool {
    let text = format!("{path}/");
    DISCARDED.iter().any(|top| text.strip_prefix(top).is_some_and(|rest| rest.starts_with('/')))
}

/// Gives `root` the folders that lead to `folder`, as the machine has them.
fn add_folders(machine: &Machine, root: &mut Root, folder: &ImagePath) -> Result<()> {
    let above = std::iter::successors(Some(folder.clone()), |folder| Some(folder.parent()));
    let missing = Vec::from_iter(above.take_while(|folder| root.tree.get(folder).is_none()));
    for (folder, entry) in missing.iter().rev().filter_map(|folder| Some((folder, machine.tree.get(folder)?))) {
        root.tree.insert(folder, Entry { kind: Kind::Folder(Claim::Exists), ..entry.clone() }, OnConflict::Unpack)?;
    }
    Ok(())
}
