//! Debian's own repositories among the machine's apt sources. No other source is ever contacted.

use super::state::State;
use super::{authority, decoded, is_security, quote, run, without_logins};
use crate::stanza::Stanza;
use scratchkit_common::{Context, Result, ensure, error};
use std::fs::File;
use std::io;
use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;

const HELPER: &str = "/usr/lib/apt/apt-helper";

/// It asks apt only when a URL is needed.
#[derive(Default)]
pub(crate) struct Machine(OnceLock<Result<Urls>>);

/// Each ends in a slash.
struct Urls {
    main: String,
    security: String,
}

impl Machine {
    pub(crate) fn url_of(&self, suite: &str) -> Result<&str> {
        let urls = self.0.get_or_init(discover).as_ref().map_err(|error| error!("{error:#}"))?;
        Ok(if is_security(suite) { &urls.security } else { &urls.main })
    }

    /// Only apt knows the machine's proxies, logins and transports.
    pub(crate) fn download(&self, suite: &str, path: &str, to: &Path) -> Result<()> {
        let (url, mut state) = (self.url_of(suite)?, State::new()?);
        let plain = without_logins(url);
        // A login in the source's URL must stay off the command line.
        if let Some((login, _)) = url.split('/').nth(2).and_then(|authority| authority.rsplit_once('@')) {
            let (user, password) = login.split_once(':').unwrap_or((login, ""));
            let (user, password) = (decoded(user), decoded(password));
            ensure!(
                !user.contains(char::is_whitespace) && !password.contains(char::is_whitespace),
                "the login for {plain} has a space, which apt's auth.conf cannot hold",
                hint = "name the repository in your configuration, with its login in the environment"
            );
            state.write("auth.conf", format!("machine {plain} login {user} password {password}\n"))?;
            state.set_path("Dir::Etc::netrc", "auth.conf")?;
        }
        let file = std::path::absolute(state.path("download"))?;
        let reply = state.run(HELPER, ["download-file", &format!("{plain}{path}"), &file.to_string_lossy()])?;
        ensure!(
            reply.succeeded,
            "apt cannot download it:{}",
            quote(reply.stderr.lines().filter(|line| *line != "E: Download Failed")),
            hint = "mirrors drop old packages, and may list one before they serve it; \
             build from a vendor folder (`scratchkit vendor`), or run `scratchkit lock --update`"
        );
        Ok(io::copy(&mut File::open(file)?, &mut File::create(to)?).map(drop)?)
    }
}

fn discover() -> Result<Urls> {
    let targets = |flags: &[&str]| -> Result<Vec<Stanza>> {
        let mut apt = Command::new("apt-get");
        Ok(Stanza::parse_all(&run(apt.arg("indextargets").args(flags).arg("Created-By: Packages"))?.stdout()?))
    };
    // The second needs the machine's own lists, which may be missing or damaged.
    choose(&targets(&["--no-release-info"])?, &targets(&[]).unwrap_or_default())
        .context("this machine's apt has no source for Debian")
        .hint("name a mirror in `[debian] repositories`")
}

/// A wrong choice cannot do harm, because only Debian's keys are trusted.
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
            target.get("Component").ends_with("main") && is_security(target.get("Release")) == wants_security
        });
        // Of equals, the last is the maximum, and the first is wanted.
        fitting.map(|target| target.get("Repo-URI")).rev().max_by_key(likeness)
    };
    let security = best(true, None);
    let main = best(false, security)?;
    Some(Urls { main: main.to_owned(), security: security.unwrap_or(main).to_owned() })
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
}
