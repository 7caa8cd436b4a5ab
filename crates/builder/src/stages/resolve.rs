//! Reads the definition for each platform, and pins its remote inputs: by the lock, or else by asking their servers.

use super::lookups::Lookups;
use super::recent::Recent;
use crate::definition::Definition;
use scratchkit_common::{Context, Observer, Result, Silent, ensure};
use scratchkit_definition::{self as keys, Files, Lock, LockUse, Naming, Parents, Vars};
use scratchkit_oci::{Platform, Tag};
use scratchkit_remote::{Options, Remote};
use scratchkit_sources::bytecode::{CompilerInputs, pin_compiler};
use scratchkit_sources::companions::{SupportUse, locales_entry, pin_support};
use scratchkit_sources::{Add, Input, KINDS, Pinning, base};
use scratchkit_tree::Unpacked;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub(crate) struct Resolved<'a> {
    pub(crate) files: &'a Files,
    /// Sorted by platform, and never empty.
    pub(crate) variants: Vec<Variant<'a>>,
    pub(crate) lock: Lock,
    pub(crate) remote: Remote,
}

/// The definition as it reads for one platform.
pub(crate) struct Variant<'a> {
    pub(crate) files: &'a Files,
    pub(crate) vars: &'a Vars,
    pub(crate) offline: bool,
    pub(crate) platform: Platform,
    pub(crate) keys: keys::Definition,
    pub(crate) entries: Vec<Add>,
    /// The remote files of its base.
    pub(crate) base: Vec<Input>,
    /// For each entry, its remote files.
    pub(crate) inputs: Vec<Vec<Input>>,
    /// For each entry, the support packages that it should have, and that an older lock does not pin.
    pub(crate) unpinned: Vec<Vec<String>>,
    /// Of Python's bytecode.
    pub(crate) compiler: CompilerInputs,
    /// How many steps it lies up the chain of `extends`.
    pub(crate) depth: usize,
    /// The definitions that it extends and whose layers it can have, the nearest first.
    pub(crate) parents: Vec<Variant<'a>>,
}

/// Not `vendor`, which Go and Cargo use.
pub(crate) fn vendor_folder(definition: &Path) -> PathBuf {
    definition.with_extension("vendor")
}

pub(crate) fn resolve<'a>(
    definition: &'a Definition,
    files: &'a Files,
    observer: &dyn Observer,
) -> Result<Resolved<'a>> {
    resolve_with(definition, files, SupportUse::AsLocked, None, &Lookups::default(), Parents::OnDisk, observer)
}

/// The same, but what no lock pins may come from the last minutes' answers in the folder `memory`.
pub(crate) fn resolve_quickly<'a>(
    definition: &'a Definition,
    files: &'a Files,
    memory: Option<&Path>,
    lookups: &Lookups,
    observer: &dyn Observer,
) -> Result<Resolved<'a>> {
    resolve_with(definition, files, SupportUse::AsLocked, memory, lookups, Parents::OnDisk, observer)
}

/// For writing the lock: it also pins what a build would do without.
pub(crate) fn resolve_all<'a>(
    definition: &'a Definition,
    files: &'a Files,
    lookups: &Lookups,
    parents: Parents<'_>,
    observer: &dyn Observer,
) -> Result<Resolved<'a>> {
    let may_ask = !definition.offline && definition.lock != LockUse::Require;
    let support = if may_ask { SupportUse::Pin } else { SupportUse::AsLocked };
    resolve_with(definition, files, support, None, lookups, parents, observer)
}

fn resolve_with<'a>(
    definition: &'a Definition,
    files: &'a Files,
    support: SupportUse,
    memory: Option<&Path>,
    lookups: &Lookups,
    parents: Parents<'_>,
    observer: &dyn Observer,
) -> Result<Resolved<'a>> {
    let (vars, offline) = (&definition.vars, definition.offline);
    if let Some(folder) = &definition.vendor {
        folder.read_dir().with_context(|| format!("cannot read the vendor folder {}", folder.display()))?;
    }
    let vendor = definition.vendor.iter().cloned().chain(files.anchors().map(vendor_folder)).collect();
    let remote = Remote::new(Options { offline, vendor })?.sharing(&lookups.manifests);
    let (platforms, mut variants) = (platforms(definition, files)?, Vec::new());
    let mut lock = Lock::open(files.anchors(), files.stream(vars)?, definition.lock, offline, parents)?;
    let recent =
        memory.filter(|_| !lock.exists()).map(|folder| Recent::of(folder, definition, files, platforms[0], &remote));
    let recent = recent.transpose()?.flatten();
    recent.iter().filter(|recent| recent.is_fresh()).for_each(|recent| lock.recall(&recent.path));

    let reader = Reader { definition, files, remote: &remote, lookups, memory };
    for platform in platforms.iter().copied() {
        let variant = reader.pin(files.read(KINDS, vars, platform)?, platform, &mut lock, support, observer)?;
        // Only a build needs them.
        let parents = if support == SupportUse::Pin { Vec::new() } else { reader.parents(&variant, &lock) };
        variants.push(Variant { parents, ..variant });
    }
    lock.refuse_leftovers(&platforms)?;
    for source in &lock.overruled {
        let path = lock.path.display();
        observer.warn(&format!(
            "{path} pins {source} otherwise than its parent's lock, and may lack a fix; run `scratchkit vendor`"
        ));
    }
    let resolved = Resolved { files, variants, lock, remote };
    recent.inspect(|recent| recent.keep(&resolved));
    Ok(resolved)
}

struct Reader<'a, 'call> {
    definition: &'a Definition,
    files: &'a Files,
    remote: &'call Remote,
    lookups: &'call Lookups,
    memory: Option<&'call Path>,
}

impl<'a> Reader<'a, '_> {
    fn pin(
        &self,
        (keys, mut entries): (keys::Definition, Vec<Add>),
        platform: Platform,
        lock: &mut Lock,
        support: SupportUse,
        observer: &dyn Observer,
    ) -> Result<Variant<'a>> {
        let &Self { definition, files, remote, lookups, memory } = self;
        let mut pinning = Pinning {
            files,
            debian: &keys.debian,
            entries: &entries,
            platform,
            lock,
            remote,
            observer,
            repositories: &lookups.repositories,
            base: None,
        };
        let unpacked =
            || memory.and_then(|_| crate::cache::folder().ok()).map(|it| Unpacked::open(&it)).unwrap_or_default();
        let base = keys.base.as_ref().map(|key| base::pin(&mut pinning, key, unpacked()).at(key.span));
        let base = base.transpose()?.unwrap_or_default();
        let pin = |add: &Add, pinning: &mut Pinning<'_>| add.source.pin(pinning, add.key.span).at(add.key.span);
        let mut inputs = entries.iter().map(|add| pin(add, &mut pinning)).collect::<Result<Vec<_>>>()?;
        let appended = locales_entry(&keys, &entries, &inputs);
        inputs.extend(appended.as_ref().map(|add| pin(add, &mut pinning)).transpose()?);
        let all = Vec::from_iter(entries.iter().chain(&appended));
        let unpinned = pin_support(&mut pinning, &keys, &all, &mut inputs, support)?;
        let compiler = match keys.system.python_bytecode.as_ref().filter(|key| key.value) {
            Some(key) => pin_compiler(&mut pinning, &inputs, support == SupportUse::Pin).at(key.span)?,
            None => CompilerInputs::default(),
        };
        entries.extend(appended);
        let (vars, offline, parents) = (&definition.vars, definition.offline, Vec::new());
        Ok(Variant {
            files,
            vars,
            offline,
            platform,
            keys,
            entries,
            base,
            inputs,
            unpinned,
            compiler,
            depth: 0,
            parents,
        })
    }

    /// They get the pins of `child`. One that is not whole by itself, or that needs other inputs, is passed over.
    fn parents(&self, child: &Variant<'a>, lock: &Lock) -> Vec<Variant<'a>> {
        let cut = |keys: &keys::Definition| (keys.base.as_deref().cloned(), keys.package_layers.as_deref().copied());
        let parent = |depth| {
            let (keys, entries) = self.files.read_from(depth, KINDS, child.vars, child.platform).ok()?;
            let is_kept = |(at, add): (usize, &Add)| child.entries.get(at).is_some_and(|it| it.span == add.span);
            if cut(&keys) != cut(&child.keys) || !entries.iter().enumerate().all(is_kept) {
                return None;
            }
            let pinned = self.pin((keys, entries), child.platform, &mut lock.so_far(), SupportUse::AsLocked, &Silent);
            Some(Variant { depth, ..pinned.ok()? })
        };
        (1..self.files.paths().count()).filter_map(parent).collect()
    }
}

fn platforms(definition: &Definition, files: &Files) -> Result<Vec<Platform>> {
    let mut platforms = BTreeSet::from_iter(definition.platforms.iter().copied());
    if platforms.is_empty() {
        platforms.extend(files.platforms(&definition.vars)?);
        if platforms.is_empty() {
            platforms.insert(Platform::of_this_machine()?);
        }
    }
    Ok(Vec::from_iter(platforms))
}

impl Resolved<'_> {
    /// `tags` replace the definition's, unless there are none.
    pub(crate) fn naming(&self, tags: &[Tag]) -> Result<Naming> {
        let mut namings =
            self.variants.iter().map(|variant| self.files.naming(&variant.keys, tags)).collect::<Result<Vec<_>>>()?;
        namings.dedup();
        ensure!(
            namings.len() == 1,
            "the name and tags differ between platforms, which share one index",
            hint = "take {{{{arch}}}} out of them, or build one --platform at a time"
        );
        Ok(namings.remove(0))
    }

    /// Says so where a build is about to use what no lock pins.
    pub(crate) fn note_unlocked(&self, observer: &dyn Observer) {
        // A download's checksum pins it even without a lock.
        let has_checksum = |source: &str| ["url ", "pylock ", "base "].iter().any(|kind| source.starts_with(kind));
        let floating = self.lock.unlocked.iter().filter(|source| self.lock.exists() || !has_checksum(source));
        let floating: Vec<&String> = floating.collect();
        let Some(first) = floating.first() else { return };
        let more = if floating.len() > 1 { format!(" and {} more", floating.len() - 1) } else { String::new() };
        let path = self.lock.path.display();
        let reuse = if self.lock.has_recalled() { ", so the versions of a recent build are used" } else { "" };
        observer.note(&format!("{path} does not pin {first}{more}{reuse}; run `scratchkit lock`"));
    }
}
