//! PEM as it arrives: indented, with any line ends or none, between other text, in any of Windows' encodings.

use crate::{Refusal, der};
use alloc::string::String;
use alloc::vec::Vec;
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};

/// Part of the label of every kind of private key.
pub(crate) const KEY_LABEL: &str = "PRIVATE KEY";

/// PEM is ASCII, so dropping all other bytes also undoes UTF-16 and byte-order marks.
pub(crate) fn ascii(file: &[u8]) -> String {
    file.iter().filter(|byte| matches!(byte, 1..=127)).map(|byte| char::from(*byte)).collect()
}

pub(crate) fn base64(text: &str) -> Option<Vec<u8>> {
    // A certificate copied out of JSON has its line ends spelled `\n`.
    let mut digits = text.replace("\\r", "").replace("\\n", "");
    digits.retain(|c| !c.is_ascii_whitespace());
    STANDARD_NO_PAD.decode(digits.trim_end_matches('=')).ok()
}

pub(crate) fn certificates(text: &str) -> Result<Vec<Vec<u8>>, Refusal> {
    let blocks = || text.split("-----BEGIN ").skip(1).map(|block| block.split_once("-----").unwrap_or((block, "")));
    if blocks().any(|(label, _)| label.contains(KEY_LABEL)) {
        return Err(Refusal::PrivateKey);
    }
    let mut found = Vec::new();
    for (label, rest) in
        blocks().filter(|(label, _)| label.ends_with("CERTIFICATE") || matches!(*label, "PKCS7" | "CMS"))
    {
        let (body, _) = rest.split_once("-----END ").ok_or(Refusal::Damaged)?;
        let bytes = base64(body).ok_or(Refusal::Damaged)?;
        // OpenSSL appends its own trust settings to a "TRUSTED CERTIFICATE".
        let bytes =
            if label.starts_with("TRUSTED") { der::first_value(&bytes).ok_or(Refusal::Damaged)? } else { &bytes };
        found.extend(der::certificates(bytes)?);
    }
    // A block that lost its first line must not vanish unnoticed.
    if text.matches("-----END ").count() > blocks().count() {
        return Err(Refusal::Damaged);
    }
    if found.is_empty() && blocks().any(|(label, _)| label.ends_with("REQUEST")) {
        return Err(Refusal::Request);
    }
    Ok(found)
}

pub(crate) fn encode(der: &[u8]) -> Vec<u8> {
    let mut pem = b"-----BEGIN CERTIFICATE-----\n".to_vec();
    for line in STANDARD.encode(der).as_bytes().chunks(64) {
        pem.extend_from_slice(line);
        pem.push(b'\n');
    }
    pem.extend_from_slice(b"-----END CERTIFICATE-----\n");
    pem
}
