//! Source packages: a `.dsc`, the upstream archives, and Debian's patches.

use super::index::Index;
use crate::pool_file::PoolFile;
use crate::stanza::Stanza;
use crate::suite::is_security;
use crate::version;
use scratchkit_common::{Context, Result, ensure};
use scratchkit_definition::Requirement;

impl Index {
    /// The files of the named or the newest revision, and then of each older one down to `oldest`.
    pub fn source_revisions(&self, package: &Requirement, oldest: Option<&str>) -> Result<Vec<Vec<PoolFile>>> {
        self.answers.get(&format!("sources {package} {oldest:?}"), || self.ask_for_revisions(package, oldest))
    }

    fn ask_for_revisions(&self, package: &Requirement, oldest: Option<&str>) -> Result<Vec<Vec<PoolFile>>> {
        let name = package.name.as_str();
        let mut offers = Stanza::parse_all(&self.apt()?.run("apt-cache", ["showsrc", "--only-source", name])?.stdout);
        offers.retain(|offer| offer.get("Package") == name);
        ensure!(
            !offers.is_empty(),
            "{} has no source package {name}",
            self.title,
            hint = "check the name, and that the mirror has sources"
        );
        let mut sorted = Vec::from_iter(&offers);
        sorted.sort_by(|a, b| version::compare(b.get("Version"), a.get("Version")));
        sorted.dedup_by_key(|offer| offer.get("Version").to_owned());
        let listed = sorted.iter().map(|offer| offer.get("Version")).collect::<Vec<_>>().join(", ");
        sorted.retain(|offer| package.version.as_ref().is_none_or(|version| offer.get("Version") == version));
        ensure!(!sorted.is_empty(), "{} has no source package {package}", self.title, hint = "it has {listed}");

        let mut revisions = Vec::new();
        for offer in sorted {
            if revisions.is_empty()
                || oldest.is_some_and(|oldest| version::compare(offer.get("Version"), oldest).is_ge())
            {
                let files = self.source_files(offer)?;
                revisions
                    .push(files.with_context(|| format!("the repository gives no path, size and SHA-256 for {name}"))?);
            }
        }
        Ok(revisions)
    }

    fn source_files(&self, offer: &Stanza) -> Result<Option<Vec<PoolFile>>> {
        let (version, folder) = (offer.get("Version"), offer.get("Directory"));
        let offers = self.offers(&[offer.get("Package")])?;
        // The same revision has one folder in the security archive, and another in the main one.
        let list = self.targets()?.iter().find(|list| {
            let is_offered =
                offers.iter().any(|[_, has, described]| has == version && described == list.get("Description"));
            is_offered
                && list.get("Identifier") == "Sources"
                && is_security(list.get("Release")) == folder.starts_with("pool/updates/")
        });
        let file = |line: &str| {
            let [checksum, size, name] = line.split_whitespace().collect::<Vec<_>>()[..] else { return None };
            Some(PoolFile {
                // Without the version, so that an update reads as one change in the lock.
                name: format!("{} {}", offer.get("Package"), kind_of(name)),
                version: version.to_owned(),
                suite: list?.get("Release").to_owned(),
                path: format!("{folder}/{name}"),
                size: size.parse().ok()?,
                digest: format!("sha256:{checksum}").parse().ok()?,
            })
        };
        let files: Option<Vec<PoolFile>> = offer.get("Checksums-Sha256").trim().lines().map(file).collect();
        Ok(files.filter(|files| !files.is_empty()))
    }
}

/// As `orig.tar.gz` or `dsc`.
fn kind_of(file: &str) -> &str {
    let start = [".orig", ".debian.tar", ".diff", ".tar", ".dsc"].iter().find_map(|mark| file.rfind(mark));
    start.map_or(file, |start| &file[start + 1..])
}
