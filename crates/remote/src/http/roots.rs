//! The certificate authorities that are trusted: Mozilla's, the system's and the user's.

use crate::settings::Settings;
use scratchkit_certs::Certificate;
use scratchkit_common::text;
use scratchkit_common::{Result, error};
use std::collections::HashSet;
use std::path::Path;

/// Debian and Alpine, Red Hat, SUSE, and macOS.
const SYSTEM_BUNDLES: [&str; 4] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];

pub(super) fn all(settings: &Settings) -> Result<Vec<Certificate>> {
    let mozilla = webpki_root_certs::TLS_SERVER_ROOT_CERTS.iter().flat_map(|root| scratchkit_certs::read(root));
    let mut roots: Vec<Certificate> = mozilla.flatten().collect();
    // The user did not ask for the system's bundle, and may be unable to repair it.
    roots.extend(SYSTEM_BUNDLES.iter().find_map(|path| read(Path::new(path)).ok()).unwrap_or_default());
    for path in &settings.ca_certificates {
        roots.extend(read(path)?);
    }
    let mut seen = HashSet::new();
    roots.retain(|root| seen.insert(root.der().to_vec()));
    Ok(roots)
}

/// `None` if the user adds no authority.
pub(crate) fn roots_as_pem(settings: &Settings) -> Result<Option<String>> {
    if settings.ca_certificates.is_empty() {
        return Ok(None);
    }
    Ok(Some(String::from_utf8(all(settings)?.iter().flat_map(Certificate::pem).collect())?))
}

fn read(path: &Path) -> Result<Vec<Certificate>> {
    scratchkit_certs::read(&text::read_bytes(path)?)
        .map_err(|refusal| error!("{} {}", path.display(), refusal.cause(), hint = "{}", refusal.cure()))
}
