//! The files and accounts that scripts work on. Paths are absolute, and in the shell's text.

use crate::text::{self, UNKNOWN};
use scratchkit_tree::{Accounts, Claim, Content, Entry, Group, ImagePath, Kind, Meta, OnConflict, Origin, Tree, User};
use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

/// Scripts handle settings. A longer text is not known.
pub(crate) const MAX_TEXT: usize = 8 << 20;

pub struct Machine {
    pub tree: Tree,
    pub accounts: Accounts,
    /// The real paths that were made, changed or removed.
    pub changed: BTreeSet<ImagePath>,
    /// The names of the users that were made or looked up.
    pub used_users: BTreeSet<String>,
    pub used_groups: BTreeSet<String>,
    /// The files that were to belong to an account which does not exist.
    pub unowned: BTreeSet<ImagePath>,
    /// By their identity, the contents that are partly unknown. Holding them keeps the identity theirs.
    unknown: HashMap<usize, Unknown>,
    /// The program that gave the latest unknown text. `None` if that text was meant to be unknown, as a random one is.
    pub(crate) unmodelled: RefCell<Option<String>>,
    origin: Arc<Origin>,
}

#[derive(Clone)]
struct Unknown {
    content: Content,
    text: String,
    unmodelled: Option<String>,
}

impl Machine {
    pub fn new(tree: Tree, accounts: Accounts) -> Self {
        let (changed, used_users, used_groups, unowned, unknown, unmodelled) = Default::default();
        Self {
            tree,
            accounts,
            changed,
            used_users,
            used_groups,
            unowned,
            unknown,
            unmodelled,
            origin: Origin::named("a script"),
        }
    }

    /// The real path and the entry. A final symlink is followed.
    pub fn find(&self, path: &str) -> Option<(ImagePath, &Entry)> {
        self.tree.resolve(text::encode(path)?).ok().map(|found| (found.path, found.entry))
    }

    /// The same, but a final symlink is the entry itself.
    pub fn find_link(&self, path: &str) -> Option<(ImagePath, &Entry)> {
        let place = self.place(path)?;
        self.tree.get(&place).map(|entry| (place, entry))
    }

    pub fn is_folder(&self, path: &str) -> bool {
        self.find(path).is_some_and(|(_, entry)| entry.is_folder())
    }

    /// Where `path` is or would be, with the links among its folders followed.
    fn place(&self, path: &str) -> Option<ImagePath> {
        let (mut folder, mut names) = (path, Vec::new());
        loop {
            let name = text::base_name(folder);
            let is_plain = !matches!(name, "" | "." | "..");
            if let Some((found, _)) = self.find(folder).filter(|_| !names.is_empty() || !is_plain) {
                return names.iter().rev().try_fold(found, |path, name| path.join(name).ok());
            }
            names.push(text::encode(name).filter(|_| is_plain)?);
            folder = text::folder_name(folder);
        }
    }

    /// Where `path` leads, whether or not anything is there.
    pub(crate) fn destination(&self, path: &str) -> Option<ImagePath> {
        let mut place = self.place(path)?;
        for _ in 0..40 {
            let Some(Kind::Symlink(target)) = self.tree.get(&place).map(|entry| &entry.kind) else {
                return Some(place);
            };
            place = self.place(&Self::spell(&place.link_target(target)))?;
        }
        None
    }

    pub fn spell(path: &ImagePath) -> String {
        format!("/{}", text::decode(path.relative()))
    }

    /// Sorted.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let children = self.find(folder).into_iter().flat_map(|(path, _)| self.tree.children(&path));
        children.map(|(name, _)| text::decode(name)).collect()
    }

    pub fn read(&self, path: &str) -> Option<String> {
        if path == "/dev/null" {
            return Some(String::new());
        }
        if path.starts_with("/dev/") || path.starts_with("/proc/sys/kernel/random/") {
            self.unmodelled.take();
            return Some(UNKNOWN.into());
        }
        let content = self.find(path)?.1.content()?;
        Some(match self.unknown.get(&content.identity()) {
            Some(unknown) => {
                self.unmodelled.replace(unknown.unmodelled.clone());
                unknown.text.clone()
            }
            None => content.read_at_most(MAX_TEXT as u64).map_or(UNKNOWN.into(), |bytes| text::decode(&bytes)),
        })
    }

    /// Whether a real program would have had to give some of its bytes.
    pub fn is_unknown(&self, entry: &Entry) -> bool {
        entry.content().is_some_and(|content| self.unknown.contains_key(&content.identity()))
    }

    /// The program for want of whose model the entry is unknown. One that holds a key or a date has none.
    pub fn unmodelled_source(&self, entry: &Entry) -> Option<&str> {
        self.unknown.get(&entry.content()?.identity())?.unmodelled.as_deref()
    }

    /// The same bytes, but no hard link.
    pub(crate) fn copy_of(&mut self, content: &Content) -> Content {
        let copy = content.detached();
        if let Some(unknown) = self.unknown.get(&content.identity()) {
            self.unknown.insert(copy.identity(), Unknown { content: copy.clone(), ..unknown.clone() });
        }
        copy
    }

    /// A file that is there keeps its mode and owner.
    pub fn write(&mut self, path: &str, text: &str, mode: u32) -> bool {
        if path.starts_with("/dev/") {
            return true;
        }
        let Some(place) = self.destination(path) else { return false };
        let text = if text.len() > MAX_TEXT { &UNKNOWN.to_string() } else { text };
        let bytes = text::encode(text);
        let (is_known, content) = (bytes.is_some(), Content::memory(bytes.unwrap_or_default()));
        if !is_known {
            let unknown = Unknown {
                content: content.clone(),
                text: text.to_owned(),
                unmodelled: self.unmodelled.borrow().clone(),
            };
            self.unknown.insert(unknown.content.identity(), unknown);
        }
        let meta = self.tree.get(&place).map_or(Meta::with_mode(mode), |old| old.meta.clone());
        self.put(&Self::spell(&place), Kind::File(content), meta)
    }

    pub fn link(&mut self, path: &str, target: &str) -> bool {
        text::encode(target).is_some_and(|target| self.put(path, Kind::Symlink(target), Meta::with_mode(0o777)))
    }

    /// One that is there stays as it is.
    pub fn make_folder(&mut self, path: &str, mode: u32) -> bool {
        match self.find(path) {
            Some((_, entry)) => entry.is_folder(),
            None => self.put(path, Kind::Folder(Claim::Listed), Meta::with_mode(mode)),
        }
    }

    /// It replaces anything but a folder. Missing folders are made, since a real system has more of them than this one.
    pub(crate) fn put(&mut self, path: &str, kind: Kind, meta: Meta) -> bool {
        let Some(place) = self.place(path).filter(|place| !self.tree.get(place).is_some_and(Entry::is_folder)) else {
            return false;
        };
        let placed = self.tree.insert(&place, Entry { kind, meta, origin: self.origin.clone() }, OnConflict::Unpack);
        placed.map(|place| self.changed.insert(place)).is_ok()
    }

    /// With all below it.
    pub fn remove(&mut self, path: &str) -> bool {
        let Some((place, _)) = self.find_link(path).filter(|(place, _)| !place.is_root()) else { return false };
        self.changed.extend(self.tree.at_and_below(&place).map(|(path, _)| path));
        self.tree.remove(&place);
        true
    }

    /// A final symlink is followed.
    pub fn change(&mut self, path: &str, change: impl FnOnce(&mut Meta, bool)) -> bool {
        let Some((place, old)) = self.find(path) else { return false };
        let mut new = old.clone();
        change(&mut new.meta, old.is_folder());
        if new.meta != old.meta && self.tree.insert(&place, new, OnConflict::Unpack).is_ok() {
            self.changed.insert(place);
        }
        true
    }

    /// `path` and all below it, with folders first. No link is followed.
    pub fn walk(&self, path: &str) -> Vec<(String, Entry)> {
        let Some((top, entry)) = self.find_link(path) else { return Vec::new() };
        let below = self.tree.below(&top).map(|(inner, entry)| {
            let rest = text::decode(&inner.relative()[top.relative().len()..]);
            (format!("{}/{}", path.trim_end_matches('/'), rest.trim_start_matches('/')), entry.clone())
        });
        [(path.to_owned(), entry.clone())].into_iter().chain(below).collect()
    }

    /// By name or number.
    pub fn user(&mut self, key: &str) -> Option<User> {
        let user = self.accounts.users.iter().find(|user| user.name == key || key.parse() == Ok(user.ids.uid))?.clone();
        self.used_users.insert(user.name.clone());
        self.group(&user.ids.gid.to_string());
        Some(user)
    }

    /// By name or number.
    pub fn group(&mut self, key: &str) -> Option<Group> {
        let group = self.accounts.groups.iter().find(|group| group.name == key || key.parse() == Ok(group.gid))?;
        self.used_groups.insert(group.name.clone());
        Some(group.clone())
    }

    /// Each is a name or a number. An empty one stays as it is.
    pub fn set_owner(&mut self, path: &str, user: &str, group: &str) -> bool {
        let uid = self.user(user).map(|user| user.ids.uid).or(user.parse().ok());
        let gid = self.group(group).map(|group| group.gid).or(group.parse().ok());
        let is_known = uid.is_some() != user.is_empty() && gid.is_some() != group.is_empty();
        self.unowned.extend(self.find(path).map(|(place, _)| place).filter(|_| !is_known));
        is_known
            && self.change(path, |meta, _| (meta.uid, meta.gid) = (uid.unwrap_or(meta.uid), gid.unwrap_or(meta.gid)))
    }
}
