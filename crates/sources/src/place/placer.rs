//! Puts what a source yields into the tree, under `to`, `mode`, `owner`, `caps`, `mtime` and `overwrite`.

use scratchkit_common::{Context, Result, bail, ensure, error};
use scratchkit_definition::Placement;
use scratchkit_tree::{Accounts, Claim, Conflict, Content, Entry, Ids, ImagePath, Kind, OnConflict, Origin, Tree};
use std::sync::Arc;

pub(crate) const CAPABILITIES: &str = "security.capability";

pub(crate) struct Placer<'a> {
    tree: &'a mut Tree,
    pub(crate) keys: &'a Placement,
    pub(crate) to: ImagePath,
    /// `to` is written as a folder, with a final slash.
    is_folder_meant: bool,
    owner: Option<Ids>,
    pub(crate) origin: Arc<Origin>,
}

impl<'a> Placer<'a> {
    /// `declared` are the definition's accounts, for names that the tree's own passwd and group lack.
    pub(crate) fn new(
        tree: &'a mut Tree,
        keys: &'a Placement,
        default_to: Option<&str>,
        origin: Arc<Origin>,
        declared: &Accounts,
    ) -> Result<Self> {
        let owner = keys
            .owner
            .as_ref()
            .map(|owner| Accounts::of(tree)?.or(declared).resolve(owner).at(owner.span))
            .transpose()?;
        let written = keys.to.as_ref().map(|to| to.as_str()).or(default_to).unwrap_or_default();
        let is_folder_meant = written.ends_with('/') || written.ends_with("/.");
        Ok(Self { tree, keys, to: keys.to_or(default_to)?, is_folder_meant, owner, origin })
    }

    /// `to`, or `name` inside it if it ends in a slash.
    pub(super) fn to_named(&self, name: Option<&[u8]>) -> Result<ImagePath> {
        let to = self.to.clone();
        if !self.is_folder_meant {
            return Ok(to);
        }
        to.join(name.with_context(|| error!("`to` names only the folder {to}", hint = "add the file's name"))?)
    }

    pub(crate) fn single_file(&mut self, name: Option<&[u8]>, content: Content, mode: u32) -> Result<()> {
        let path = self.to_named(name)?;
        // Even `overwrite` should not turn /usr/bin into a file because a slash is missing.
        if self.tree.resolve(path.relative()).is_ok_and(|found| found.entry.is_folder()) {
            let error = error!("{path} is a folder in the image", hint = "end `to` with `/`, or with the file's name");
            return Err(error.at(self.keys.to.as_ref().map(|to| to.span)));
        }
        self.put(&path, Entry::file(content, mode, &self.origin))
    }

    pub(crate) fn link(&mut self, target: &str) -> Result<()> {
        let name = target.rsplit('/').next().filter(|name| !name.is_empty());
        self.put(&self.to_named(name.map(str::as_bytes))?, Entry::symlink(target, &self.origin))
    }

    pub(crate) fn empty_folder(&mut self) -> Result<()> {
        let path = self.to.clone();
        if self.keys.mode.is_none() && self.owner.is_none() && self.keys.mtime.is_none() {
            return self.put(&path, Entry::folder(Claim::Exists, 0o755, &self.origin));
        }
        ensure!(
            !path.is_root(),
            "the root's mode and owner are the runtime's to choose",
            hint = "use a folder below it"
        );
        // What the entry does not state stays as it is, so that an owner for /tmp does not cost its sticky bit.
        let mut folder = Entry::folder(Claim::Stated, 0o755, &self.origin);
        if let Some(existing) = self.tree.resolve(path.relative()).ok().filter(|found| found.entry.is_folder()) {
            folder.meta = existing.entry.meta.clone();
        }
        folder.meta.mode = self.keys.mode().unwrap_or(folder.meta.mode);
        self.put(&path, folder)
    }

    /// A link such as `/bin/sh -> /usr/bin/sh` has no place where `/bin` is `/usr/bin`.
    pub(crate) fn would_link_to_itself(&self, path: &ImagePath, target: &[u8]) -> bool {
        let place = self.tree.real_path(path);
        place.is_some() && place == self.tree.real_path(&path.link_target(target))
    }

    /// What the image has at `path` so far, and its real place.
    pub(crate) fn find(&self, path: &ImagePath) -> Option<(ImagePath, &Entry)> {
        let place = self.tree.real_path(path)?;
        self.tree.get(&place).map(|entry| (place, entry))
    }

    pub(crate) fn remove(&mut self, place: &ImagePath) {
        self.tree.remove(place);
    }

    /// Makes room for a package's own edition of a file such as a time zone.
    pub(crate) fn displace_system_file(&mut self, path: &ImagePath) {
        let is_stand_in = |entry: &Entry| entry.content().is_some() && entry.origin.is_stand_in();
        if let Some((place, _)) = self.find(path).filter(|(_, entry)| is_stand_in(entry)) {
            self.tree.remove(&place);
        }
    }

    /// Adds one entry with the metadata that the definition states.
    pub(crate) fn put(&mut self, path: &ImagePath, mut entry: Entry) -> Result<()> {
        if let Some(Ids { uid, gid }) = self.owner {
            (entry.meta.uid, entry.meta.gid) = (uid, gid);
        }
        match &mut entry.kind {
            Kind::File(_) => {
                entry.meta.mode = self.keys.mode().unwrap_or(entry.meta.mode);
                if let Some(caps) = self.keys.caps.as_ref().filter(|caps| !caps.is_empty()) {
                    let set = caps.iter().fold(0, |set, cap| set | 1 << cap.0.0);
                    entry.meta.xattrs.insert(CAPABILITIES.to_owned(), capability_attribute(set));
                }
            }
            Kind::Folder(claim) if self.owner.is_some() || self.keys.mtime.is_some() => {
                *claim = Claim::Listed.max(*claim)
            }
            Kind::Folder(_) | Kind::Symlink(_) | Kind::Special => {}
        }
        self.put_as_it_is(path, entry)
    }

    /// For what only comes along, such as a loader, which must not get a program's owner, mode or capabilities.
    pub(crate) fn put_as_it_is(&mut self, path: &ImagePath, mut entry: Entry) -> Result<()> {
        if matches!(entry.kind, Kind::Special) {
            bail!("{path} is a device, a pipe or a socket", hint = "leave it out with `exclude`");
        }
        entry.meta.mtime = self.keys.mtime.as_ref().map_or(entry.meta.mtime, |time| time.0.0);
        let old = self.find(path).map(|(_, old)| old);
        let may_be_configured = |old: &Entry| {
            old.origin.package.is_some() || matches!(old.kind, Kind::Folder(Claim::Parent | Claim::Exists))
        };
        // What configuring a package makes is only a default.
        if entry.origin.is_generated && old.is_some_and(|old| !may_be_configured(old)) {
            return Ok(());
        }
        let is_over_base = old.is_some_and(|old| old.origin.is_base());
        if is_over_base && entry.is_folder() && !self.keys.overwrite {
            self.follow_folder_of_base(path, &mut entry);
        }
        let replaces = self.keys.overwrite
            || is_over_base
            || entry.origin.is_generated
            || old.is_some_and(|old| old.origin.is_generated);
        let on_conflict = if replaces { OnConflict::Replace } else { OnConflict::Fail };
        self.tree.insert(path, entry, on_conflict).map(drop).map_err(|error| match error.downcast_ref::<Conflict>() {
            Some(_) => error.with_hint("leave one out, or let the second win with `overwrite = true`"),
            None => error,
        })
    }

    /// A folder of the base keeps its mode and owner, unless the entry is about that very folder. It still joins the
    /// entry's layer, so that it is there on a base that lacks it.
    fn follow_folder_of_base(&self, path: &ImagePath, folder: &mut Entry) {
        let Some(old) = self.tree.resolve(path.relative()).ok().filter(|old| old.entry.is_folder()) else { return };
        let is_given_away = self.owner.is_some() && *path == self.to && self.tree.children(&old.path).next().is_none();
        if !is_given_away && !matches!(folder.kind, Kind::Folder(Claim::Stated)) {
            (folder.kind, folder.meta) = (old.entry.kind.clone(), old.entry.meta.clone());
        }
    }
}

/// Linux's `vfs_cap_data`, revision 2, with `set` permitted and effective: what `setcap NAME+ep` writes.
fn capability_attribute(set: u64) -> Vec<u8> {
    const REVISION_2_EFFECTIVE: u32 = 0x0200_0001;
    [REVISION_2_EFFECTIVE, set as u32, 0, (set >> 32) as u32, 0].into_iter().flat_map(u32::to_le_bytes).collect()
}
