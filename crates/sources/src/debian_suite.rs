//! A release of Debian, from which `deb` and `recipe` pin their files.

use crate::source::{Input, Pinning};
use scratchkit_common::{Context, Result, ensure, error};
use scratchkit_definition::{Debian, Parsed, Pinned, Requirement, Word};
use scratchkit_oci::Platform;
use scratchkit_packages::{Archive, Index, PoolFile, Request, Settings};
use std::collections::BTreeSet;

/// Locks name the suite, so another default would make them stale.
pub(crate) const DEFAULT_SUITE: &str = "trixie";
/// It has os-release and debian_version.
const IDENTITY: &str = "base-files";

/// One release of Debian, in the definition's repositories.
pub(crate) struct Suite {
    name: Word,
    /// How the lock names it.
    pub(crate) scope: String,
    pub(crate) archive: Archive,
    with_sources: bool,
}

impl Suite {
    pub(crate) fn new(pinning: &Pinning<'_>, name: Word, with_sources: bool) -> Result<Self> {
        let section = pinning.debian;
        let components =
            if section.components.is_empty() { vec!["main".parse()?] } else { sorted(&section.components) };
        let scope = scope(section, &name, &components);
        let keyring = section.keyring.as_ref().map(|path| pinning.files.host_path(path.span, path));
        let settings = Settings {
            suite: name.clone(),
            components,
            repositories: section.repositories.iter().map(|repository| repository.0.clone()).collect(),
            keyring,
            needs_security: section.security.unwrap_or(true),
            check_valid_until: section.check_valid_until,
        };
        let archive = Archive::new(settings, pinning.remote, pinning.repositories)?;
        Ok(Self { name, scope, archive, with_sources })
    }

    /// The one of an entry that takes packages. `own` is the entry's key `suite`.
    pub(crate) fn of_entry(pinning: &Pinning<'_>, own: Option<&Word>) -> Result<Self> {
        let name = own.or(pinning.debian.suite.as_deref());
        Self::new(pinning, name.map_or_else(|| DEFAULT_SUITE.parse(), |name| Ok(name.clone()))?, false)
    }

    /// What the lock has for `source`, or else what `ask` finds among the packages for `platform`.
    pub(crate) fn pin(
        &self,
        pinning: &mut Pinning<'_>,
        source: String,
        platform: Platform,
        ask: impl FnOnce(&Index) -> Result<Vec<PoolFile>>,
    ) -> Result<Vec<Input>> {
        let &mut Pinning { repositories, remote, observer, .. } = pinning;
        let read_index = || self.archive.index(platform, self.with_sources, remote, repositories, observer);
        let resolve = || Ok(ask(&*read_index()?)?.into_iter().map(pinned).collect());
        let files = pinning.lock.pin(pinning.platform, source, resolve)?;
        files.into_iter().map(|file| Ok(Input::new(file.clone(), self.archive.wanted(&pool_file(file)?)?))).collect()
    }

    /// The package that names the release.
    pub(crate) fn pin_release(&self, pinning: &mut Pinning<'_>, preferred: &[Requirement]) -> Result<Vec<Input>> {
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

pub(crate) fn sorted<T: Ord + Clone>(values: &[Parsed<T>]) -> Vec<T> {
    Vec::from_iter(values.iter().map(|value| value.0.clone()).collect::<BTreeSet<T>>())
}

/// The suites and components that are searched, as the lock names them. Which mirror has them does not matter.
fn scope(section: &Debian, suite: &Word, components: &[Word]) -> String {
    let spell = |suite: &Word, components: &[Word]| {
        [suite].into_iter().chain(components).map(Word::as_str).collect::<Vec<_>>().join(" ")
    };
    let others = section.repositories.iter().filter(|it| it.suite.as_ref() != Some(suite) || !it.components.is_empty());
    let others: BTreeSet<String> = others.filter_map(|it| Some(spell(it.suite.as_ref()?, &it.components))).collect();
    [spell(suite, components)].into_iter().chain(others).collect::<Vec<_>>().join(", ")
}

/// Asks for the very version that is pinned.
pub(crate) fn exactly(file: &Pinned) -> Option<Requirement> {
    format!("{}={}", file.name, file.version.as_ref()?).parse().ok()
}

fn pinned(PoolFile { name, version, suite, path, size, digest }: PoolFile) -> Pinned {
    Pinned { name, version: Some(version), suite: Some(suite), path: Some(path), size: Some(size), digest }
}

fn pool_file(Pinned { name, version, suite, path, size, digest }: Pinned) -> Result<PoolFile> {
    let whole =
        || Some(PoolFile { name: name.clone(), version: version?, suite: suite?, path: path?, size: size?, digest });
    whole().with_context(|| error!("the lock's line for {name} is incomplete", hint = "run `scratchkit lock --update`"))
}
