//! Debian's own repositories among the machine's apt sources. No other source is ever contacted.

use super::release::{Release, stem};
use super::run::run;
use super::state::NO_BINARY_CACHE;
use crate::stanza::Stanza;
use crate::suite::{is_security, secured_by};
use crate::url::authority;
use scratchkit_common::{Context, Result};
use std::fs;
use std::process::Command;
use std::sync::OnceLock;

/// Suites that no other distribution has. A later release is known by the Origin of its lists.
const DEBIAN_SUITES: [&str; 9] =
    ["jessie", "stretch", "buster", "bullseye", "bookworm", "trixie", "forky", "duke", "sid"];
/// Vendors use these names too.
const ALIASES: [&str; 5] = ["oldoldstable", "oldstable", "stable", "testing", "unstable"];

/// It asks apt only when a URL is needed.
#[derive(Default)]
pub(crate) struct Machine(OnceLock<Result<Urls>>);

/// Each ends in a slash.
struct Urls {
    main: String,
    security: String,
    /// The machine's entry for one of them turns off the check of Valid-Until.
    is_frozen: bool,
}

impl Machine {
    pub(crate) fn url_of(&self, suite: &str) -> Result<&str> {
        let urls = self.urls()?;
        Ok(if is_security(suite) { &urls.security } else { &urls.main })
    }

    pub(crate) fn is_frozen(&self) -> bool {
        self.urls().is_ok_and(|urls| urls.is_frozen)
    }

    fn urls(&self) -> Result<&Urls> {
        self.0.get_or_init(discover).as_ref().map_err(Clone::clone)
    }
}

fn discover() -> Result<Urls> {
    // apt would first read every list of the machine, which takes a second. It has none for this architecture.
    let quickly = ["-oAPT::Architecture=none", "-oAPT::Architectures=none", "-oDir::State::status=/dev/null"];
    let mut apt = Command::new("apt-get");
    apt.args(NO_BINARY_CACHE).args(quickly).args(["indextargets", "--no-release-info", "Created-By: Packages"]);
    let configured = Stanza::parse_all(&run(&mut apt)?.stdout()?);
    // The machine's own Release files may be missing or damaged.
    let fetched = configured.iter().filter_map(|target| {
        let release = Release::read(stem(target.get("Filename"), target.get("MetaKey")).as_ref());
        let origin = release.origin().or(release.files.first().map(|_| ""))?;
        Stanza::parse_all(&format!("Repo-URI: {}\nOrigin: {origin}", target.get("Repo-URI"))).pop()
    });
    choose(&configured, &Vec::from_iter(fetched))
        .context("this machine's apt has no source for Debian")
        .hint("name a mirror of Debian: write `repositories = [\"URL\"]` under `[debian]`, or set SCRATCHKIT_DEBIAN_REPOSITORIES")
}

/// Ubuntu's archive, and most vendors' repositories, fail this. So does the installer's disc, which has few packages.
fn may_be_debians(target: &Stanza, fetched: &[Stanza]) -> bool {
    let (url, suite) = (target.get("Repo-URI"), target.get("Release"));
    let release = secured_by(suite).or(suite.strip_suffix("-updates")).unwrap_or(suite);
    let origin = fetched.iter().find(|list| list.get("Repo-URI") == url).map(|list| list.get("Origin"));
    let is_likely = origin.is_none() && ALIASES.contains(&release) && url.contains("debian");
    !url.starts_with("cdrom:") && (origin == Some("Debian") || DEBIAN_SUITES.contains(&release) || is_likely)
}

/// apt does not print an entry's options, so they are read from its file.
fn accepts_expired(target: &Stanza) -> bool {
    let file = target.get("Sourcesentry").rsplit_once(':').and_then(|(file, _)| fs::read_to_string(file).ok());
    let text = file.unwrap_or_default().to_ascii_lowercase().replace(": ", "=");
    let mut lines = text.lines().filter_map(|line| line.split('#').next());
    lines.any(|line| line.contains("check-valid-until=no") || line.contains("check-valid-until=false"))
}

/// A wrong choice among the likely ones fails the check of signatures, because only Debian's keys are trusted.
fn choose(configured: &[Stanza], fetched: &[Stanza]) -> Option<Urls> {
    let best = |wants_security: bool, neighbour: Option<&str>| {
        let likeness = |url: &&str| {
            let any = |targets: &[Stanza], field, test: fn(&str) -> bool| {
                targets.iter().any(|target| target.get("Repo-URI") == *url && test(target.get(field)))
            };
            [
                any(fetched, "Origin", |origin| origin == "Debian"),
                any(configured, "Release", |suite| suite.ends_with("-updates")),
                neighbour.is_some_and(|neighbour| authority(neighbour) == authority(url)),
                matches!(url.splitn(4, '/').nth(3), Some("debian/" | "debian-security/")),
                url.contains("debian"),
            ]
        };
        let fitting = configured.iter().filter(|target| {
            target.get("Component").ends_with("main")
                && is_security(target.get("Release")) == wants_security
                && may_be_debians(target, fetched)
        });
        // Of equals, the last is the maximum, and the first is wanted.
        fitting.map(|target| target.get("Repo-URI")).rev().max_by_key(likeness)
    };
    let security = best(true, None);
    let main = best(false, security)?;
    let security = security.unwrap_or(main);
    let is_frozen = configured.iter().any(|it| [main, security].contains(&it.get("Repo-URI")) && accepts_expired(it));
    Some(Urls { main: main.to_owned(), security: security.to_owned(), is_frozen })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn targets(lines: &[&str]) -> Vec<Stanza> {
        let stanza = |line: &&str| -> String {
            let fields = ["Repo-URI", "Release", "Component", "Origin"].into_iter().zip(line.split(' '));
            fields.map(|(name, value)| format!("{name}: {value}\n")).collect()
        };
        Stanza::parse_all(&lines.iter().map(stanza).collect::<Vec<_>>().join("\n"))
    }

    #[test]
    fn debian_is_found_behind_sources_that_look_like_it() {
        let others = ["http://a/linux/debian/ bookworm stable", "http://b/stable/debian/ bookworm main"];
        let ours = "http://m/repo/ bookworm main";
        let cases: [(&[&str], &[&str], _); 4] = [
            (&[ours], &["http://m/repo/ bookworm main Debian"], "http://m/repo/"),
            (&[ours, "http://m/repo/ bookworm-updates main"], &[], "http://m/repo/"),
            (&[ours, "http://m/fixes/ bookworm-security main"], &[], "http://m/repo/"),
            (&["http://m/debian/ sid main"], &[], "http://m/debian/"),
        ];
        for (configured, fetched, main) in cases {
            assert_eq!(choose(&targets(&[&others, configured].concat()), &targets(fetched)).unwrap().main, main);
        }
        assert!(choose(&targets(&others[..1]), &[]).is_none());
    }

    #[test]
    fn ubuntu_and_its_vendors_are_never_taken_for_debian() {
        let ubuntu = [
            "mirror+file:/etc/apt/apt-mirrors.txt/ noble main Ubuntu",
            "http://m/ubuntu/ noble-updates main Ubuntu",
            "http://m/ubuntu/ noble-security main Ubuntu",
            "http://vendor/deb/ stable main Vendor",
        ];
        assert!(choose(&targets(&ubuntu), &[]).is_none() && choose(&targets(&ubuntu), &targets(&ubuntu)).is_none());
        let urls = choose(&targets(&[&ubuntu[..], &["http://d/x/ trixie main"]].concat()), &[]).unwrap();
        assert_eq!([urls.main, urls.security], ["http://d/x/"; 2]);
    }
}
