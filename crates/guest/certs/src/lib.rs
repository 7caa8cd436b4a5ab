//! Reads certificates in the forms that people save them in. It is `no_std`, so programs inside images can use it.
#![no_std]

extern crate alloc;

mod der;
pub mod java;
mod key;
mod pem;
mod refusal;
mod sha1;
#[cfg(test)]
mod tests;

use alloc::vec::Vec;

pub use key::{PemKey, holds_private_key};
pub use refusal::Refusal;

/// A bundle of all public roots has about 0.2 MiB.
pub const MAX_FILE_SIZE: u64 = 16 << 20;

/// An X.509 certificate whose structure has been checked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Certificate {
    der: Vec<u8>,
}

/// The certificates in a file: PEM, DER or PKCS#7, or base64 of one of these.
pub fn read(file: &[u8]) -> Result<Vec<Certificate>, Refusal> {
    let found = match read_plain(file) {
        Err(Refusal::NoCertificate) => read_plain(&pem::base64(&pem::ascii(file)).ok_or(Refusal::NoCertificate)?),
        other => other,
    }?;
    Ok(found.into_iter().map(|der| Certificate { der }).collect())
}

fn read_plain(file: &[u8]) -> Result<Vec<Vec<u8>>, Refusal> {
    let found = if der::looks_binary(file) { der::certificates(file) } else { pem::certificates(&pem::ascii(file)) }?;
    if found.is_empty() { Err(Refusal::NoCertificate) } else { Ok(found) }
}

impl Certificate {
    pub fn der(&self) -> &[u8] {
        &self.der
    }

    pub fn pem(&self) -> Vec<u8> {
        pem::encode(&self.der)
    }

    /// The subject's common name, or else its last attribute.
    pub fn subject(&self) -> &[u8] {
        der::fields(&self.der).map_or(&[], |fields| der::common_name(fields.subject))
    }

    /// The end of its validity as `YYYY-MM-DDTHH:MM:SSZ`, which sorts by time.
    pub fn expires(&self) -> Vec<u8> {
        der::fields(&self.der).map(|fields| der::timestamp(fields.not_after)).unwrap_or_default()
    }
}
