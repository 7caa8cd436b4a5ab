//! Which repositories stand for a suite, and where a file of theirs is had.

use crate::apt::{self, Index, Machine, Source};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use scratchkit_common::{Context, Result, ensure};
use scratchkit_definition::{DebianRepository, Word};
use scratchkit_oci::{Digest, Platform};
use scratchkit_remote::{Delegate, Location, Remote, Wanted};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

/// Object stores read a `+` as a space, so it is among these.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// A file that a signed index lists. It names no host, so any mirror can serve it.
#[derive(Clone)]
pub struct PoolFile {
    pub name: String,
    pub version: String,
    pub suite: String,
    /// Below the repository's URL.
    pub path: String,
    pub size: u64,
    pub digest: Digest,
}

pub struct Archive {
    suite: Word,
    components: Vec<Word>,
    keyring: Option<PathBuf>,
    named: Vec<DebianRepository>,
    /// Where none of `named` has the suite itself.
    machine: Option<Arc<Machine>>,
}

impl Archive {
    /// Debian itself comes from `named`, or else from the user's configuration, or else from the machine's sources.
    pub fn new(
        suite: Word,
        components: Vec<Word>,
        mut named: Vec<DebianRepository>,
        keyring: Option<PathBuf>,
        remote: &Remote,
    ) -> Result<Self> {
        let has_suite =
            |named: &[DebianRepository]| named.iter().any(|it| it.suite.as_ref().is_none_or(|has| *has == suite));
        if !has_suite(&named) {
            for text in remote.debian_repositories() {
                named.push(text.parse().context("your configuration names an unusable Debian repository")?);
            }
        }
        let mut machine: Option<Arc<Machine>> = (!has_suite(&named)).then(Arc::default);
        // apt knows nothing of mirror rules, so sources that one applies to are reached as named ones are.
        let is_ruled =
            |machine: &mut Arc<Machine>| remote.rewrites(|| Some(format!("{}/", machine.url_of(&suite.0).ok()?)));
        if let Some(machine) = machine.take_if(is_ruled) {
            let urls = BTreeSet::from([machine.url_of(&suite.0)?, machine.url_of(&format!("{}-security", suite.0))?]);
            named.extend(urls.into_iter().map(str::parse).collect::<Result<Vec<_>>>()?);
        }
        Ok(Self { suite, components, keyring, named, machine })
    }

    /// Has apt fetch the lists of packages and check their signatures.
    pub fn index(&self, platform: Platform, with_sources: bool, remote: &Remote) -> Result<Index> {
        ensure!(
            !remote.is_offline(),
            "the lock does not have these packages, and --offline forbids asking for them",
            hint = "run `scratchkit vendor` where there is a network"
        );
        let family = ["", "-updates", "-security"].map(|ending| format!("{}{ending}", self.suite.0));
        let mut sources = Vec::new();
        if let Some(machine) = &self.machine {
            for suite in &family {
                let url = machine.url_of(suite)?.to_owned();
                sources.push(Source { url, suite: suite.clone(), components: self.components.clone(), access: None });
            }
        }
        for DebianRepository { url, suite, components } in &self.named {
            let components = if components.is_empty() { &self.components } else { components };
            for suite in suite.as_ref().map_or(&family[..], |suite| std::slice::from_ref(&suite.0)) {
                sources.push(Source::reached_by(remote.access(&format!("{url}/"))?, suite, components)?);
            }
        }
        let explicit = self.named.iter().filter_map(|repository| repository.suite.as_ref());
        let required: Vec<&str> = [&self.suite].into_iter().chain(explicit).map(Word::as_str).collect();
        Index::open(&sources, &required, self.keyring.as_deref(), platform, with_sources)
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
        let serving = |suite: Option<&str>| -> Vec<&str> {
            let matching = self.named.iter().filter(|it| it.suite.as_ref().map(Word::as_str) == suite);
            matching.map(|repository| repository.url.as_str()).collect()
        };
        let mut mirrors = serving(None);
        // Only a guess at the order: each is tried.
        mirrors.sort_by_key(|url| url.contains("security") != apt::is_security(&file.suite));
        let urls = [serving(Some(&file.suite)), mirrors].concat();
        let mut from: Vec<Location> = urls.iter().map(|url| Location::Url(format!("{url}/{path}"))).collect();
        if let Some(machine) = self.machine.clone().filter(|_| from.is_empty()) {
            let suite = file.suite.clone();
            from.push(Location::Delegated(Delegate(Arc::new(move |to| machine.download(&suite, &path, to)))));
        }
        let name = format!("{} {}", file.name, file.version);
        ensure!(!from.is_empty(), "no repository has {} for {name}", file.suite, hint = "add one to `repositories`");
        Ok(Wanted { name, digest: file.digest.clone(), size: Some(file.size), from })
    }
}
