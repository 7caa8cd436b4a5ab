//! Recognises private keys by their body, so that code and manuals which only name a marker do not count.

use crate::pem;
use alloc::string::String;
use alloc::vec::Vec;
use memchr::memmem;

/// An Ed25519 key, the shortest, has 64 digits of base64.
const MIN_DIGITS: usize = 60;

/// Whether a file is a private key in DER, or text with one in it: PEM, OpenSSH, OpenPGP, PuTTY or age.
pub fn holds_private_key(file: &[u8]) -> bool {
    if memchr::memchr(0, file).is_none() {
        return is_in_text(file) || is_der(file);
    }
    // Compiled code holds keys for self-tests, and does not count. It has characters of zero, which UTF-16 has not.
    is_der(file) || !file.as_chunks().0.contains(&[0, 0]) && is_in_text(pem::ascii(file).as_bytes())
}

/// The first private key in a PEM file.
pub struct PemKey {
    /// Empty if the key is damaged.
    pub der: Vec<u8>,
    pub is_encrypted: bool,
    /// The file without the key.
    pub around: Vec<u8>,
}

impl PemKey {
    pub fn find(file: &[u8]) -> Option<Self> {
        let text = pem::ascii(file);
        let (head, rest) = text.split_once(&[pem::KEY_LABEL, "-----"].concat())?;
        let (before, label) = head.rsplit_once("-----BEGIN ")?;
        let (body, end) = rest.split_once("-----END ")?;
        Some(Self {
            der: pem::base64(body).unwrap_or_default(),
            is_encrypted: label.contains("ENCRYPTED") || body.contains(",ENCRYPTED"),
            around: [before, end.split_once("-----")?.1].concat().into_bytes(),
        })
    }
}

fn is_in_text(text: &[u8]) -> bool {
    let is_armoured = |at: usize| {
        let begins = memmem::find(&text[at.saturating_sub(24)..at], b"BEGIN ").is_some();
        begins && has_body(&text[at..text.len().min(at + 1024)])
    };
    let is_age = |at: usize| text[at..].iter().skip(15).take_while(|byte| byte.is_ascii_alphanumeric()).count() == 59;
    memmem::find_iter(text, pem::KEY_LABEL).any(is_armoured)
        || memmem::find_iter(text, b"AGE-SECRET-KEY-1").any(is_age)
        || text.starts_with(b"PuTTY-User-Key-File-") && memmem::find(text, b"Private-Lines:").is_some()
}

/// Whether base64 follows the marker and any headers: on lines of its own, on the same, or in a JSON string.
fn has_body(from_marker: &[u8]) -> bool {
    let text = String::from_utf8_lossy(from_marker).replace("\\r", "").replace("\\n", "\n").replace("\\/", "/");
    let Some((_, rest)) = text.split_once("----") else { return false };
    let is_header = |line: &&str| line.is_empty() || line.contains(": ") && !line.contains("----");
    let lines = rest.trim_start_matches('-').split(['\n', '\r']).map(str::trim).skip_while(is_header);
    let is_digit = |c: &char| c.is_ascii_alphanumeric() || "+/".contains(*c);
    let digits: Vec<char> = lines.flat_map(str::chars).take_while(is_digit).take(MIN_DIGITS).collect();
    // Placeholders repeat one letter.
    digits.len() == MIN_DIGITS && digits.iter().any(|digit| *digit != digits[0])
}

/// One sequence that fills the file, and starts as PKCS#8, PKCS#1 or SEC 1 do.
fn is_der(file: &[u8]) -> bool {
    let (length, body) = match file {
        [0x30, 0x82, high, low, body @ ..] => (usize::from(u16::from_be_bytes([*high, *low])), body),
        [0x30, 0x81, length, body @ ..] | [0x30, length, body @ ..] => (usize::from(*length), body),
        _ => return false,
    };
    length == body.len()
        && matches!(
            body,
            [2, 1, 0 | 1, 0x30, _, 6, ..] | [2, 1, 0, 2, 0x81 | 0x82, ..] | [2, 1, 1, 4, 32 | 48 | 66, ..]
        )
}

#[cfg(test)]
mod tests {
    use super::*;
    use alloc::borrow::ToOwned;
    use alloc::format;

    #[test]
    fn a_key_is_a_marker_with_a_body() {
        let body = "Ab1+".repeat(16);
        let armoured = |kind: &str, middle: &str| format!("-----BEGIN {kind}-----\n{middle}\n-----END {kind}-----\n");
        let plain = armoured("PRIVATE KEY", &body);
        let keys = [
            plain.clone(),
            plain.replace('\n', "\r\n    "),
            plain.replace('\n', " "),
            format!("{{\"private_key\": {plain:?}}}"),
            armoured("CERTIFICATE", &body) + &armoured("OPENSSH PRIVATE KEY", &body),
            armoured("RSA PRIVATE KEY", &format!("Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n{body}")),
            armoured("PGP PRIVATE KEY BLOCK", &format!("\n{body}")),
            "PuTTY-User-Key-File-3: ssh-ed25519\nPrivate-Lines: 1\n".to_owned(),
            format!("AGE-SECRET-KEY-1{}\n", "Q".repeat(58)),
        ];
        keys.iter().for_each(|key| assert!(holds_private_key(key.as_bytes()), "{key}"));
        assert!(holds_private_key(&Vec::from_iter(
            format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes)
        )));
        assert!(holds_private_key(
            &[&[0x30, 46, 2, 1, 0, 0x30, 5, 6, 3, 43, 101, 112, 4, 34, 4, 32][..], &[7; 32]].concat()
        ));

        let others = [
            armoured("PUBLIC KEY", &body),
            armoured("PRIVATE KEY", "..."),
            armoured("PRIVATE KEY", &"X".repeat(64)),
            format!("if text.startswith('-----BEGIN RSA PRIVATE KEY-----'):\n    {body}"),
            format!("\0\0{plain}"),
        ];
        others.iter().for_each(|other| assert!(!holds_private_key(other.as_bytes()), "{other}"));
    }
}
