//! Findings about what files hold.

use super::sample::File;
use super::{Check, Finding, keys};
use scratchkit_common::Result;
use scratchkit_tree::Tree;
use std::io::Read;

/// How much of a file is searched for a key, in a sample and where every file is read.
const QUICK: u64 = 16 << 10;
const THOROUGH: u64 = 1 << 20;
/// Where certificates are added by hand: on Debian and Alpine (and by `extra-ca`), on Fedora, and on SUSE.
const EXTRA_CERTIFICATES: [&str; 3] =
    ["/usr/local/share/ca-certificates", "/etc/pki/ca-trust/source/anchors", "/etc/pki/trust/anchors"];

/// Opens each file once, to look for keys. Returns the ELF files, which may hold a key's marker or a test key.
pub(super) fn read<'a>(
    files: impl Iterator<Item = File<'a>>,
    is_thorough: bool,
    findings: &mut Vec<Finding>,
) -> Result<Vec<File<'a>>> {
    let (mut binaries, mut buffer) = (Vec::new(), vec![0; if is_thorough { THOROUGH } else { QUICK } as usize]);
    for (path, entry) in files {
        let Some(content) = entry.content() else { continue };
        let size = content.size().min(buffer.len() as u64) as usize;
        let head = &mut buffer[..size];
        content.open()?.read_exact(head)?;
        if head.starts_with(b"\x7fELF") {
            binaries.push((path, entry));
        } else if keys::is_in(head) {
            let hint = "leave it out, and mount it as a secret";
            findings.push(Finding::about(Check::PrivateKey, &path, "holds a private key", hint));
        }
    }
    Ok(binaries)
}

pub(super) fn expired_certificates(tree: &Tree) -> Result<Vec<Finding>> {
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
