//! Just enough of DER to tell a certificate (RFC 5280) from a PKCS#7 bundle, a key and a PKCS#12 store.
//! Full parsers refuse certificates that TLS libraries accept, and outweigh the programs that use this.

use crate::Refusal;
use alloc::vec::Vec;

const INTEGER: u8 = 0x02;
const BIT_STRING: u8 = 0x03;
const OCTET_STRING: u8 = 0x04;
const OBJECT_ID: u8 = 0x06;
const SEQUENCE: u8 = 0x30;
const FIRST_OPTIONAL: u8 = 0xa0;
const COMMON_NAME: &[u8] = &[0x55, 4, 3];

/// A sequence whose length cannot be text: long, or as short as an elliptic-curve key with a version after it.
pub(crate) fn looks_binary(file: &[u8]) -> bool {
    matches!(file, [SEQUENCE, 0x80..=0x84, ..] | [SEQUENCE, _, INTEGER, 1, ..])
}

/// Takes one value off the front, and returns its tag and body.
fn take<'a>(bytes: &mut &'a [u8]) -> Option<(u8, &'a [u8])> {
    let ([tag, first], rest) = bytes.split_first_chunk()?;
    let (length, rest) = match first {
        0..=0x7f => (usize::from(*first), rest),
        0x81..=0x84 => {
            let (digits, rest) = rest.split_at_checked(usize::from(first - 0x80))?;
            (digits.iter().fold(0, |length, digit| length << 8 | usize::from(*digit)), rest)
        }
        _ => return None,
    };
    let body;
    (body, *bytes) = rest.split_at_checked(length)?;
    Some((*tag, body))
}

fn expect<'a>(bytes: &mut &'a [u8], wanted: u8) -> Option<&'a [u8]> {
    take(bytes).and_then(|(tag, body)| (tag == wanted).then_some(body))
}

/// The first value, with its tag and length.
pub(crate) fn first_value(bytes: &[u8]) -> Option<&[u8]> {
    let mut rest = bytes;
    take(&mut rest)?;
    Some(&bytes[..bytes.len() - rest.len()])
}

/// One or more certificates or PKCS#7 bundles in a row.
pub(crate) fn certificates(mut bytes: &[u8]) -> Result<Vec<Vec<u8>>, Refusal> {
    let mut found = Vec::new();
    while !bytes.trim_ascii().is_empty() {
        let value = first_value(bytes).ok_or(Refusal::Damaged)?;
        let mut body = expect(&mut bytes, SEQUENCE).ok_or(Refusal::Damaged)?;
        match (take(&mut body), take(&mut body)) {
            (Some((INTEGER, [3])), _) => return Err(Refusal::KeyStore),
            (Some((INTEGER, _)), _) | (_, Some((OCTET_STRING, _))) => return Err(Refusal::PrivateKey),
            (Some((OBJECT_ID, _)), Some((FIRST_OPTIONAL, signed_data))) => {
                let mut bundled = bundled(signed_data).ok_or(Refusal::NoCertificate)?;
                while !bundled.is_empty() {
                    let certificate =
                        first_value(bundled).filter(|der| fields(der).is_some()).ok_or(Refusal::Damaged)?;
                    bundled = &bundled[certificate.len()..];
                    found.push(certificate.to_vec());
                }
            }
            _ => found.push(fields(value).map(|_| value.to_vec()).ok_or(Refusal::Damaged)?),
        }
    }
    Ok(found)
}

fn bundled(mut signed_data: &[u8]) -> Option<&[u8]> {
    let mut parts = expect(&mut signed_data, SEQUENCE)?;
    core::iter::from_fn(|| take(&mut parts)).find(|(tag, _)| *tag == FIRST_OPTIONAL).map(|(_, body)| body)
}

pub(crate) struct Fields<'a> {
    pub(crate) not_after: &'a [u8],
    pub(crate) subject: &'a [u8],
}

pub(crate) fn fields(mut certificate: &[u8]) -> Option<Fields<'_>> {
    let mut parts = expect(&mut certificate, SEQUENCE)?;
    let mut signed = expect(&mut parts, SEQUENCE)?;
    let (_algorithm, _signature) = (expect(&mut parts, SEQUENCE)?, expect(&mut parts, BIT_STRING)?);
    if signed.first() == Some(&FIRST_OPTIONAL) {
        let _version = take(&mut signed)?;
    }
    let _serial = expect(&mut signed, INTEGER)?;
    let mut next = || expect(&mut signed, SEQUENCE);
    let (_algorithm, _issuer, mut validity, subject, _key) = (next()?, next()?, next()?, next()?, next()?);
    let (_not_before, (_, not_after)) = (take(&mut validity)?, take(&mut validity)?);
    let digits = not_after.strip_suffix(b"Z")?;
    (matches!(digits.len(), 12 | 14) && digits.iter().all(u8::is_ascii_digit)).then_some(Fields { not_after, subject })
}

pub(crate) fn common_name(mut name: &[u8]) -> &[u8] {
    let attributes = core::iter::from_fn(|| {
        let mut pair = expect(&mut take(&mut name)?.1, SEQUENCE)?;
        Some((take(&mut pair)?.1, take(&mut pair)?.1))
    });
    attributes.max_by_key(|(id, _)| *id == COMMON_NAME).map_or(&[], |(_, value)| value)
}

/// `time` is `YYMMDDHHMMSSZ`, for the years 1950 to 2049, or the same with a four-digit year.
pub(crate) fn timestamp(time: &[u8]) -> Vec<u8> {
    let century: &[u8] = match time {
        _ if time.len() == 15 => b"",
        [b'0'..=b'4', ..] => b"20",
        _ => b"19",
    };
    let t = [century, time].concat();
    [&t[..4], b"-", &t[4..6], b"-", &t[6..8], b"T", &t[8..10], b":", &t[10..12], b":", &t[12..]].concat()
}
