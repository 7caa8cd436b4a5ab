//! `image.lock`: what each remote source stood for when it was locked.
//!
//! A definition also uses the locks of those that it extends, so that variants get the same versions. Its own lock holds
//! only what theirs do not, so that a fix in a parent's lock reaches every child.

mod changes;
mod dropping;
mod format;
mod revision;
mod stream;

pub use changes::SourceChange;
pub use dropping::{Unwanted, drop_streams};
pub use format::Pinned;
pub use revision::{Parents, Revision, Revisions, identity as lock_identity};
pub use stream::StreamChoice;

use format::{Key, Pins, Stream, Streams};
use scratchkit_common::{Context, Result, WholeFile, bail, ensure, text};
use scratchkit_oci::Platform;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};

const CURE: &str = "run `scratchkit lock` on this definition, with the same --var and --platform, and commit the lock";

/// What to do about a source, given what the lock says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LockUse {
    /// Use the lock, and resolve what it lacks.
    #[default]
    Prefer,
    /// Fail where the lock is missing or stale.
    Require,
    /// Resolve everything again.
    Update,
}

#[derive(Default)]
pub struct Lock {
    pub path: PathBuf,
    /// There is a file, which an update replaces because it cannot be read.
    pub is_damaged: bool,
    usage: LockUse,
    stream: StreamChoice,
    /// The file as it was read.
    streams: Streams,
    /// Those of the stream, or `None` if there is no file.
    own: Option<Pins>,
    /// Those of the nearest stream, for the platforms of which this one has none.
    borrowed: Pins,
    inherited: Pins,
    /// For each of those, the definition whose lock has it.
    holders: BTreeMap<Key, PathBuf>,
    /// A pin of its own that differs from a parent's is honoured.
    keeps_own: bool,
    /// A parent's name differs only in its ending, so the file is that one's lock.
    is_parents: bool,
    /// What an earlier build has resolved of Debian's packages, where there is no lock.
    recent: Pins,
    used: Pins,
    /// The sources that had to be resolved.
    pub unlocked: BTreeSet<String>,
    /// The sources for which its own pin was taken, although a parent's differs.
    pub overruled: BTreeSet<String>,
    /// The sources that were not updated, because a parent's lock pins them.
    pub left_to_parents: BTreeSet<String>,
}

impl Lock {
    /// `definitions` starts with the one being built.
    pub fn open<'a>(
        mut definitions: impl DoubleEndedIterator<Item = &'a Path>,
        stream: StreamChoice,
        usage: LockUse,
        offline: bool,
        parents: Parents<'_>,
    ) -> Result<Self> {
        let path = definitions.next().context("there is no definition")?.with_extension("lock");
        let (mut inherited, mut holders, mut is_parents) = (Pins::new(), BTreeMap::new(), false);
        for parent in definitions.rev() {
            let file = parent.with_extension("lock");
            is_parents |= file == path;
            let pins = match parents {
                Parents::Ignored => Pins::new(),
                Parents::Revised(revisions) if revisions.contains_key(&lock_identity(&file)) => {
                    stream.nearest(&revisions[&lock_identity(&file)].streams, false)
                }
                _ => stream.nearest(&read(&file, false)?.unwrap_or_default(), false),
            };
            holders.extend(pins.keys().map(|key| (key.clone(), parent.to_owned())));
            inherited.extend(pins);
        }
        let was_there = path.exists();
        let streams = read(&path, usage == LockUse::Update)?;
        let own = streams.as_ref().map(|streams| streams.get(&stream.given).cloned().unwrap_or_default());
        let streams = streams.unwrap_or_default();
        let mut borrowed = stream.nearest(&streams, true);
        borrowed.retain(|key, _| own.as_ref().is_none_or(|own| !stream::has_platform(own, &key.platform)));
        // A vendor folder holds the files of the pins that it was made from, and offline no others can be had.
        let keeps_own = offline && usage == LockUse::Require;
        Ok(Self {
            is_damaged: own.is_none() && was_there,
            path,
            usage,
            stream,
            streams,
            own,
            borrowed,
            inherited,
            holders,
            keeps_own,
            is_parents,
            ..Self::default()
        })
    }

    /// A lock that has what was pinned so far, and resolves nothing more.
    pub fn so_far(&self) -> Self {
        Self { path: self.path.clone(), usage: LockUse::Require, own: Some(self.used.clone()), ..Self::default() }
    }

    /// The files that `source` stands for. `source` must tell apart all requests that could resolve differently.
    pub fn pin(
        &mut self,
        platform: Platform,
        source: String,
        resolve: impl FnOnce() -> Result<Vec<Pinned>>,
    ) -> Result<Vec<Pinned>> {
        let key = Key { platform: platform.to_string(), source };
        let locked = self.locked(&key)?;
        let files = match self.used.get(&key).or(locked.as_ref()) {
            Some(files) => files.clone(),
            None if self.usage == LockUse::Require => {
                let state = if self.own.is_some() {
                    "is stale: it does not have"
                } else {
                    "is missing, and --locked needs it for"
                };
                bail!("{} {state} {} on {platform}", self.path.display(), key.source, hint = "{CURE}");
            }
            None => {
                self.unlocked.insert(key.source.clone());
                self.recent.get(&key).cloned().map_or_else(resolve, Ok)?
            }
        };
        self.used.insert(key, files.clone());
        Ok(files)
    }

    /// Takes Debian's packages from what [`to_remember`](Self::to_remember) gave, unless there is a lock.
    pub fn recall(&mut self, path: &Path) {
        if self.pins_nothing() {
            self.recent =
                read(path, true).ok().flatten().and_then(|mut it| it.remove(&Stream::new())).unwrap_or_default();
        }
    }

    pub fn has_recalled(&self) -> bool {
        self.recent.keys().any(|key| self.used.contains_key(key))
    }

    /// `None` if there is a lock, or nothing new.
    pub fn to_remember(&self) -> Option<String> {
        let mut pins = self.recent.clone();
        pins.extend(self.used.clone().into_iter().filter(|(key, _)| key.source.starts_with("deb ")));
        (self.pins_nothing() && pins != self.recent).then(|| format::print(&[(Stream::new(), pins)].into()))
    }

    fn pins_nothing(&self) -> bool {
        self.own.is_none() && self.inherited.is_empty()
    }

    fn locked(&mut self, key: &Key) -> Result<Option<Vec<Pinned>>> {
        let own = self.own.as_ref().and_then(|own| own.get(key)).filter(|_| self.usage != LockUse::Update);
        let borrowed = self.borrowed.get(key).filter(|_| self.usage != LockUse::Update);
        let Some(inherited) = self.inherited.get(key) else { return Ok(own.or(borrowed).cloned()) };
        match own.filter(|own| *own != inherited && self.usage == LockUse::Require) {
            Some(own) if self.keeps_own => {
                self.overruled.insert(key.source.clone());
                return Ok(Some(own.clone()));
            }
            Some(_) => bail!(
                "{} is stale: the lock of a definition that it extends pins {} otherwise",
                self.path.display(),
                key.source,
                hint = "{CURE}"
            ),
            None => self.left_to_parents.extend((self.usage == LockUse::Update).then(|| key.source.clone())),
        }
        Ok(Some(inherited.clone()))
    }

    /// The files that are pinned so far, of the sources that start with `prefix`.
    pub fn pinned(&self, platform: Platform, prefix: &str) -> impl Iterator<Item = &Pinned> {
        files_of(self.used.iter(), platform, prefix)
    }

    /// The same, and then those that are locked and not being updated.
    pub fn known(&self, platform: Platform, prefix: &str) -> impl Iterator<Item = &Pinned> {
        let own = self.own.iter().flatten().chain(&self.borrowed).filter(|_| self.usage != LockUse::Update);
        files_of(self.used.iter().chain(&self.inherited).chain(own).chain(&self.recent), platform, prefix)
    }

    /// Whether it, or a parent's, pins some source that `is_it` accepts.
    pub fn has(&self, platform: Platform, is_it: impl Fn(&str) -> bool) -> bool {
        let mut keys = self.own.iter().flatten().chain(&self.borrowed).chain(&self.inherited).map(|(key, _)| key);
        keys.any(|key| is_among(key, &[platform]) && is_it(&key.source))
    }

    pub fn exists(&self) -> bool {
        self.own.is_some()
    }

    /// The flags that ask for each of its other streams.
    pub fn other_streams(&self, revision: &Revision) -> Vec<String> {
        revision.streams.keys().filter(|other| **other != self.stream.given).map(stream::describe).collect()
    }

    /// Under `--locked`, fails if the lock holds something for `platforms` that was not asked for.
    pub fn refuse_leftovers(&self, platforms: &[Platform]) -> Result<()> {
        let mut own = self.own.iter().flat_map(Pins::keys).filter(|_| self.usage == LockUse::Require);
        match own.find(|key| is_among(key, platforms) && !self.used.contains_key(key)) {
            Some(key) => {
                bail!("{} is stale: the definition no longer has {}", self.path.display(), key.source, hint = "{CURE}")
            }
            None => Ok(()),
        }
    }

    /// Writes what was asked for. What it holds for other streams stays, and with `only` that for other platforms.
    pub fn save(&self, only: Option<&[Platform]>) -> Result<Revision> {
        self.refuse_parents_file()?;
        // Another run may have locked something else meanwhile, so the file is read again while no other can write it.
        let _turn = lock_folder_of(&self.path).with_context(|| format!("cannot write {}", self.path.display()))?;
        let current = read(&self.path, self.usage == LockUse::Update)?;
        let revision = self.revise(current.clone().unwrap_or_default(), only);
        // `--locked` does not even name the stream of an older lock.
        let is_frozen = self.usage == LockUse::Require && current.is_some() && revision.old == revision.new;
        if current.as_ref() != Some(&revision.streams) && !is_frozen {
            WholeFile::write(&self.path, format::print(&revision.streams).as_bytes())?;
        }
        Ok(revision)
    }

    /// What [`save`](Self::save) would do.
    pub fn preview(&self, only: Option<&[Platform]>) -> Result<Revision> {
        self.refuse_parents_file().map(|()| self.revise(self.streams.clone(), only))
    }

    fn revise(&self, mut streams: Streams, only: Option<&[Platform]>) -> Revision {
        let mut old = streams.remove(&self.stream.given).unwrap_or_default();
        let mut new = old.clone();
        new.retain(|key, _| only.is_some_and(|platforms| !is_among(key, platforms)));
        new.extend(self.used.clone().into_iter().filter(|(key, files)| self.inherited.get(key) != Some(files)));
        old.extend(self.borrowed.clone().into_iter().filter(|(key, _)| new.contains_key(key)));

        // A lock of version 1 does not say which --var it was made with. If this call wants all of it, it was these.
        if let Some(unnamed) = streams.get_mut(&Stream::new()).filter(|_| self.stream.is_required) {
            let unwanted = unnamed.keys().filter(|key| !self.used.contains_key(key));
            let of_others = BTreeSet::from_iter(unwanted.map(|key| key.platform.clone()));
            unnamed.retain(|key, _| of_others.contains(&key.platform));
        }
        // Both ask for the same software, so an update of one must reach the other.
        let twins =
            streams.iter_mut().filter(|(stream, pins)| self.stream.is_twin(stream) && pins.keys().eq(old.keys()));
        twins.for_each(|(_, pins)| pins.clone_from(&new));
        streams.insert(self.stream.given.clone(), new.clone());
        streams.retain(|stream, pins| !pins.is_empty() && self.stream.may_have(stream));
        Revision { old, new, streams }
    }

    fn refuse_parents_file(&self) -> Result<()> {
        ensure!(
            !self.is_parents,
            "{} is the lock of a definition that this one extends",
            self.path.display(),
            hint = "rename one of them, so that they differ before the last dot"
        );
        Ok(())
    }

    /// The definitions whose locks pin something for this one.
    pub fn holders(&self) -> BTreeSet<&Path> {
        self.used.keys().filter_map(|key| self.holders.get(key)).map(PathBuf::as_path).collect()
    }

    /// How the sources that `holder`'s lock pins for this one have changed in its `revision`.
    pub fn held_changes(&self, holder: &Path, revision: &Revision) -> Vec<SourceChange> {
        self.held_by(holder)
            .filter_map(|(key, files)| SourceChange::of(key, revision.old.get(key), Some(files)))
            .collect()
    }

    /// How they would change, by the first of `fresh` that has each.
    pub fn held_updates(&self, holder: &Path, fresh: &[&Self]) -> Vec<SourceChange> {
        let newest = |key| fresh.iter().find_map(|lock| lock.used.get(key));
        self.held_by(holder).filter_map(|(key, files)| SourceChange::of(key, Some(files), Some(newest(key)?))).collect()
    }

    /// Whether `other` has asked for all that `holder`'s lock pins for this one.
    pub fn is_covered(&self, holder: &Path, other: &Self) -> bool {
        self.held_by(holder).all(|(key, _)| other.used.contains_key(key))
    }

    fn held_by(&self, holder: &Path) -> impl Iterator<Item = (&Key, &Vec<Pinned>)> {
        self.used.iter().filter(move |(key, _)| self.holders.get(key).is_some_and(|path| path == holder))
    }
}

fn is_among(key: &Key, platforms: &[Platform]) -> bool {
    platforms.iter().any(|platform| platform.to_string() == key.platform)
}

/// A lock that is about to be `replaced` may be damaged, as after a merge conflict.
fn read(path: &Path, replaced: bool) -> Result<Option<Streams>> {
    let unusable = || format!("cannot use {}", path.display());
    if !path.exists() {
        return Ok(None);
    }
    let text = text::read(path)?;
    format::check_version(&text).with_context(unusable)?;
    match format::parse(&text) {
        Ok(streams) => Ok(Some(streams)),
        Err(_) if replaced => Ok(None),
        Err(error) => Err(error.with_hint("restore it, or write it afresh with `scratchkit lock --update`")),
    }
    .with_context(unusable)
}

fn files_of<'a>(
    pins: impl Iterator<Item = (&'a Key, &'a Vec<Pinned>)>,
    platform: Platform,
    prefix: &str,
) -> impl Iterator<Item = &'a Pinned> {
    pins.filter(move |(key, _)| is_among(key, &[platform]) && key.source.starts_with(prefix))
        .flat_map(|(_, files)| files)
}

/// The file itself is replaced when it is written, so it cannot carry the lock.
fn lock_folder_of(path: &Path) -> std::io::Result<File> {
    let folder = File::open(path.canonicalize().or_else(|_| std::path::absolute(path))?.with_file_name(""))?;
    folder.lock().map(|()| folder)
}
