//! The cure that is a Debian package.

use super::Missing;
use crate::stages::lookups::Lookups;
use crate::stages::resolve::Resolved;
use scratchkit_common::{Observer, Result, Silent};
use scratchkit_oci::Platform;
use scratchkit_packages::Index;
use scratchkit_sources::Pinning;
use scratchkit_sources::offer::debian_index;
use scratchkit_tree::ImagePath;
use std::collections::BTreeSet;
use std::sync::Arc;

/// How many packages are named for one path.
const SHOWN: usize = 4;
/// A `deb` entry leaves these out unless it has `docs`.
const DOCS: [&str; 3] = ["/usr/share/doc/", "/usr/share/man/", "/usr/share/info/"];

/// Files that common libraries open, and whose names do not tell their package. They serve where there is no index.
const WELL_KNOWN: [(&str, &str); 12] = [
    // getprotobyname and getservbyname read these.
    ("/etc/protocols", "netbase"),
    ("/etc/services", "netbase"),
    // Python, Go and web servers map endings to media types with it.
    ("/etc/mime.types", "media-types"),
    // OpenSSL's settings, under both of their paths.
    ("/etc/ssl/openssl.cnf", "openssl"),
    ("/usr/lib/ssl/openssl.cnf", "openssl"),
    // What ncurses knows of terminals, and readline's settings.
    ("/usr/share/terminfo", "ncurses-base"),
    ("/etc/inputrc", "readline-common"),
    // Whatever draws text asks fontconfig.
    ("/etc/fonts", "fontconfig-config"),
    ("/usr/share/fonts", "fonts-dejavu-core"),
    // libmagic's database.
    ("/usr/share/misc/magic.mgc", "libmagic-mgc"),
    // system and popen run the first; the second is an alternative, which no package lists.
    ("/usr/bin/sh", "dash"),
    ("/usr/bin/awk", "mawk"),
];

/// The report does not depend on a network: without one, a note says what it lacks.
pub(super) fn explain(
    open: Vec<&mut Missing>,
    resolved: &mut Resolved<'_>,
    platform: Platform,
    observer: &dyn Observer,
) {
    let paths = Vec::from_iter(open.iter().flat_map(|missing| missing.paths.clone()));
    if paths.is_empty() {
        return;
    }
    let index = index(resolved, platform);
    let holders = index.clone().and_then(|index| index.holders(&paths));
    if let Err(error) = &holders {
        observer.note(&format!("packages are only guessed from the files' names, because {}", error.message()));
    }
    for missing in open {
        let listed = |path: &ImagePath| Some(listed(path, holders.as_ref().ok()?.get(path)?));
        let guess = |path: &ImagePath| {
            let known = WELL_KNOWN.iter().find(|(start, _)| format!("{path}/").starts_with(&format!("{start}/")));
            let by_name =
                || names_for(path).into_iter().find(|name| index.as_ref().is_ok_and(|it| it.has_package(name)));
            let name = known.map(|(_, name)| (*name).to_owned()).or_else(|| by_name().filter(|_| holders.is_err()))?;
            Some(format!("the package {name} probably has it: write [[add]] deb = [{name:?}]"))
        };
        let _ = missing.try_cure(listed) || missing.try_cure(guess);
    }
}

fn index(resolved: &mut Resolved<'_>, platform: Platform) -> Result<Arc<Index>> {
    let Resolved { files, variants, lock, remote } = resolved;
    let variant = variants.iter().find(|variant| variant.platform == platform).expect("it was built");
    let (debian, entries, repositories) = (&variant.keys.debian, &variant.entries, &Lookups::default().repositories);
    debian_index(&Pinning {
        base: None,
        files,
        debian,
        entries,
        platform,
        lock,
        remote,
        observer: &Silent,
        repositories,
    })
}

fn listed(path: &ImagePath, names: &BTreeSet<String>) -> String {
    // Of several editions, the usual one has the shortest name.
    let mut names = Vec::from_iter(names.iter().map(String::as_str));
    names.sort_by_key(|name| name.len());
    let holders = match names.len() {
        1 => format!("the package {} has", names[0]),
        ..=SHOWN => format!("the packages {} have", names.join(", ")),
        count => format!("the packages {} and {} more have", names[..SHOWN].join(", "), count - SHOWN),
    };
    let docs = if DOCS.iter().any(|folder| path.to_string().starts_with(folder)) { " with docs = true" } else { "" };
    format!("{holders} it: write [[add]] deb = [{:?}]{docs}", names[0])
}

/// Debian's policy names a library's package after its soname, and a program's is often named as the program is.
fn names_for(path: &ImagePath) -> Vec<String> {
    let name = String::from_utf8_lossy(path.name().unwrap_or_default()).to_lowercase().replace('_', "-");
    match name.split_once(".so.") {
        Some((library, version)) => {
            let dash = if library.ends_with(|c: char| c.is_ascii_digit()) { "-" } else { "" };
            ["", "t64"].map(|ending| format!("{library}{dash}{version}{ending}")).into()
        }
        None if matches!(path.parent().relative(), b"usr/bin" | b"usr/sbin") => vec![name],
        None => Vec::new(),
    }
}
