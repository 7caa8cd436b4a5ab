//! The verified lists of packages, for one architecture.

use super::answers::Answers;
use super::lists::Lists;
use super::release::{Release, stem};
use super::repositories::Repositories;
use super::source::Source;
use super::state::State;
use super::store::Store;
use crate::stanza::Stanza;
use crate::suite::{is_flat, is_security, secured_by};
use crate::url::{base, host};
use scratchkit_common::{Context, Result, ensure};
use scratchkit_oci::Platform;
use scratchkit_tree::Content;
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::Path;
use std::sync::{Arc, OnceLock};

const DEBIAN_KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";
const MAX_KEYRING: u64 = 64 << 20;

pub struct Index {
    state: State,
    store: Arc<Store>,
    lists: Lists,
    pub(super) answers: Answers,
    /// As `trixie on arm64`.
    pub(super) title: String,
    /// What `apt-get indextargets` says of each list, once apt has read them.
    targets: OnceLock<Result<Vec<Stanza>>>,
    /// Sorted.
    pub(super) names: Vec<String>,
    pub(crate) security: Security,
    /// A list is past its Valid-Until.
    pub(crate) is_expired: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Query<'a> {
    /// The suites that some source must have. The first is the release.
    pub(crate) required: &'a [&'a str],
    pub(crate) keyring: Option<&'a Path>,
    pub(crate) platform: Platform,
    pub(crate) with_sources: bool,
    /// Valid-Until is checked even if the machine's apt is set not to.
    pub(crate) insists_on_dates: bool,
}

/// Whether the lists include the security updates of the release.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Security {
    Included,
    /// The suite is no numbered release of Debian: it is sid, testing, or someone else's.
    NotExpected,
    /// Their repository is there, and does not serve the architecture.
    NotForArchitecture,
    Missing,
}

impl Index {
    /// A source may be absent from its server, as long as some source has each of the required suites.
    pub(super) fn open(
        repositories: &Repositories,
        sources: &[Source],
        query: Query<'_>,
        keyring: Option<Keyring>,
        terms: &str,
    ) -> Result<Self> {
        // A machine without apt also lacks Debian's keys, and apt is the one to name.
        let (apt_version, store) = (repositories.apt_version()?, repositories.store()?);
        let mut state = State::new()?;
        let architecture = architecture(query.platform);
        state.set("APT::Architecture", architecture)?;
        state.set("APT::Architectures", architecture)?;
        if query.insists_on_dates {
            state.set("Acquire::Check-Date", "true")?;
            state.set("Acquire::Check-Valid-Until", "true")?;
        }
        reach(&mut state, sources)?;
        trust(&state, keyring)?;
        let lists = Lists::fetch(&state, sources, query.with_sources, terms, &store, &repositories.verified)?;

        let named = sources.iter().map(|it| {
            let components = Vec::from_iter(it.components.iter().map(|component| component.as_str()));
            (base(&it.url), &it.suite, components, it.access.is_some())
        });
        let asked = format!("{architecture} {} {:?} {:?}", query.with_sources, query.required, Vec::from_iter(named));
        let mut index = Self {
            answers: Answers::new(store.clone(), &asked, &format!("{apt_version} {}", lists.fingerprint)),
            title: format!("{} on {architecture}", query.required[0]),
            targets: OnceLock::new(),
            names: Vec::new(),
            security: Security::NotExpected,
            is_expired: lists.is_expired,
            state,
            store,
            lists,
        };
        (index.security, index.names) = index.answers.get("survey", || index.survey(sources, query))?;
        Ok(index)
    }

    /// Checks that the required suites are there, and lists their packages.
    fn survey(&self, sources: &[Source], query: Query<'_>) -> Result<(Security, Vec<String>)> {
        self.answers.retire();
        let (state, lists) = (self.apt()?, self.targets()?);
        let mut signed = Stanza::parse_all(&state.run("apt-get", ["indextargets", "--no-release-info"])?.stdout()?);
        signed.retain(has_release_file);
        // A list for `all` is there even where the architecture is not.
        let is_native = |list: &&Stanza| list.get("Identifier") == "Packages" && list.get("Architecture") != "all";
        let found = Found { signed, lists: lists.iter().filter(is_native).collect() };
        for source in sources {
            found.require(source, query)?;
        }
        let mut names = Vec::from_iter(state.run("apt-cache", ["pkgnames"])?.stdout()?.lines().map(str::to_owned));
        names.sort_unstable();
        Ok((found.security(query.required[0]), names))
    }

    /// apt, once it has the lists in its binary form. Runs side by side then share that, and none writes it.
    pub(super) fn apt(&self) -> Result<&State> {
        self.targets().map(|_| &self.state)
    }

    pub(super) fn targets(&self) -> Result<&[Stanza]> {
        let read = || {
            self.lists.verify(&self.state, &self.store)?;
            Ok(Stanza::parse_all(&self.state.run("apt-get", ["indextargets"])?.stdout()?))
        };
        self.targets.get_or_init(read).as_deref().map_err(Clone::clone)
    }

    pub fn has_package(&self, name: &str) -> bool {
        self.names.binary_search_by(|known| known.as_str().cmp(name)).is_ok()
    }
}

/// What the servers turned out to have.
struct Found<'a> {
    /// The lists that were asked for in a suite that exists.
    signed: Vec<Stanza>,
    /// The lists of packages that exist for the architecture.
    lists: Vec<&'a Stanza>,
}

impl Found<'_> {
    fn require(&self, source: &Source, query: Query<'_>) -> Result<()> {
        let (url, suite) = (base(&source.url), source.suite.as_str());
        let answers = source.access.is_none() || self.signed.iter().any(|list| base(list.get("Repo-URI")) == url);
        let lists = Vec::from_iter(self.lists.iter().filter(|list| suite_of(list) == suite));
        if is_flat(suite) {
            ensure!(
                lists.iter().any(|list| base(list.get("Repo-URI")) == url),
                "{url} has no signed list of packages in {suite}",
                hint = "a flat repository needs the files InRelease and Packages there"
            );
        }
        let is_for_others =
            is_security(suite) && lists.is_empty() && self.signed.iter().any(|list| suite_of(list) == suite);
        let is_needed = query.required.contains(&suite) && !is_for_others;
        for component in &source.components {
            ensure!(
                answers && (!is_needed || lists.iter().any(|list| list.get("Component") == component.as_str())),
                "{url} has no {suite}/{} for {}",
                component.as_str(),
                architecture(query.platform),
                hint = "check `suite`, `components` and `repositories`, and that the suite has this architecture"
            );
        }
        Ok(())
    }

    fn security(&self, suite: &str) -> Security {
        let is_numbered =
            |version: &str| !version.is_empty() && version.chars().all(|c| c.is_ascii_digit() || c == '.');
        let release = self
            .lists
            .iter()
            .find(|list| suite_of(list) == suite && list.get("Origin") == "Debian" && is_numbered(list.get("Version")));
        let Some(release) = release.filter(|_| !is_security(suite)) else { return Security::NotExpected };
        let names = [suite, release.get("Codename"), release.get("Suite")];
        let secures = |list: &Stanza| secured_by(suite_of(list)).is_some_and(|name| names.contains(&name));
        if self.lists.iter().any(|list| secures(list)) {
            Security::Included
        } else if self.signed.iter().any(secures) {
            Security::NotForArchitecture
        } else {
            Security::Missing
        }
    }
}

/// As it is written in the sources. apt prints the folder `/` of a flat repository as nothing.
pub(super) fn suite_of(list: &Stanza) -> &str {
    Some(list.get("Release")).filter(|suite| !suite.is_empty()).unwrap_or("/")
}

fn has_release_file(list: &Stanza) -> bool {
    !Release::read(stem(list.get("Filename"), list.get("MetaKey")).as_ref()).files.is_empty()
}

/// Debian's name for it.
pub fn architecture(platform: Platform) -> &'static str {
    match platform {
        Platform::ArmV7 => "armhf",
        Platform::Ppc64le => "ppc64el",
        // Debian's armhf needs version 7.
        Platform::ArmV5 | Platform::ArmV6 => "armel",
        Platform::I386 => "i386",
        Platform::Mipsle => "mipsel",
        Platform::Mips64le => "mips64el",
        other => other.architecture(),
    }
}

fn reach(state: &mut State, sources: &[Source]) -> Result<()> {
    for source in sources {
        let (Some(access), host) = (&source.access, host(&source.url)) else { continue };
        for scheme in ["http", "https"] {
            state.set(&format!("Acquire::{scheme}::Proxy::{host}"), access.proxy.as_deref().unwrap_or("DIRECT"))?;
        }
        if let Some(roots) = &access.roots {
            state.write("roots.pem", roots)?;
            state.set_path("Acquire::https::CaInfo", "roots.pem")?;
        }
    }
    Ok(())
}

fn trust(state: &State, keyring: Option<Keyring>) -> Result<()> {
    let has_debians = fs::copy(DEBIAN_KEYRING, state.path("keys/debian.gpg")).is_ok();
    let Some((name, bytes)) = keyring else {
        ensure!(has_debians, "Debian's keys are missing", hint = "install debian-archive-keyring, or set `keyring`");
        return Ok(());
    };
    state.write(name, bytes)
}

/// The name under which apt reads it, and its bytes.
pub(super) type Keyring = (&'static str, Vec<u8>);

pub(super) fn read_keyring(path: &Path) -> Result<Keyring> {
    let read = || Content::host(path.to_owned(), &path.metadata()?).read_at_most(MAX_KEYRING);
    let bytes = read().with_context(|| format!("cannot read the keyring {}", path.display()))?;
    // apt goes by the file's extension, and users do not.
    if let Some(armored) =
        str::from_utf8(&bytes).ok().and_then(|text| Some(&text[text.find("-----BEGIN PGP PUBLIC")?..]))
    {
        return Ok(("keys/own.asc", String::from_iter(armored.lines().flat_map(|line| [line.trim(), "\n"])).into()));
    }
    let starts_with_public_key = matches!(bytes.first(), Some(0x98..=0x9a | 0xc6));
    ensure!(
        starts_with_public_key,
        "{} holds no OpenPGP public key",
        path.display(),
        hint = "make it with `gpg --export`"
    );
    Ok(("keys/own.gpg", bytes))
}
