//! The certificates that the image trusts.

use super::put::put;
use scratchkit_certs::Certificate;
use scratchkit_common::{Context, Result, ensure, error, text};
use scratchkit_definition::{Files, System};
use scratchkit_tree::{Builtin, Content, Entry, OnConflict, Origin, Provider, Tree};
use std::collections::BTreeSet;
use std::path::Path;

pub const BUNDLE: &str = "/etc/ssl/certs/ca-certificates.crt";
/// Only `extra-ca`, for programs that add to roots of their own, and for audits.
pub const EXTRA_BUNDLE: &str = "/usr/local/share/ca-certificates/extra-ca.crt";

/// Where OpenSSL and LibreSSL look when they were built for Alpine or BSD.
pub(crate) const OPENSSL_BUNDLE: &str = "/etc/ssl/cert.pem";
/// The licence of Mozilla's roots asks that its text goes with them.
const ROOTS_LICENSE: (&str, &[u8]) = ("/usr/share/licenses/ca-roots/LICENSE", include_bytes!("ca-roots-license.txt"));
/// The release of webpki-root-certs. Mozilla gives the set no version of its own.
pub const ROOTS_VERSION: &str = "1.0.12";

pub(crate) fn add(tree: &mut Tree, system: &System, files: &Files) -> Result<()> {
    add_bundles(tree, system.ca_roots.unwrap_or(true), extra_certificates(system, files)?)
}

pub(crate) fn add_bundles(tree: &mut Tree, with_roots: bool, extra: BTreeSet<Vec<u8>>) -> Result<()> {
    let mut all = extra.clone();
    if with_roots {
        for root in webpki_root_certs::TLS_SERVER_ROOT_CERTS {
            let root = scratchkit_certs::read(root).map_err(|refusal| error!("a built-in root {}", refusal.cause()))?;
            all.extend(root.iter().map(Certificate::pem));
        }
        let (path, text) = ROOTS_LICENSE;
        put(tree, path, Entry::file(Content::memory(text), 0o644, &Origin::builtin(Builtin::CaRoots)))?;
    }
    if all.is_empty() {
        return Ok(());
    }
    let origin = Origin::builtin(Builtin::CaRoots);
    let extra_origin = Origin::builtin(Builtin::ExtraCa);
    let bundle =
        |set: BTreeSet<Vec<u8>>, origin| Entry::file(Content::memory(Vec::from_iter(set).concat()), 0o644, origin);
    put(tree, BUNDLE, bundle(all, &origin))?;

    put(tree, OPENSSL_BUNDLE, Entry::symlink("certs/ca-certificates.crt", &origin))?;
    if !extra.is_empty() {
        put(tree, EXTRA_BUNDLE, bundle(extra, &extra_origin))?;
    }
    Ok(())
}

/// Adds `extra-ca` to the bundles that a source has put in place of ours.
pub fn restore(tree: &mut Tree, system: &System, files: &Files) -> Result<()> {
    for (path, part) in
        [(BUNDLE, Builtin::CaRoots), (EXTRA_BUNDLE, Builtin::ExtraCa), (OPENSSL_BUNDLE, Builtin::CaRoots)]
    {
        let (found, origin) = (tree.resolve(path).ok(), Origin::builtin(part));
        if system.extra_ca.is_empty()
            || found.as_ref().is_some_and(|found| matches!(found.entry.origin.provider, Provider::Builtin(_)))
        {
            continue;
        }
        let content = found.as_ref().and_then(|found| found.entry.content());
        let mut bundle =
            content.map(|content| content.read_at_most(text::MAX_FILE_SIZE)).transpose()?.unwrap_or_default();
        bundle.push(b'\n');
        bundle.extend(extra_certificates(system, files)?.into_iter().flatten());
        let place = found.map_or_else(|| path.parse(), |found| Ok(found.path))?;
        tree.insert(&place, Entry::file(Content::memory(bundle), 0o644, &origin), OnConflict::Replace)?;
    }
    Ok(())
}

/// As PEM.
pub fn extra_certificates(system: &System, files: &Files) -> Result<BTreeSet<Vec<u8>>> {
    let mut extra = BTreeSet::new();
    for name in &system.extra_ca {
        extra.extend(read(&files.host_path(name.span, name)).at(name.span)?.iter().map(Certificate::pem));
    }
    Ok(extra)
}

fn read(path: &Path) -> Result<Vec<Certificate>> {
    let shown = path.display();
    let metadata = path.metadata().with_context(|| format!("cannot read {shown}"))?;
    ensure!(metadata.is_file(), "{shown} is not a file", hint = "list each certificate file");
    let bytes = Content::host(path.to_owned(), &metadata)
        .read_at_most(scratchkit_certs::MAX_FILE_SIZE)
        .with_context(|| format!("{shown} cannot be used"))?;
    scratchkit_certs::read(&bytes).map_err(|refusal| error!("{shown} {}", refusal.cause(), hint = "{}", refusal.cure()))
}

#[test]
fn the_version_of_the_roots_is_the_pinned_one() {
    assert!(include_str!("../../Cargo.toml").contains(&format!("webpki-root-certs = \"={ROOTS_VERSION}\"")));
}
