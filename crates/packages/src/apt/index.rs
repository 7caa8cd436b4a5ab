//! The verified lists of packages, for one architecture.

use super::state::State;
use super::{Source, decoded, quote, without_logins};
use crate::stanza::Stanza;
use scratchkit_common::{Context, Result, bail, ensure};
use scratchkit_oci::Platform;
use scratchkit_tree::Content;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

const DEBIAN_KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";
const MAX_KEYRING: u64 = 64 << 20;

pub struct Index {
    pub(super) state: State,
    /// As `trixie on arm64`.
    pub(super) title: String,
    /// What `apt-get indextargets` says of each list.
    pub(super) lists: Vec<Stanza>,
    pub(super) names: BTreeSet<String>,
}

impl Index {
    /// A source may be absent from its server, as long as some source has each of the `required` suites.
    pub(crate) fn open(
        sources: &[Source],
        required: &[&str],
        keyring: Option<&Path>,
        platform: Platform,
        with_sources: bool,
    ) -> Result<Self> {
        let mut state = State::new()?;
        let architecture = architecture(platform);
        state.set("APT::Architecture", architecture)?;
        state.set("APT::Architectures", architecture)?;
        state.write("sources.list", sources.iter().map(|source| source.lines(with_sources)).collect::<String>())?;
        reach(&mut state, sources)?;
        trust(&state, keyring)?;
        update(&state)?;
        let lists = Stanza::parse_all(&state.run("apt-get", ["indextargets"])?.stdout()?);
        // A list for `all` is there even where the architecture is not.
        let has = |test: &dyn Fn(&Stanza) -> bool| {
            lists.iter().any(|it| it.get("Identifier") == "Packages" && it.get("Architecture") != "all" && test(it))
        };
        for source in sources {
            let (url, suite) = (base(&source.url), &source.suite);
            let answers = has(&|list| base(list.get("Repo-URI")) == url) || source.access.is_none();
            let is_needed = required.contains(&suite.as_str());
            let lacks = |component: &str| !has(&|it| it.get("Release") == suite && it.get("Component") == component);
            let missing = source.components.iter().find(|component| !answers || is_needed && lacks(component.as_str()));
            if let Some(component) = missing {
                bail!(
                    "{url} has no {suite}/{} for {architecture}",
                    component.as_str(),
                    hint = "check `suite`, `components` and `repositories`, and that the suite has this architecture"
                );
            }
        }
        let names = state.run("apt-cache", ["pkgnames"])?.stdout()?.lines().map(str::to_owned).collect();
        Ok(Self { state, title: format!("{} on {architecture}", required[0]), lists, names })
    }

    pub fn has_package(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// Whether the suite is a release of Debian whose security updates no repository has.
    pub fn lacks_security_updates(&self) -> bool {
        let is_release = |list: &Stanza| list.get("Origin") == "Debian" && !list.get("Version").is_empty();
        self.lists.iter().any(is_release) && !self.lists.iter().any(|list| super::is_security(list.get("Release")))
    }
}

/// A URL in the one spelling in which it can be compared and shown.
pub(super) fn base(url: &str) -> String {
    decoded(&without_logins(url)).trim_end_matches('/').to_owned()
}

/// Debian's name for it.
pub fn architecture(platform: Platform) -> &'static str {
    match platform {
        Platform::ArmV7 => "armhf",
        Platform::Ppc64le => "ppc64el",
        Platform::Amd64 | Platform::Arm64 | Platform::Riscv64 | Platform::S390x => platform.architecture(),
    }
}

fn reach(state: &mut State, sources: &[Source]) -> Result<()> {
    for source in sources {
        let (Some(access), host) = (&source.access, source.host()) else { continue };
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

fn trust(state: &State, keyring: Option<&Path>) -> Result<()> {
    let has_debians = fs::copy(DEBIAN_KEYRING, state.path("keys/debian.gpg")).is_ok();
    let Some(path) = keyring else {
        // A machine without apt lacks both, and apt is the one to name.
        state.run("apt-get", ["--version"])?;
        ensure!(has_debians, "Debian's keys are missing", hint = "install debian-archive-keyring, or set `keyring`");
        return Ok(());
    };
    let read = || Content::host(path.to_owned(), &path.metadata()?).read_at_most(MAX_KEYRING);
    let bytes = read().with_context(|| format!("cannot read the keyring {}", path.display()))?;
    // apt goes by the file's extension, and users do not.
    if let Some(armored) =
        str::from_utf8(&bytes).ok().and_then(|text| Some(&text[text.find("-----BEGIN PGP PUBLIC")?..]))
    {
        return state.write("keys/own.asc", armored.lines().flat_map(|line| [line.trim(), "\n"]).collect::<String>());
    }
    let starts_with_public_key = matches!(bytes.first(), Some(0x98..=0x9a | 0xc6));
    ensure!(
        starts_with_public_key,
        "{} holds no OpenPGP public key",
        path.display(),
        hint = "make it with `gpg --export`"
    );
    state.write("keys/own.gpg", bytes)
}

fn update(state: &State) -> Result<()> {
    let reply = state.run("apt-get", ["update", "--quiet"])?;
    let is_absence =
        |line: &&str| line.starts_with("E: The repository") && line.ends_with("does not have a Release file.");
    let errors = || reply.stderr.lines().filter(|line| line.starts_with("E: "));
    // apt has the same words for a Release file that it may not read, so the status of each answer decides.
    let mut causes =
        reply.stdout.lines().zip(reply.stdout.lines().skip(1)).filter(|(line, _)| line.starts_with("Err:"));
    let refusal = causes.find(|(_, cause)| !cause.trim().starts_with("404") && !cause.contains("File not found"));
    if reply.succeeded || errors().count() > 0 && errors().all(|line| is_absence(&line)) && refusal.is_none() {
        return Ok(());
    }
    let mut said: Vec<&str> = reply.stderr.lines().filter(|line| !is_absence(line)).take(4).collect();
    if let Some((request, cause)) = refusal.filter(|_| said.is_empty()) {
        said = vec![request, cause];
    }
    let said = quote(said.into_iter());
    let mentions = |words: &[&str]| words.iter().any(|word| said.contains(word));
    let (fault, cure) = if mentions(&["GPG error", "OpenPGP", "signature"]) {
        (
            "the repository's signature is not valid",
            "set `[debian] keyring` to its key, or update debian-archive-keyring",
        )
    } else if mentions(&[" 401 ", " 403 "]) {
        ("the repository refuses access", "give a user and a password for its host, in the environment or netrc")
    } else {
        ("apt cannot get the lists of packages", "check the repository's URL, the proxy and the network")
    };
    bail!("{fault}:{said}", hint = "{cure}")
}
