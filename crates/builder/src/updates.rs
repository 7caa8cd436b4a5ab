//! Locking many definitions in one call, or only finding out what that would change.

use crate::base_packages::{self, BasePackage};
use crate::definition::Definition;
use crate::locking::{Vendored, note_left_to_parents, only_platforms, vendor, write};
use crate::several::{About, unused_vars, with_own_vars};
use crate::stages::lookups::Lookups;
use crate::stages::resolve::{Resolved, resolve_all};
use scratchkit_common::{Context, Observer, Result, Silent, threads};
use scratchkit_definition::{Files, Lock, LockUse, Naming, Parents, Revision, Revisions, SourceChange, lock_identity};
use scratchkit_oci::Reference;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Most of them wait for a server, or for an answer that another has asked apt for.
const AT_ONCE: usize = 8;

/// What happened to a definition's lock, or would.
#[derive(Clone)]
pub struct LockReport {
    pub path: PathBuf,
    /// The image's `NAME:TAG`s, and that of its base. With these, a job can update bases before what is built on them.
    pub references: Vec<String>,
    pub base: Option<String>,
    /// As the call found it.
    pub state: LockState,
    /// Those of the lock itself.
    pub changes: Vec<SourceChange>,
    /// Those that reach the image through the lock of a definition that it extends, each with that lock's path.
    pub inherited: Vec<(PathBuf, SourceChange)>,
    /// Whatever the lock pins for these packages, the image has its base's.
    pub from_base: Vec<BasePackage>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LockState {
    Current,
    /// It fits the definition, and its servers have other files by now.
    Outdated,
    /// It does not fit the definition.
    Stale,
    Missing,
    Damaged,
}

/// Does [`lock`](crate::lock) for each definition, parents before their children. Each server is asked once for all of
/// them. The results are in their order, and one that fails does not stop the others.
pub fn lock_all(definitions: &[Definition], observer: &dyn Observer) -> Result<Vec<Result<LockReport>>> {
    Call::new(true).run(definitions, observer)
}

/// What [`lock_all`] would do with [`LockUse::Update`]. It writes no lock. It also reports the updates that are held
/// back by the lock of a parent that is not among `definitions`.
pub fn check_locks(definitions: &[Definition], observer: &dyn Observer) -> Result<Vec<Result<LockReport>>> {
    let definitions = Vec::from_iter(definitions.iter().map(|it| it.clone().lock_use(LockUse::Update)));
    Call::new(false).run(&definitions, observer)
}

/// Does [`vendor`] for each definition, parents before their children. The results are in their order, and one that
/// fails does not stop the others.
pub fn vendor_all(
    definitions: &[Definition],
    folder: Option<&Path>,
    observer: &dyn Observer,
) -> Result<Vec<Result<Vendored>>> {
    let definitions = with_own_vars(definitions)?;
    let mut turns = Vec::from_iter(definitions.iter().enumerate());
    turns.sort_by_cached_key(|(_, definition)| Outline::of(definition).files);
    let results = turns.into_iter().map(|(at, it)| (at, vendor(it, folder, &About::new(it, &definitions, observer))));
    Ok(BTreeMap::from_iter(results).into_values().collect())
}

struct Call {
    writes: bool,
    lookups: Lookups,
    /// Of the definitions that are done.
    revisions: Revisions,
}

impl Call {
    fn new(writes: bool) -> Self {
        Self { writes, lookups: Lookups::default(), revisions: Revisions::new() }
    }

    fn run(mut self, definitions: &[Definition], observer: &dyn Observer) -> Result<Vec<Result<LockReport>>> {
        let outlines = threads::map_waiting(definitions, AT_ONCE, |definition| Ok(Outline::of(definition)))?;
        let definitions = with_own_vars(definitions)?;
        // A parent has fewer files than its child. Definitions that share a lock take turns.
        let (mut rounds, mut turns) = (BTreeMap::<_, Vec<usize>>::new(), BTreeMap::new());
        for (at, Outline { files, lock }) in outlines.into_iter().enumerate() {
            rounds.entry((files, *turns.entry(lock).and_modify(|turn| *turn += 1).or_insert(0))).or_default().push(at);
        }
        let mut reports = BTreeMap::new();
        for round in rounds.into_values() {
            let results = threads::map_waiting(&round, AT_ONCE, |at| {
                let definition = &definitions[*at];
                let observer = &About::new(definition, &definitions, observer);
                Ok(definition.with_files(|files| self.revise(definition, files, observer)))
            })?;
            for (at, result) in round.into_iter().zip(results) {
                let report = result.map(|(report, revision)| {
                    self.revisions.entry(lock_identity(&report.path)).or_insert(revision);
                    report
                });
                reports.insert(at, report);
            }
        }
        Ok(reports.into_values().collect())
    }

    fn revise(
        &self,
        definition: &Definition,
        files: &Files,
        observer: &dyn Observer,
    ) -> Result<(LockReport, Revision)> {
        let resolved = resolve_all(definition, files, &self.lookups, Parents::Revised(&self.revisions), observer)?;
        let lock = &resolved.lock;
        let mut revision = lock.preview(only_platforms(definition, &resolved).as_deref())?;
        let inherited = self.inherited(definition, &resolved, observer)?;
        let from_base = base_packages::of(&resolved, observer)?;
        let references = Vec::from_iter(resolved.naming(&[]).iter().flat_map(Naming::references));
        let base = resolved.variants[0]
            .keys
            .base
            .as_ref()
            .map(|key| key.parse::<Reference>().map_or_else(|_| key.to_string(), |it| it.to_string()));
        let state = self.state(definition, &resolved, &revision.changes(), &inherited);
        if self.writes {
            revision = write(definition, &resolved, observer)?;
        }
        let others = lock.other_streams(&revision);
        if !others.is_empty() {
            let (path, verb) = (lock.path.display(), if self.writes { "stay as they are" } else { "are not checked" });
            observer.note(&format!("{path} has other streams, which {verb}: {}", others.join("; ")));
        }
        let (path, changes) = (lock.path.clone(), revision.changes());
        Ok((LockReport { path, references, base, state, changes, inherited, from_base }, revision))
    }

    fn state(
        &self,
        definition: &Definition,
        Resolved { files, lock, .. }: &Resolved<'_>,
        changes: &[SourceChange],
        inherited: &[(PathBuf, SourceChange)],
    ) -> LockState {
        let has_other_sources = changes.iter().any(|change| change.old.is_none() || change.new.is_none());
        // An update can also rename a source, as a new Python does with its compiler.
        let fits = || {
            let strict = definition.clone().lock_use(LockUse::Require);
            resolve_all(&strict, files, &self.lookups, Parents::Revised(&self.revisions), &Silent).is_ok()
        };
        let lacks_parents = inherited.iter().any(|(_, change)| change.old.is_none());
        match () {
            () if lock.is_damaged => LockState::Damaged,
            () if changes.is_empty() && inherited.is_empty() => LockState::Current,
            () if !lock.exists() && (has_other_sources || lacks_parents) => LockState::Missing,
            () if has_other_sources && !fits() => LockState::Stale,
            () => LockState::Outdated,
        }
    }

    fn inherited(
        &self,
        definition: &Definition,
        resolved: &Resolved<'_>,
        observer: &dyn Observer,
    ) -> Result<Vec<(PathBuf, SourceChange)>> {
        let (mut all, mut is_held_back) = (Vec::new(), false);
        for holder in resolved.lock.holders() {
            let path = holder.with_extension("lock");
            let changes = match self.revisions.get(&lock_identity(&path)) {
                Some(revision) => resolved.lock.held_changes(holder, revision),
                None if self.writes => {
                    is_held_back = true;
                    continue;
                }
                None => self
                    .held_back(definition, resolved, holder)
                    .with_context(|| format!("cannot check what {} pins", path.display()))?,
            };
            all.extend(changes.into_iter().map(|change| (tidy(&path), change)));
        }
        if is_held_back {
            note_left_to_parents(resolved, observer);
        }
        Ok(all)
    }

    /// The parent is asked as a definition of its own, since its child's entries could sway what it resolves to.
    fn held_back(&self, child: &Definition, resolved: &Resolved<'_>, parent: &Path) -> Result<Vec<SourceChange>> {
        let afresh = |definition: &Definition| -> Result<Lock> {
            definition.with_files(|it| Ok(resolve_all(definition, it, &self.lookups, Parents::Ignored, &Silent)?.lock))
        };
        let platforms = resolved.variants.iter().map(|variant| variant.platform);
        let mut alone = Definition::from_file(parent).platforms(platforms).lock_use(LockUse::Update);
        alone.vars = child.vars.clone();
        let unused = unused_vars(&alone);
        alone.vars.retain(|name, _| !unused.contains(name));
        let alone = afresh(&alone).ok();
        // It may need variables that only the child has.
        let is_covered = alone.as_ref().is_some_and(|alone| resolved.lock.is_covered(parent, alone));
        let as_child = (!is_covered).then(|| afresh(child)).transpose()?;
        Ok(resolved.lock.held_updates(parent, &Vec::from_iter(alone.iter().chain(&as_child))))
    }
}

/// What decides when a definition is locked.
#[derive(Default)]
struct Outline {
    files: usize,
    lock: Option<PathBuf>,
}

impl Outline {
    /// A definition that cannot be read fails again in its turn.
    fn of(definition: &Definition) -> Self {
        let read = |files: &Files| {
            Ok(Self {
                files: files.paths().count(),
                lock: files.anchors().next().map(|own| lock_identity(&own.with_extension("lock"))),
            })
        };
        definition.with_files(read).unwrap_or_default()
    }
}

/// `api/image.lock` in place of `api-debug/../api/image.lock`.
fn tidy(lock: &Path) -> PathBuf {
    let from_here = || Some(lock_identity(lock).strip_prefix(std::env::current_dir().ok()?).ok()?.to_owned());
    from_here().filter(|_| lock.is_relative()).unwrap_or_else(|| lock.to_owned())
}
