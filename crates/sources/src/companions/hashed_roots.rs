//! The image's roots as single files, under the names by which OpenSSL looks for an issuer in a folder.
//!
//! They are copies, and not links to the bundle, because GnuTLS would read the whole bundle once for each link.

use crate::builtin::trust::{BUNDLE, EXTRA_BUNDLE};
use crate::shared::SharedWork;
use scratchkit_common::Result;
use scratchkit_tree::{Content, ImagePath, Tree};
use sha1::{Digest, Sha1};
use std::collections::{BTreeMap, BTreeSet};
use yasna::models::TaggedDerValue;
use yasna::{ASN1Result, tags};

/// Each root, with its name `HASH.0` beside the bundle. Roots that share a subject count on from there.
pub(super) fn of(image: &Tree, shared: &SharedWork) -> Result<Vec<(ImagePath, Content)>> {
    let bundles =
        Vec::from_iter([BUNDLE, EXTRA_BUNDLE].iter().filter_map(|path| image.resolve(path).ok()?.entry.content()));
    let key = bundles.iter().map(|bundle| bundle.fingerprint().to_string()).collect();
    Ok(shared.once(SharedWork::UNPACKED, key, || in_bundles(&bundles))?.to_vec())
}

fn in_bundles(bundles: &[&Content]) -> Result<Vec<(ImagePath, Content)>> {
    let mut by_hash = BTreeMap::<u32, BTreeSet<Vec<u8>>>::new();
    for bundle in bundles {
        for root in scratchkit_certs::read(&bundle.head(scratchkit_certs::MAX_FILE_SIZE)?).unwrap_or_default() {
            // OpenSSL could not use a certificate whose subject is malformed.
            if let Ok(hash) = subject_hash(root.der()) {
                by_hash.entry(hash).or_default().insert(root.pem());
            }
        }
    }
    let folder = ImagePath::parse(BUNDLE)?.parent();
    let roots = by_hash.into_iter().flat_map(|(hash, roots)| roots.into_iter().zip(0..).map(move |root| (hash, root)));
    roots.map(|(hash, (pem, count))| Ok((folder.join(format!("{hash:08x}.{count}"))?, Content::memory(pem)))).collect()
}

/// What `openssl x509 -hash` prints: the start of the SHA-1 of the subject's parts, with their texts made canonical.
fn subject_hash(certificate: &[u8]) -> ASN1Result<u32> {
    const VERSION: u8 = 0xa0;
    let malformed = || yasna::ASN1Error::new(yasna::ASN1ErrorKind::Invalid);
    let members = |der: &[u8]| yasna::parse_ber(der, |list| list.collect_sequence_of(|member| member.read_der()));
    let signed = members(members(certificate)?.first().ok_or_else(malformed)?)?;
    // The serial number, the algorithm, the issuer and the validity precede it.
    let subject = signed.iter().skip_while(|field| field.first() == Some(&VERSION)).nth(4).ok_or_else(malformed)?;

    let mut hash = Sha1::new();
    for part in members(subject)? {
        let pairs = yasna::parse_ber(&part, |set| {
            set.collect_set_of(|pair| {
                pair.read_sequence(|it| Ok((it.next().read_der()?, it.next().read_tagged_der()?)))
            })
        })?;
        hash.update(yasna::construct_der(|set| {
            set.write_set_of(|set| {
                for (kind, value) in &pairs {
                    set.next().write_sequence(|pair| {
                        pair.next().write_der(kind);
                        match canonical(value) {
                            Some(text) => pair.next().write_utf8_string(&text),
                            None => pair.next().write_tagged_der(value),
                        }
                    });
                }
            })
        }));
    }
    let digest = hash.finalize();
    Ok(u32::from_le_bytes([digest[0], digest[1], digest[2], digest[3]]))
}

/// In lower case, with single spaces between its words. `None` for a value that is no text.
fn canonical(value: &TaggedDerValue) -> Option<String> {
    let of_width = |width: usize| -> Option<String> {
        let code = |bytes: &[u8]| bytes.iter().fold(0, |code, byte| code << 8 | u32::from(*byte));
        value.value().chunks(width).map(code).map(char::from_u32).collect()
    };
    let text = match value.tag() {
        tags::TAG_UTF8STRING => String::from_utf8(value.value().to_vec()).ok()?,
        tags::TAG_PRINTABLESTRING | tags::TAG_TELETEXSTRING | tags::TAG_IA5STRING | tags::TAG_VISIBLESTRING => {
            of_width(1)?
        }
        tags::TAG_BMPSTRING => of_width(2)?,
        tags::TAG_UNIVERSALSTRING => of_width(4)?,
        _ => return None,
    };
    Some(Vec::from_iter(text.split_ascii_whitespace()).join(" ").to_ascii_lowercase())
}
