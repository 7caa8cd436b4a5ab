//! Recognises private keys in the wrappings that applications keep them in: key stores, JSON, base64 and source code.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use memchr::memmem;
use regex::bytes::Regex;
use std::sync::LazyLock;

/// The object identifiers that mark a key in a store. A store of certificates alone has none of them.
const PKCS12_KEY_BAGS: [&[u8]; 2] =
    [b"\x2a\x86\x48\x86\xf7\x0d\x01\x0c\x0a\x01\x01", b"\x2a\x86\x48\x86\xf7\x0d\x01\x0c\x0a\x01\x02"];
const JKS_KEY_PROTECTOR: &[u8] = b"\x2b\x06\x01\x04\x01\x2a\x02\x11\x01\x01";
const JCEKS_KEY_PROTECTOR: &[u8] = b"\x2b\x06\x01\x04\x01\x2a\x02\x13\x01";
/// The identifier of PBES2, with which an encrypted PKCS#8 key starts.
const PBES2: &[u8] = b"\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x05\x0d";
/// How PEM starts once it is in base64, as in a Kubernetes Secret.
const BEGIN_IN_BASE64: &[u8] = b"LS0tLS1CRUdJTi";
/// How far after its marker a key is looked for. It is also how much two pieces of a long text must overlap.
pub(super) const REACH: usize = 8 << 10;

/// A body that only quotes, comment signs and operators part from its marker.
static IN_SOURCE_CODE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^PRIVATE KEY-----(?:\\[rn]|[\s"'`+,.#*;>\\]|//){1,80}([A-Za-z0-9+/]{60})"#));
static PRIVATE_PART_OF_JWK: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^"d"\s*:\s*"[\w-]{43}"#));

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?-u){text}")).expect("the patterns are fixed")
}

pub(super) fn holds_private_key(file: &[u8]) -> bool {
    scratchkit_certs::holds_private_key(file)
        || is_key_store(file)
        || memchr::memchr(0, file).is_none() && (is_in_source_code(file) || is_in_base64(file) || is_jwk(file))
}

fn is_key_store(file: &[u8]) -> bool {
    let has = |mark: &[u8]| memmem::find(file, mark).is_some();
    match file {
        [0xfe, 0xed, 0xfe, 0xed, ..] => has(JKS_KEY_PROTECTOR),
        [0xce, 0xce, 0xce, 0xce, ..] => has(JCEKS_KEY_PROTECTOR),
        [0x30, 0x82, _, _, 2, 1, 3, ..] | [0x30, 0x80, 2, 1, 3, ..] => PKCS12_KEY_BAGS.into_iter().any(has),
        [0x30, 0x82, _, _, 0x30, _, rest @ ..] | [0x30, 0x81, _, 0x30, _, rest @ ..] => rest.starts_with(PBES2),
        _ => false,
    }
}

/// The text from each `marker` on.
fn from_each<'a>(text: &'a [u8], marker: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
    memmem::find_iter(text, marker).map(|at| &text[at..text.len().min(at + REACH)])
}

fn is_in_source_code(text: &[u8]) -> bool {
    let mut bodies = from_each(text, b"PRIVATE KEY-----").filter_map(|rest| IN_SOURCE_CODE.captures(rest));
    // Placeholders repeat one letter.
    bodies.any(|body| body[1].iter().any(|digit| *digit != body[1][0]))
}

fn is_in_base64(text: &[u8]) -> bool {
    from_each(text, BEGIN_IN_BASE64).any(|rest| {
        let digits = rest.iter().copied().filter(|byte| !b"\r\n".contains(byte));
        let digits = Vec::from_iter(digits.take_while(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte)));
        STANDARD_NO_PAD
            .decode(&digits[..digits.len() / 4 * 4])
            .is_ok_and(|pem| scratchkit_certs::holds_private_key(&pem))
    })
}

fn is_jwk(text: &[u8]) -> bool {
    memmem::find(text, b"\"kty\"").is_some() && from_each(text, b"\"d\"").any(|rest| PRIVATE_PART_OF_JWK.is_match(rest))
}

#[test]
fn a_wrapped_key_counts_and_its_public_twin_does_not() {
    let body = "Ab1x".repeat(16);
    let pem = |kind: &str| format!("-----BEGIN {kind} KEY-----\n{body}\n-----END {kind} KEY-----\n");
    let wrappings: [&dyn Fn(&str) -> String; 3] = [
        &|pem| format!("tls.key: {}\nnext: 1\n", STANDARD_NO_PAD.encode(pem)),
        &|pem| format!("key = \"{}\";", pem.replace('\n', "\\n\" +\n    \"")),
        &|pem| format!("# {}", pem.replace('\n', "\n# ")),
    ];
    for wrap in wrappings {
        let (private, public) = (wrap(&pem("PRIVATE")), wrap(&pem("PUBLIC")));
        assert!(holds_private_key(private.as_bytes()) && !holds_private_key(public.as_bytes()), "{private}");
    }
    let jwk = |part: &str| holds_private_key(format!(r#"{{"kty": "EC", "{part}": "{body}"}}"#).as_bytes());
    assert!(jwk("d") && !jwk("x"));
    for (start, mark) in
        [(&b"\xfe\xed\xfe\xed\0"[..], JKS_KEY_PROTECTOR), (b"\x30\x82\0\x09\x02\x01\x03", PKCS12_KEY_BAGS[1])]
    {
        assert!(holds_private_key(&[start, mark].concat()) && !holds_private_key(start));
    }
}
