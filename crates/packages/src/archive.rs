//! Which repositories stand for a suite, and where a file of theirs is had.

use crate::apt::{self, Index, Machine, Query, Repositories, Security, Source};
use crate::pool_file::PoolFile;
use crate::suite::{is_security, secured_by};
use crate::url;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use scratchkit_common::{Context, Observer, Result, ensure, error};
use scratchkit_definition::{DebianRepository, Word};
use scratchkit_oci::Platform;
use scratchkit_remote::{Delegate, Location, Remote, Wanted};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Object stores read a `+` as a space, so it is among these.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// What a definition says of its repositories.
pub struct Settings {
    pub suite: Word,
    pub components: Vec<Word>,
    pub repositories: Vec<DebianRepository>,
    pub keyring: Option<PathBuf>,
    /// A release of Debian is refused without its security updates.
    pub needs_security: bool,
    /// `None` checks it where old lists could be an attacker's.
    pub check_valid_until: Option<bool>,
}

pub struct Archive {
    settings: Settings,
    /// Where none of the named repositories has the suite itself.
    machine: Option<Arc<Machine>>,
}

impl Archive {
    /// Debian itself comes from the definition, or else from the user's configuration, or else from the machine's sources.
    pub fn new(mut settings: Settings, remote: &Remote, shared: &Repositories) -> Result<Self> {
        let (suite, named) = (&settings.suite, &mut settings.repositories);
        let has_suite =
            |named: &[DebianRepository]| named.iter().any(|it| it.suite.as_ref().is_none_or(|has| has == suite));
        if !has_suite(named) {
            for text in remote.debian_repositories() {
                named.push(text.parse().context("your configuration names an unusable Debian repository")?);
            }
        }
        let mut machine = (!has_suite(named)).then(|| shared.machine.clone());
        // apt knows nothing of mirror rules, so sources that one applies to are reached as named ones are.
        let first_mirror = |url: &str| url::mirrors(url).into_iter().next().unwrap_or_else(|| url.to_owned());
        let is_ruled = |machine: &mut Arc<Machine>| {
            remote.rewrites(|| Some(format!("{}/", first_mirror(machine.url_of(&suite.0).ok()?))))
        };
        if let Some(machine) = machine.take_if(is_ruled) {
            let urls = BTreeSet::from([machine.url_of(&suite.0)?, machine.url_of(&format!("{}-security", suite.0))?]);
            named.extend(urls.into_iter().map(|url| first_mirror(url).parse()).collect::<Result<Vec<_>>>()?);
        }
        for repository in named.iter_mut().filter(|it| !url::is_http(&it.url)) {
            let mirror = first_mirror(&repository.url).trim_end_matches('/').to_owned();
            if remote.rewrites(|| Some(format!("{mirror}/"))) {
                repository.url = mirror;
            }
        }
        Ok(Self { settings, machine })
    }

    /// Has apt fetch the lists of packages and check their signatures.
    pub fn index(
        &self,
        platform: Platform,
        with_sources: bool,
        remote: &Remote,
        shared: &Repositories,
        observer: &dyn Observer,
    ) -> Result<Arc<Index>> {
        ensure!(
            !remote.is_offline(),
            "the lock does not have these packages, and --offline forbids asking for them",
            hint = "run `scratchkit vendor` where there is a network"
        );
        let Settings { suite, repositories, keyring, needs_security, .. } = &self.settings;
        let explicit = repositories.iter().filter_map(|repository| repository.suite.as_ref());
        let required: Vec<&str> = [suite].into_iter().chain(explicit).map(Word::as_str).collect();
        let insists_on_dates = self.settings.check_valid_until == Some(true);
        let query =
            Query { required: &required, keyring: keyring.as_deref(), platform, with_sources, insists_on_dates };
        let sources = self.sources(remote)?;
        let mut index = shared.index(&sources, query)?;
        if index.security == Security::Missing && *needs_security {
            index = self.index_with_security(&sources, query, remote, shared)?;
        }
        let suite = suite.as_str();
        let note = |text: String| shared.note_once(text, observer);
        if index.security == Security::NotForArchitecture {
            note(format!("{suite}-security does not serve {platform}, so that gets no security updates"));
        }
        if index.is_expired {
            note(format!("a repository of {suite} is past its Valid-Until, so it lacks later updates"));
        }
        Ok(index)
    }

    fn sources(&self, remote: &Remote) -> Result<Vec<Source>> {
        let family = ["", "-updates", "-security"].map(|ending| format!("{}{ending}", self.settings.suite.0));
        let mut sources = Vec::new();
        if let Some(machine) = &self.machine {
            for suite in &family {
                sources.push(self.source(machine.url_of(suite)?, suite, &[], None)?);
            }
        }
        for DebianRepository { url, suite, components } in &self.settings.repositories {
            for suite in suite.as_ref().map_or(&family[..], |suite| std::slice::from_ref(&suite.0)) {
                sources.push(self.source(url, suite, components, Some(remote))?);
            }
        }
        Ok(sources)
    }

    /// `remote` is `None` for the machine's own sources.
    fn source(&self, url: &str, suite: &str, components: &[Word], remote: Option<&Remote>) -> Result<Source> {
        let components = if components.is_empty() { &self.settings.components } else { components };
        let source = match remote.filter(|_| url::is_http(url)) {
            Some(remote) => Source::reached_by(remote.access(&format!("{url}/"))?, suite, components)?,
            None => Source::new(url, suite, components),
        };
        let is_waived = remote.is_none() && self.machine.as_ref().is_some_and(|machine| machine.is_frozen());
        let is_checked = self.settings.check_valid_until.unwrap_or(!is_waived && url::can_be_replayed(&source.url));
        Ok(Source { may_be_frozen: !is_checked, ..source })
    }

    /// Looks for the security updates beside each mirror of the release.
    fn index_with_security(
        &self,
        sources: &[Source],
        query: Query<'_>,
        remote: &Remote,
        shared: &Repositories,
    ) -> Result<Arc<Index>> {
        let suite = self.settings.suite.as_str();
        let security = format!("{suite}-security");
        let mut candidates = Vec::new();
        if let Some(machine) = &self.machine {
            let beside = url::security_beside(machine.url_of(suite)?);
            candidates.extend(beside.map(|url| self.source(&url, &security, &[], None)));
        }
        candidates
            .extend(self.unnamed_security().map(|(url, parts)| self.source(&url, &security, parts, Some(remote))));
        let mut details = Vec::new();
        for candidate in candidates {
            match shared.index(&[sources, &[candidate?]].concat(), query) {
                Ok(index) if index.security != Security::Missing => return Ok(index),
                Ok(_) => {}
                Err(error) => details.extend([format!("  {}", error.message())].iter().chain(error.details()).cloned()),
            }
        }
        let error = error!(
            "no repository has {security}, so the packages would lack their security updates",
            hint = "add \"URL {security} main\" to `repositories` under `[debian]`, with the URL of a mirror of \
                    debian-security; or write `security = false` there, if this mirror is meant to be all"
        );
        Err(error.with_details(details))
    }

    /// Where the named mirrors of the release may have its security updates, and the components to take from there.
    fn unnamed_security(&self) -> impl Iterator<Item = (String, &[Word])> {
        let is_mirror = |it: &&DebianRepository| it.suite.as_ref().is_none_or(|suite| *suite == self.settings.suite);
        self.settings.repositories.iter().filter(is_mirror).flat_map(|mirror| {
            let itself = mirror.suite.as_ref().map(|_| mirror.url.clone());
            url::security_beside(&mirror.url).into_iter().chain(itself).map(|url| (url, &mirror.components[..]))
        })
    }

    /// apt is run only if the file must be downloaded, and from the machine's own sources.
    pub fn wanted(&self, file: &PoolFile) -> Result<Wanted> {
        ensure!(
            !file.path.split('/').any(|name| name == ".."),
            "the path of {} leads out of the repository",
            file.name,
            hint = "run `scratchkit lock --update`"
        );
        let path = utf8_percent_encode(&file.path, ESCAPED).to_string();
        let serving = |suite: Option<&str>| -> Vec<String> {
            let matching = self.settings.repositories.iter().filter(|it| it.suite.as_ref().map(Word::as_str) == suite);
            matching.map(|repository| repository.url.clone()).collect()
        };
        let mut mirrors = serving(None);
        // Only a guess at the order: each is tried.
        mirrors.sort_by_key(|url| url.contains("security") != is_security(&file.suite));
        let mut urls = [serving(Some(&file.suite)), mirrors].concat();
        if secured_by(&file.suite) == Some(self.settings.suite.as_str()) {
            let unnamed = Vec::from_iter(self.unnamed_security().map(|(url, _)| url).filter(|url| !urls.contains(url)));
            urls.extend(unnamed);
        }
        let mut from: Vec<Location> = urls.into_iter().map(|url| location(url, &path)).collect();
        if let Some(machine) = self.machine.clone().filter(|_| from.is_empty()) {
            let suite = file.suite.clone();
            from.push(Location::Delegated(Delegate(Arc::new(move |to| from_machine(&machine, &suite, &path, to)))));
        }
        let name = format!("{} {}", file.name, file.version);
        ensure!(!from.is_empty(), "no repository has {} for {name}", file.suite, hint = "add one to `repositories`");
        Ok(Wanted { name, digest: file.digest.clone(), size: Some(file.size), from })
    }
}

fn location(repository: String, path: &str) -> Location {
    if url::is_http(&repository) {
        return Location::Url(format!("{repository}/{path}"));
    }
    let path = path.to_owned();
    Location::Delegated(Delegate(Arc::new(move |to| apt::download(&repository, &path, to))))
}

/// A machine that has no source for security updates may still have them beside its mirror.
fn from_machine(machine: &Machine, suite: &str, path: &str, to: &Path) -> Result<()> {
    apt::download(machine.url_of(suite)?, path, to).or_else(|error| {
        let beside = secured_by(suite).and_then(|release| url::security_beside(machine.url_of(release).ok()?));
        beside.and_then(|url| apt::download(&url, path, to).ok()).ok_or(error)
    })
}
