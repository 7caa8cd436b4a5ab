//! `image.lock`: what each remote source stood for when it was locked.
//!
//! A definition also uses the locks of those that it extends, so that variants get the same versions. Its own lock holds
//! only what theirs do not.

mod changes;
mod format;

pub(crate) use format::Pinned;

use format::{Key, Pins};
use scratchkit_common::{Context, Result, bail, error};
use scratchkit_oci::Platform;
use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

const CURE: &str = "run `scratchkit lock` on this definition, with the same --var and --platform, and commit the lock";

/// What to do about a source, given what the lock says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LockUse {
    /// Use the lock, and resolve what it lacks.
    Prefer,
    /// Fail where the lock is missing or stale.
    Require,
    /// Resolve everything again.
    Update,
}

pub(crate) struct Lock {
    pub(crate) path: PathBuf,
    usage: LockUse,
    /// `None` if there is no file.
    own: Option<Pins>,
    inherited: Pins,
    used: Pins,
    /// The sources that had to be resolved.
    pub(crate) unlocked: BTreeSet<String>,
}

impl Lock {
    /// `definitions` starts with the one being built.
    pub(crate) fn open<'a>(mut definitions: impl DoubleEndedIterator<Item = &'a Path>, usage: LockUse) -> Result<Self> {
        let path = definitions.next().context("there is no definition")?.with_extension("lock");
        let mut inherited = Pins::new();
        for parent in definitions.rev() {
            inherited.extend(read(&parent.with_extension("lock"), false)?.unwrap_or_default());
        }
        let own = read(&path, usage == LockUse::Update)?;
        Ok(Self { path, usage, own, inherited, used: Pins::new(), unlocked: BTreeSet::new() })
    }

    /// The files that `source` stands for. `source` must tell apart all requests that could resolve differently.
    pub(crate) fn pin(
        &mut self,
        platform: Platform,
        source: String,
        resolve: impl FnOnce() -> Result<Vec<Pinned>>,
    ) -> Result<Vec<Pinned>> {
        let key = Key { platform: platform.to_string(), source };
        let locked = self.own.as_ref().and_then(|own| own.get(&key)).or(self.inherited.get(&key));
        let files = match self.used.get(&key).or(locked.filter(|_| self.usage != LockUse::Update)) {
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
                resolve()?
            }
        };
        self.used.insert(key, files.clone());
        Ok(files)
    }

    /// The files that are pinned so far, or locked and not being updated, of the sources that start with `prefix`.
    pub(crate) fn known(&self, platform: Platform, prefix: &str) -> impl Iterator<Item = &Pinned> {
        let locked = self.own.iter().flatten().chain(&self.inherited).filter(|_| self.usage != LockUse::Update);
        let pins = self.used.iter().chain(locked).filter(move |(key, _)| is_among(key, &[platform]));
        pins.filter(move |(key, _)| key.source.starts_with(prefix)).flat_map(|(_, files)| files)
    }

    pub(crate) fn exists(&self) -> bool {
        self.own.is_some()
    }

    /// Under `--locked`, fails if the lock holds something for `platforms` that was not asked for.
    pub(crate) fn refuse_leftovers(&self, platforms: &[Platform]) -> Result<()> {
        let mut own = self.own.iter().flat_map(Pins::keys).filter(|_| self.usage == LockUse::Require);
        match own.find(|key| is_among(key, platforms) && !self.used.contains_key(key)) {
            Some(key) => {
                bail!("{} is stale: the definition no longer has {}", self.path.display(), key.source, hint = "{CURE}")
            }
            None => Ok(()),
        }
    }

    /// Writes what was asked for, and returns the changes. With `only`, what it holds for other platforms stays.
    pub(crate) fn save(&self, only: Option<&[Platform]>) -> Result<Vec<String>> {
        let old = self.own.clone().unwrap_or_default();
        let mut new = old.clone();
        new.retain(|key, _| only.is_some_and(|platforms| !is_among(key, platforms)));
        new.extend(self.used.clone().into_iter().filter(|(key, files)| self.inherited.get(key) != Some(files)));
        if self.own.as_ref() != Some(&new) {
            write(&self.path, &format::print(&new)).with_context(|| format!("cannot write {}", self.path.display()))?;
        }
        Ok(changes::describe(&old, &new))
    }
}

fn is_among(key: &Key, platforms: &[Platform]) -> bool {
    platforms.iter().any(|platform| platform.to_string() == key.platform)
}

/// A lock that is about to be `replaced` may be damaged, as after a merge conflict.
fn read(path: &Path, replaced: bool) -> Result<Option<Pins>> {
    let unusable = || format!("cannot use {}", path.display());
    let text = match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        other => other.with_context(unusable)?,
    };
    format::check_version(&text).with_context(unusable)?;
    match format::parse(&text) {
        Ok(pins) => Ok(Some(pins)),
        Err(_) if replaced => Ok(None),
        Err(error) => Err(error!("{error:#}", hint = "restore it, or write it afresh with `scratchkit lock --update`")),
    }
    .with_context(unusable)
}

fn write(path: &Path, text: &str) -> Result<()> {
    let folder = std::path::absolute(path)?.with_file_name("");
    let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    Ok(file.persist(path).map(drop)?)
}
