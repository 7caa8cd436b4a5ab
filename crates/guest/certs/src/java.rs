//! Java's trust store in the format JKS, which every release of Java reads without a password.

use crate::{Certificate, sha1};
use alloc::vec::Vec;

/// Where Debian's runtimes look.
pub const STORE: &str = "/etc/ssl/certs/java/cacerts";

/// The magic number and the version.
const START: &[u8] = b"\xfe\xed\xfe\xed\0\0\0\x02";
const TRUSTED_CERTIFICATE: u32 = 2;
/// 2000-01-01, like an image's files.
const MILLISECONDS: u64 = 946_684_800_000;
/// What the checksum starts with: the password of every trust store, in UTF-16, and the format's fixed words.
const SALT: &[u8] = b"\0c\0h\0a\0n\0g\0e\0i\0tMighty Aphrodite";
const CHECKSUM_SIZE: usize = 20;

pub fn store(certificates: &[Certificate]) -> Vec<u8> {
    encode(0, &[], b"root-", certificates)
}

/// A store with more certificates. `None` if it has another format.
pub fn extended(store: &[u8], certificates: &[Certificate]) -> Option<Vec<u8>> {
    let (count, rest) = store.strip_prefix(START)?.split_first_chunk()?;
    let (entries, _) = rest.split_last_chunk::<CHECKSUM_SIZE>()?;
    Some(encode(u32::from_be_bytes(*count), entries, b"scratchkit-", certificates))
}

/// `entries` are `count` encoded ones. The alias of each new one is `name` and its number.
fn encode(mut count: u32, entries: &[u8], name: &[u8], certificates: &[Certificate]) -> Vec<u8> {
    let total = count.wrapping_add(certificates.len() as u32);
    let mut store = [START, &total.to_be_bytes(), entries].concat();
    for Certificate { der } in certificates {
        let mut alias = name.to_vec();
        for place in (0..=count.checked_ilog10().unwrap_or(0)).rev() {
            alias.push(b'0' + (count / 10_u32.pow(place) % 10) as u8);
        }
        let (alias_size, size) = ((alias.len() as u16).to_be_bytes(), (der.len() as u32).to_be_bytes());
        let (kind, time) = (TRUSTED_CERTIFICATE.to_be_bytes(), MILLISECONDS.to_be_bytes());
        for field in [&kind[..], &alias_size, &alias, &time, b"\0\x05X.509", &size, der] {
            store.extend_from_slice(field);
        }
        count = count.wrapping_add(1);
    }
    let checksum = sha1::digest([SALT, &store].concat());
    store.extend_from_slice(&checksum);
    store
}
