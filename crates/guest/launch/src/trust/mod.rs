//! Certificates that are mounted at run time, added to the bundles that TLS clients read.

mod find;
mod java;

pub use find::MAX_FILE_SIZE;

use crate::environment::Environment;
use crate::{files, store};
use alloc::vec::Vec;
use rustix::io::Errno;
use scratchkit_bare::path::Quoted;
use scratchkit_bare::report::Outcome;
use scratchkit_bare::text;
use scratchkit_certs::Certificate;

/// Starts the name of every bundle, in a folder or in memory.
pub const BUNDLE_PREFIX: &str = "scratchkit-trust-";
/// Starts the line before each added certificate. The rest of the line is the file that it came from.
pub const MARK: &str = "# scratchkit-launch added ";

const IMAGE_BUNDLE: &[u8] = b"/etc/ssl/certs/ca-certificates.crt";

/// Each variable, and those whose file stands in when it is unset. Node adds its file to roots of its own.
const VARIABLES: [(&str, Option<&[&str]>); 5] = [
    ("SSL_CERT_FILE", Some(&[])),
    ("CURL_CA_BUNDLE", Some(&["SSL_CERT_FILE"])),
    ("GIT_SSL_CAINFO", Some(&["SSL_CERT_FILE"])),
    ("REQUESTS_CA_BUNDLE", Some(&["CURL_CA_BUNDLE", "SSL_CERT_FILE"])),
    ("NODE_EXTRA_CA_CERTS", None),
];

pub(crate) struct Added {
    /// Where we looked. It stays the same when a certificate is renewed.
    places: Vec<u8>,
    pem: Vec<u8>,
    certificates: Vec<Certificate>,
}

pub(crate) fn collect(places: &[&[u8]], env: &Environment) -> Outcome<Added> {
    let more = env.get(b"SCRATCHKIT_TRUST").unwrap_or_default().split(|byte| *byte == b':').map(<[u8]>::trim_ascii);
    let (mut found, mut searched) = (find::Found::default(), Vec::new());
    for place in places.iter().copied().chain(more.filter(|place| !place.is_empty())) {
        found.search(place)?;
        searched.extend(text!(place, "\0"));
    }
    let (mut pem, mut certificates) = (Vec::new(), Vec::new());
    for (certificate, file) in found.0 {
        pem.extend(text!("\n", MARK, as_comment(&file), "\n", certificate.pem()));
        certificates.push(certificate);
    }
    Ok(Added { places: searched, pem, certificates })
}

/// A file's name must neither end the line nor look like the start of a PEM block.
fn as_comment(file: &[u8]) -> Vec<u8> {
    let is_safe = |at: usize| matches!(file[at], b' '..=b'~') && !file[..=at].ends_with(b"---");
    (0..file.len()).map(|at| if is_safe(at) { file[at] } else { b'?' }).collect()
}

/// Points each variable at a bundle of what it trusted before and what was added.
pub(crate) fn publish(added: &Added, env: &mut Environment) -> Outcome {
    if added.pem.is_empty() {
        return Ok(());
    }
    let bases = VARIABLES.map(|(name, stand_ins)| {
        let stand_in = stand_ins.map(|names| names.iter().find_map(|name| env.get(name.as_bytes())));
        let base = env.get(name.as_bytes()).or(stand_in.map(|file| file.unwrap_or(IMAGE_BUNDLE)));
        (name, base.unwrap_or_default().to_vec())
    });
    let mut made: Vec<(Vec<u8>, Vec<u8>)> = Vec::new();
    for (name, base) in bases {
        let known = made.iter().find(|(known, _)| *known == base).map(|(_, bundle)| bundle.clone());
        let bundle = known.map_or_else(|| extend(name, &base, added, env), Ok)?;
        env.set(name.as_bytes(), &bundle);
        made.push((base, bundle));
    }
    java::publish(added, env)
}

fn extend(variable: &str, base: &[u8], added: &Added, env: &Environment) -> Outcome<Vec<u8>> {
    let roots = match files::read(base, MAX_FILE_SIZE) {
        Ok(roots) => roots,
        Err(Errno::NOENT) => Vec::new(),
        Err(errno) => {
            return Err(text!(
                "the bundle ",
                Quoted(base),
                " of ",
                variable,
                " ",
                files::unreadable(errno, MAX_FILE_SIZE)
            ));
        }
    };
    // One launcher was started by another.
    if roots.ends_with(&added.pem) {
        return Ok(base.to_vec());
    }
    let purpose = text!(added.places, base);
    store::keep(&[&roots[..], &added.pem].concat(), (BUNDLE_PREFIX, ".pem"), &purpose, env).map_err(no_room)
}

fn no_room(errno: Errno) -> Vec<u8> {
    text!("trust: no folder can hold the bundle, nor can memory under /proc (", errno, "): mount /proc or /tmp")
}
