//! Certificates that were added by hand, and have expired.

use crate::finding::Finding;
use scratchkit_common::Result;
use scratchkit_definition::Check;
use scratchkit_tree::Tree;

/// Where certificates are added by hand: on Debian and Alpine (and by `extra-ca`), on Fedora, and on SUSE.
const EXTRA_CERTIFICATES: [&str; 3] =
    ["/usr/local/share/ca-certificates", "/etc/pki/ca-trust/source/anchors", "/etc/pki/trust/anchors"];

pub(crate) fn expired_certificates(tree: &Tree) -> Result<Vec<Finding>> {
    let (now, mut findings) = (format!("{:.0}", jiff::Timestamp::now()), Vec::new());
    let folders = EXTRA_CERTIFICATES.iter().filter_map(|folder| tree.resolve(folder).ok());
    for (path, _) in folders.flat_map(|folder| tree.below(&folder.path)) {
        let Some(content) = tree.resolve(path.relative()).ok().and_then(|found| found.entry.content()) else {
            continue;
        };
        for certificate in scratchkit_certs::read(&content.head(scratchkit_certs::MAX_FILE_SIZE)?).unwrap_or_default() {
            let end = String::from_utf8_lossy(&certificate.expires()).into_owned();
            if end < now {
                let what =
                    format!("holds {:?}, which expired at {end}", String::from_utf8_lossy(certificate.subject()));
                findings.push(Finding::about(Check::ExpiredCertificate, &path, &what, "replace it, or remove it"));
            }
        }
    }
    Ok(findings)
}
