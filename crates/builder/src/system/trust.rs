//! The certificates that the image trusts.

use super::{LAYER, put};
use crate::definition::{Files, Locate, System};
use scratchkit_certs::Certificate;
use scratchkit_common::{Context, Result, ensure, error};
use scratchkit_tree::{Content, Entry, Origin, Tree};
use std::collections::BTreeSet;
use std::path::Path;

pub(crate) const BUNDLE: &str = "/etc/ssl/certs/ca-certificates.crt";
/// Only `extra-ca`, for programs that add to roots of their own, and for audits.
pub(crate) const EXTRA_BUNDLE: &str = "/usr/local/share/ca-certificates/extra-ca.crt";

pub(crate) const ROOTS_LABEL: &str = "[system] ca-roots and extra-ca";
pub(crate) const EXTRA_LABEL: &str = "[system] extra-ca";

pub(super) fn add(tree: &mut Tree, system: &System, files: &Files) -> Result<()> {
    let mut extra = BTreeSet::new();
    for name in &system.extra_ca {
        extra.extend(read(&files.host_path(name.span, name)).locate(name.span)?.iter().map(Certificate::pem));
    }
    let mut all = extra.clone();
    if system.ca_roots.unwrap_or(true) {
        for root in webpki_root_certs::TLS_SERVER_ROOT_CERTS {
            let root = scratchkit_certs::read(root).map_err(|refusal| error!("a built-in root {}", refusal.cause()))?;
            all.extend(root.iter().map(Certificate::pem));
        }
    }
    if all.is_empty() {
        return Ok(());
    }
    let origin = Origin::new(ROOTS_LABEL, LAYER);
    let extra_origin = Origin::new(EXTRA_LABEL, LAYER);
    let bundle =
        |set: BTreeSet<Vec<u8>>, origin| Entry::file(Content::memory(Vec::from_iter(set).concat()), 0o644, origin);
    put(tree, BUNDLE, bundle(all, &origin))?;
    // Where OpenSSL and LibreSSL look when they were built for Alpine or BSD.
    put(tree, "/etc/ssl/cert.pem", Entry::symlink("certs/ca-certificates.crt", &origin))?;
    if !extra.is_empty() {
        put(tree, EXTRA_BUNDLE, bundle(extra, &extra_origin))?;
    }
    Ok(())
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
