//! Licence expressions and identifiers, which both formats need.

use sha1::{Digest as _, Sha1};

/// Whether every reader takes this as an expression of listed licences. Any other text goes in as a licence's name.
pub(super) fn is_expression(license: &str) -> bool {
    !license.contains('+') && !license.contains("Ref-") && ::spdx::Expression::parse(license).is_ok()
}

pub(super) fn short_hash(text: &str) -> String {
    hex::encode(&Sha1::digest(text)[..8])
}
