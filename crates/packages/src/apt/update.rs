//! Has apt fetch the lists of packages, and explains why it could not.

use super::run::{Reply, quote};
use super::source::Source;
use super::state::State;
use crate::url::base;
use scratchkit_common::{Result, error};

const EXPIRED: &str = " is expired";

pub(super) struct Update {
    reply: Reply,
    /// What apt said of the lists that are past their Valid-Until.
    expired: Vec<String>,
}

pub(super) fn update(state: &State, sources: &[Source], with_sources: bool) -> Result<Update> {
    let attempt = |accepts_expired| {
        let lines = sources.iter().map(|source| source.lines(with_sources, accepts_expired));
        state.write("sources.list", lines.collect::<String>())?;
        // Reading the lists takes seconds, and is not needed where the answers are known.
        state.run("apt-get", ["update", "--quiet", "-opkgCacheFile::Generate=false"])
    };
    let reply = attempt(false)?;
    let expired = Vec::from_iter(reply.stderr.lines().filter(|line| line.contains(EXPIRED)).map(base));
    Ok(Update { reply: if expired.is_empty() { reply } else { attempt(true)? }, expired })
}

impl Update {
    pub(super) fn judge(&self) -> Result<()> {
        judge(&self.reply)
    }

    /// `url` is the folder of a suite.
    pub(super) fn found_expired(&self, url: &str) -> bool {
        self.expired.iter().any(|line| line.contains(&format!("{url}/")))
    }

    /// The server no longer has, or no longer signs, a suite whose files apt started from.
    pub(super) fn misses_earlier_release(&self) -> bool {
        self.reply.stderr.lines().any(|line| line.starts_with("E: The repository") && line.contains(" no longer "))
    }
}

/// A suite that its server does not have is no failure.
fn judge(reply: &Reply) -> Result<()> {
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
    let mentions = |words: &[&str]| words.iter().any(|word| said.iter().any(|line| line.contains(word)));
    let (fault, cure) = if mentions(&["GPG error", "OpenPGP", "signature"]) {
        (
            "the repository's signature is not valid",
            "set `[debian] keyring` to its key, or update debian-archive-keyring",
        )
    } else if mentions(&[EXPIRED]) {
        (
            "the repository's lists are past their Valid-Until, so they may lack security updates",
            "if the mirror is frozen on purpose, write `check-valid-until = false` under `[debian]`",
        )
    } else if mentions(&[" 401 ", " 403 "]) {
        ("the repository refuses access", "give a user and a password for its host, in the environment or netrc")
    } else {
        ("apt cannot get the lists of packages", "check the repository's URL, the proxy and the network")
    };
    Err(error!("{fault}", hint = "{cure}").with_details(said))
}
