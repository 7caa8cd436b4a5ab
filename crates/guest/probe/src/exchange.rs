//! The texts of `--send` and `--expect`.

use crate::result::Result;
use alloc::vec::Vec;

pub fn unescape(text: &[u8]) -> Option<Vec<u8>> {
    let (mut bytes, mut plain) = (text.iter(), Vec::new());
    while let Some(byte) = bytes.next() {
        plain.push(match byte {
            b'\\' => match bytes.next()? {
                b'r' => b'\r',
                b'n' => b'\n',
                b'\\' => b'\\',
                _ => return None,
            },
            _ => *byte,
        });
    }
    Some(plain)
}

/// Reads a stream whose pieces `receive` returns, until it has held `expected`. An empty piece is its end.
pub fn read_until(expected: &[u8], mut receive: impl FnMut() -> Result<Vec<u8>>) -> Result<()> {
    let mut recent = Vec::new();
    while !recent.windows(expected.len()).any(|part| part == expected) {
        recent.drain(..recent.len().saturating_sub(expected.len()));
        match receive()? {
            piece if piece.is_empty() => return Err("the server hung up without the expected text".into()),
            piece => recent.extend(piece),
        }
    }
    Ok(())
}

#[test]
fn the_text_is_found_however_the_answer_is_cut() {
    for size in 1..20 {
        let finds = |expected: &[u8]| {
            let mut pieces = b"VERVERSION 1.6\r\n".chunks(size);
            read_until(expected, || Ok(pieces.next().unwrap_or_default().to_vec())).is_ok()
        };
        assert!(finds(b"VERSION 1") && finds(b"\r\n") && !finds(b"VERSION 2"), "{size}");
    }
}
