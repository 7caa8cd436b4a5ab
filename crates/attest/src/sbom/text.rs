//! Identifiers, which both formats need.

use sha1::{Digest as _, Sha1};

pub(super) fn short_hash(text: &str) -> String {
    hex::encode(&Sha1::digest(text)[..8])
}
