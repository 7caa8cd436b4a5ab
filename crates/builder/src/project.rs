//! A definition as it reads for each platform, with its remote inputs pinned. Building, locking and vendoring start here.

use crate::Shared;
use crate::definition::{Add, At, Definition, Files, Locate};
use crate::lock::{Lock, LockUse};
use crate::sources::{self, Input, Pinning};
use scratchkit_common::{Context, Result};
use scratchkit_oci::Platform;
use scratchkit_remote::{Options, Remote};
use scratchkit_tree::Content;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// Which definition, and how its remote inputs are had. An empty list leaves the choice to the definition.
pub struct Selection<'a> {
    pub definition: &'a Path,
    pub vars: BTreeMap<String, String>,
    pub platforms: Vec<Platform>,
    pub lock: LockUse,
    pub offline: bool,
    /// A vendor folder beside those that are found by name.
    pub vendor: Option<PathBuf>,
    pub observer: &'a dyn Observer,
}

/// Hears what a person would like to know while a build runs.
pub trait Observer: Sync {
    fn note(&self, text: &str);
    /// A finding of the audit that does not stop the build.
    fn warn(&self, text: &str) {
        self.note(text);
    }
    fn downloaded(&self, bytes: u64);
}

pub(crate) struct Project<'a> {
    pub(crate) files: &'a Files,
    pub(crate) variants: Vec<Variant>,
    pub(crate) lock: Lock,
    pub(crate) remote: Remote,
    pub(crate) observer: &'a dyn Observer,
}

/// The definition for one platform, without the entries that are for others.
pub(crate) struct Variant {
    pub(crate) platform: Platform,
    pub(crate) definition: Definition,
    /// For each `[[add]]`, its remote files.
    pub(crate) inputs: Vec<Vec<Input>>,
}

impl Project<'_> {
    /// Runs `work` on the project, and gives its errors their place in the definition.
    pub(crate) fn with<T>(selection: &Selection<'_>, work: impl FnOnce(Project<'_>) -> Result<T>) -> Result<T> {
        let files = Files::load(selection.definition)?;
        Project::open(&files, selection).and_then(work).map_err(|error| files.explain(error))
    }

    fn open<'a>(files: &'a Files, selection: &Selection<'a>) -> Result<Project<'a>> {
        if let Some(folder) = &selection.vendor {
            folder.read_dir().with_context(|| format!("cannot read the vendor folder {}", folder.display()))?;
        }
        let vendor = selection.vendor.iter().cloned().chain(files.paths().map(crate::vendor::default_folder)).collect();
        let remote = Remote::new(Options { offline: selection.offline, vendor })?;
        let mut lock = Lock::open(files.paths(), selection.lock)?;
        let (platforms, mut variants) = (platforms(files, selection)?, Vec::new());
        for platform in platforms.iter().copied() {
            let mut definition = files.definition(&selection.vars, platform)?;
            let is_for_it =
                |add: &At<Add>| add.platforms.as_ref().is_none_or(|only| only.iter().any(|it| it.0 == platform));
            definition.add.retain(is_for_it);
            let (observer, debian) = (selection.observer, Default::default());
            let mut pinning = Pinning {
                files,
                definition: &definition,
                platform,
                lock: &mut lock,
                remote: &remote,
                observer,
                debian,
            };
            let inputs = definition
                .add
                .iter()
                .map(|add| sources::pin(&mut pinning, add).locate(add.span))
                .collect::<Result<_>>()?;
            variants.push(Variant { platform, definition, inputs });
        }
        lock.refuse_leftovers(&platforms)?;
        Ok(Project { files, variants, lock, remote, observer: selection.observer })
    }

    /// Says so where a build is about to use what no lock pins.
    pub(crate) fn note_unlocked(&self) {
        // A download's checksum pins it even without a lock.
        let floating = self.lock.unlocked.iter().filter(|source| self.lock.exists() || !source.starts_with("url "));
        let floating: Vec<&String> = floating.collect();
        let Some(first) = floating.first() else { return };
        let more = if floating.len() > 1 { format!(" and {} more", floating.len() - 1) } else { String::new() };
        self.observer.note(&format!("{} does not pin {first}{more}; run `scratchkit lock`", self.lock.path.display()));
    }

    /// Downloads the inputs of all entries and platforms together.
    pub(crate) fn fetch(&mut self, shared: &Shared) -> Result<()> {
        let mut inputs: Vec<&mut Input> =
            self.variants.iter_mut().flat_map(|variant| &mut variant.inputs).flatten().collect();
        inputs.iter_mut().for_each(|input| input.fetched = shared.fetched(&input.wanted.digest));
        inputs.retain(|input| input.fetched.is_none());
        let wanted: Vec<_> = inputs.iter().map(|input| input.wanted.clone()).collect();
        let paths = self.remote.fetch(&wanted, &|bytes| self.observer.downloaded(bytes))?;
        for (input, path) in inputs.iter_mut().zip(paths) {
            let metadata = path.metadata()?;
            shared.note_fetched(&input.wanted.digest, input.fetched.insert(Content::host(path, &metadata)));
        }
        Ok(())
    }

    /// Writes the lock, and returns what changed.
    pub(crate) fn save_lock(&self, selection: &Selection<'_>) -> Result<Vec<String>> {
        let platforms: Vec<Platform> = self.variants.iter().map(|variant| variant.platform).collect();
        // Only the definition's own list says that the other platforms are no longer wanted.
        let is_complete = selection.platforms.is_empty() && !self.variants[0].definition.platforms.is_empty();
        if !self.lock.exists() && self.lock.path.exists() {
            let platforms = platforms.iter().map(Platform::to_string).collect::<Vec<_>>().join(", ");
            self.observer.warn(&format!("the damaged lock is replaced by one that has only {platforms}"));
        }
        self.lock.save((!is_complete).then_some(&platforms))
    }
}

/// Sorted, and never empty.
fn platforms(files: &Files, selection: &Selection<'_>) -> Result<Vec<Platform>> {
    let mut platforms = BTreeSet::from_iter(selection.platforms.iter().copied());
    if platforms.is_empty() {
        let here = Platform::of_this_machine()?;
        platforms.extend(files.definition(&selection.vars, here)?.platforms.iter().map(|platform| platform.0));
        if platforms.is_empty() {
            platforms.insert(here);
        }
    }
    Ok(Vec::from_iter(platforms))
}

/// Writes the definition's lock. Returns its path, and a line for each change.
pub fn lock(selection: &Selection<'_>) -> Result<(PathBuf, Vec<String>)> {
    Project::with(selection, |project| Ok((project.lock.path.clone(), project.save_lock(selection)?)))
}
