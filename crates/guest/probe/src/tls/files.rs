//! Certificate and key files.

use super::provider;
use crate::result::Result;
use crate::system::{quoted, read_file};
use alloc::format;
use alloc::vec::Vec;
use rustls::sign::CertifiedKey;
use scratchkit_certs::{Certificate, PemKey};

pub fn roots(paths: &[&[u8]]) -> Result<Vec<Certificate>> {
    let mut roots = Vec::new();
    for path in paths {
        roots.extend(certificates(path, &read_file(path)?)?);
    }
    Ok(roots)
}

/// The two paths may name the same file.
pub fn identity(cert_path: &[u8], key_path: &[u8]) -> Result<CertifiedKey> {
    let cert_file = read_file(cert_path)?;
    let public_part = PemKey::find(&cert_file).map(|block| block.around);
    let chain = certificates(cert_path, public_part.as_ref().unwrap_or(&cert_file))?;

    let key_file = read_file(key_path)?;
    let refuse = |fault| format!("{} {fault}", quoted(key_path));
    let der = match PemKey::find(&key_file) {
        Some(block) if block.is_encrypted => return Err(refuse("is encrypted; decrypt it: openssl pkey -in FILE")),
        Some(block) => block.der,
        None => key_file,
    };
    let key = provider::signing_key(&der)
        .ok_or_else(|| refuse("holds no usable private key; give --key an RSA, ECDSA or Ed25519 key, as PEM or DER"))?;
    Ok(CertifiedKey::new(chain.iter().map(|certificate| certificate.der().to_vec().into()).collect(), key))
}

fn certificates(path: &[u8], file: &[u8]) -> Result<Vec<Certificate>> {
    scratchkit_certs::read(file).map_err(|refusal| format!("{} {}; {}", quoted(path), refusal.cause(), refusal.cure()))
}
