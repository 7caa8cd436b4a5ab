//! Certificate and key files.

use super::provider;
use crate::Result;
use crate::system::{quoted, read_file};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustls::sign::CertifiedKey;
use scratchkit_certs::Certificate;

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
    let public_part = KeyBlock::find(&cert_file).map(|block| block.around.into_bytes());
    let chain = certificates(cert_path, public_part.as_ref().unwrap_or(&cert_file))?;

    let key_file = read_file(key_path)?;
    let refuse = |fault| format!("{} {fault}", quoted(key_path));
    let der = match KeyBlock::find(&key_file) {
        Some(block) if block.encrypted => return Err(refuse("is encrypted; decrypt it: openssl pkey -in FILE")),
        Some(block) => STANDARD.decode(block.base64).unwrap_or_default(),
        None => key_file,
    };
    let key = provider::signing_key(&der)
        .ok_or_else(|| refuse("holds no usable private key; give --key an RSA, ECDSA or Ed25519 key, as PEM or DER"))?;
    Ok(CertifiedKey::new(chain.iter().map(|certificate| certificate.der().to_vec().into()).collect(), key))
}

fn certificates(path: &[u8], file: &[u8]) -> Result<Vec<Certificate>> {
    scratchkit_certs::read(file).map_err(|refusal| format!("{} {}; {}", quoted(path), refusal.cause(), refusal.cure()))
}

/// The private key in a PEM file.
struct KeyBlock {
    base64: String,
    encrypted: bool,
    /// The file without the key.
    around: String,
}

impl KeyBlock {
    fn find(file: &[u8]) -> Option<Self> {
        // Keeping only ASCII undoes UTF-16 and byte-order marks.
        let text: String = file.iter().filter(|byte| matches!(byte, 1..=127)).map(|byte| char::from(*byte)).collect();
        let (head, rest) = text.split_once("PRIVATE KEY-----")?;
        let (before, label) = head.rsplit_once("-----BEGIN ")?;
        let (body, end) = rest.split_once("-----END ")?;
        Some(Self {
            base64: body.split_ascii_whitespace().collect(),
            encrypted: label.contains("ENCRYPTED") || body.contains(",ENCRYPTED"),
            around: [before, end.split_once("-----")?.1].concat(),
        })
    }
}
