//! An image on a `base`. All that depends on the base is made from the base and from an [`Own`], which the image carries
//! in its history. A build and a rebase call the same functions with it, and so give the same bytes.

mod compose;
mod definition;
mod history;
mod layers;
mod own;

pub(super) use definition::settle;
pub(crate) use history::{Boundary, aligned_history};
pub(crate) use layers::{ADDITIONS_LAYER, layer_of_paths, stack};
pub(crate) use own::Own;

use scratchkit_attest::{InputFile, Role, SourceRecord};
use scratchkit_oci::{BASE_DIGEST, BASE_NAME, Platform};
use scratchkit_sources::base::Base;
use scratchkit_tree::{Accounts, Provider};
use std::collections::BTreeSet;

pub(crate) struct OnBase {
    pub(crate) base: Base,
    pub(crate) own: Own,
    pub(crate) platform: Platform,
    /// Those of `extra-ca`, as PEM.
    pub(crate) certificates: BTreeSet<Vec<u8>>,
    /// Those that the image has before any entry.
    pub(crate) first_accounts: Accounts,
}

/// Such an annotation belongs to one platform's manifest, and is the builder's to set.
pub(crate) fn names_base(key: &str) -> bool {
    key == BASE_NAME || key == BASE_DIGEST
}

pub(crate) fn source_record(base: &Base) -> SourceRecord {
    let name = base.name.as_ref().map_or_else(|| "base".to_owned(), |name| name.to_string());
    let inputs = [InputFile::new(name, &base.image.digest)].into();
    SourceRecord { provider: Provider::Base, name: "base".to_owned(), role: Role::Pinned, package: None, inputs }
}
