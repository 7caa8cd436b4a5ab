//! The part of an identifier that keeps it apart from others.

use sha1::{Digest as _, Sha1};

pub(crate) fn short_hash(text: &str) -> String {
    hex::encode(&Sha1::digest(text)[..8])
}
