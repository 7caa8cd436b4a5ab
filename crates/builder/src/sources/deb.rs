//! `deb`: which packages an entry stands for. Its inputs are those, and last the one that names the release.

use super::{Input, Pinning};
use crate::definition::{Add, Definition, Parsed};
use crate::lock::Pinned;
use scratchkit_common::{Context, Result, bail, ensure, error};
use scratchkit_debian::{Archive, Index, PackageName, PoolFile, Request, Requirement, Word};
use scratchkit_oci::Platform;
use std::collections::{BTreeMap, BTreeSet};

/// Locks name the suite, so another default would make them stale.
pub(super) const DEFAULT_SUITE: &str = "trixie";
/// It has os-release and debian_version.
const IDENTITY: &str = "base-files";

/// What the `deb` and `recipe` entries of one image share.
#[derive(Default)]
pub(crate) struct Shared {
    /// By suite, platform, and whether they list source packages.
    indexes: BTreeMap<(Word, Platform, bool), Index>,
    /// By suite and package.
    versions: BTreeMap<(Word, String), String>,
}

/// One release of Debian, in the definition's repositories.
pub(super) struct Suite {
    name: Word,
    /// How the lock names it.
    pub(super) scope: String,
    pub(super) archive: Archive,
    with_sources: bool,
}

impl Suite {
    pub(super) fn new(pinning: &Pinning<'_>, name: Word, with_sources: bool) -> Result<Self> {
        let section = &pinning.definition.debian;
        let components =
            if section.components.is_empty() { vec!["main".parse()?] } else { sorted(&section.components) };
        let scope = scope(pinning.definition, &name, &components);
        let keyring = section.keyring.as_ref().map(|path| pinning.files.host_path(path.span, path));
        let named = section.repositories.iter().map(|repository| repository.0.clone()).collect();
        let archive = Archive::new(name.clone(), components, named, keyring, pinning.remote)?;
        Ok(Self { name, scope, archive, with_sources })
    }

    /// What the lock has for `source`, or else what `ask` finds among the packages for `platform`.
    pub(super) fn pin(
        &self,
        pinning: &mut Pinning<'_>,
        source: String,
        platform: Platform,
        ask: impl FnOnce(&Index) -> Result<Vec<PoolFile>>,
    ) -> Result<Vec<Input>> {
        let (indexes, remote, observer) = (&mut pinning.debian.indexes, pinning.remote, pinning.observer);
        let resolve = || {
            let key = (self.name.clone(), platform, self.with_sources);
            if !indexes.contains_key(&key) {
                let index = self.archive.index(platform, self.with_sources, remote)?;
                if index.lacks_security_updates() {
                    observer.note(&format!("no repository has {}-security for {platform}", self.name.as_str()));
                }
                indexes.insert(key.clone(), index);
            }
            Ok(ask(&indexes[&key])?.into_iter().map(pinned).collect())
        };
        let files = pinning.lock.pin(pinning.platform, source, resolve)?;
        files.into_iter().map(|file| Ok(Input::new(file.clone(), self.archive.wanted(&pool_file(file)?)?))).collect()
    }

    /// The package that names the release.
    pub(super) fn pin_release(&self, pinning: &mut Pinning<'_>, preferred: &[Requirement]) -> Result<Vec<Input>> {
        let request = Request { packages: &[IDENTITY.parse()?], preferred, ..Request::default() };
        self.pin(pinning, format!("deb release {}", self.name.as_str()), pinning.platform, |index| {
            ensure!(
                index.has_package(IDENTITY),
                "no repository has {IDENTITY}, from which scanners learn the release",
                hint = "add it to the mirror"
            );
            index.resolve(&request)
        })
    }
}

pub(super) fn pin(pinning: &mut Pinning<'_>, packages: &[Parsed<Requirement>], add: &Add) -> Result<Vec<Input>> {
    let (packages, without) = (sorted(packages), sorted(add.without.as_ref().map_or(&[], |names| names)));
    let depends = add.depends.as_ref().is_none_or(|depends| depends.value);
    check(&packages, &without, depends)?;
    let suite = Suite::new(pinning, suite(pinning.definition, add)?, false)?;

    // Entries agree on a shared package where each follows the versions that the others name or have locked.
    let entries = pinning.definition.add.iter().filter_map(|add| add.deb.as_ref());
    let mut preferred: Vec<Requirement> = entries.flat_map(|packages| sorted(packages)).collect();
    let prefix = format!("deb {}:", suite.scope);
    let locked = pinning.lock.known(pinning.platform, &prefix);
    preferred.extend(locked.filter_map(|file| format!("{}={}", file.name, file.version.as_ref()?).parse().ok()));

    let request = Request { packages: &packages, depends, without: &without, preferred: &preferred };
    let source = format!("{prefix} {}", describe(&request));
    let mut inputs = suite.pin(pinning, source, pinning.platform, |index| index.resolve(&request))?;
    agree(&mut pinning.debian.versions, &suite.name, &inputs)?;
    inputs.extend(suite.pin_release(pinning, &preferred)?);
    Ok(inputs)
}

fn sorted<T: Ord + Clone>(values: &[Parsed<T>]) -> Vec<T> {
    Vec::from_iter(values.iter().map(|value| value.0.clone()).collect::<BTreeSet<T>>())
}

fn check(packages: &[Requirement], without: &[PackageName], depends: bool) -> Result<()> {
    ensure!(!packages.is_empty(), "it names no package", hint = "write deb = [\"libpq5\"]");
    ensure!(depends || without.is_empty(), "`without` has no effect with `depends = false`", hint = "remove one");
    if let Some([first, second]) = packages.array_windows().find(|[first, second]| first.name == second.name) {
        bail!("it names both {first} and {second}", hint = "keep one");
    }
    match packages.iter().find(|package| without.contains(&package.name)) {
        Some(package) => bail!("{} is in both `deb` and `without`", package.name.as_str(), hint = "keep one"),
        None => Ok(()),
    }
}

fn suite(definition: &Definition, add: &Add) -> Result<Word> {
    let stated = add.suite.as_ref().map(|suite| &suite.value).or(definition.debian.suite.as_ref());
    stated.map_or_else(|| DEFAULT_SUITE.parse(), |suite| Ok(suite.0.clone()))
}

/// The suites and components that are searched, as the lock names them. Which mirror has them does not matter.
fn scope(definition: &Definition, suite: &Word, components: &[Word]) -> String {
    let spell = |suite: &Word, components: &[Word]| {
        [suite].into_iter().chain(components).map(Word::as_str).collect::<Vec<_>>().join(" ")
    };
    let others = definition
        .debian
        .repositories
        .iter()
        .filter(|it| it.suite.as_ref() != Some(suite) || !it.components.is_empty());
    let others: BTreeSet<String> = others.filter_map(|it| Some(spell(it.suite.as_ref()?, &it.components))).collect();
    [spell(suite, components)].into_iter().chain(others).collect::<Vec<_>>().join(", ")
}

fn describe(request: &Request<'_>) -> String {
    let packages = request.packages.iter().map(Requirement::to_string);
    let without = request.without.iter().map(|name| format!("-{}", name.as_str()));
    packages.chain(without).chain((!request.depends).then(|| "(alone)".to_owned())).collect::<Vec<_>>().join(" ")
}

fn agree(versions: &mut BTreeMap<(Word, String), String>, suite: &Word, inputs: &[Input]) -> Result<()> {
    for Pinned { name, version, .. } in inputs.iter().map(|input| &input.pinned) {
        let version = version.clone().unwrap_or_default();
        let earlier = versions.entry((suite.clone(), name.clone())).or_insert(version.clone());
        ensure!(
            *earlier == version,
            "this entry has {name} {version}, and an earlier one has {earlier}",
            hint = "run `scratchkit lock --update`, and let no two entries name different versions"
        );
    }
    Ok(())
}

fn pinned(PoolFile { name, version, suite, path, size, digest }: PoolFile) -> Pinned {
    Pinned { name, version: Some(version), suite: Some(suite), path: Some(path), size: Some(size), digest }
}

fn pool_file(Pinned { name, version, suite, path, size, digest }: Pinned) -> Result<PoolFile> {
    let whole =
        || Some(PoolFile { name: name.clone(), version: version?, suite: suite?, path: path?, size: size?, digest });
    whole().with_context(|| error!("the lock's line for {name} is incomplete", hint = "run `scratchkit lock --update`"))
}
