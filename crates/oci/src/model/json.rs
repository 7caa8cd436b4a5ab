use scratchkit_common::Result;
use serde::Serialize;

/// Registries refuse a larger manifest or index.
pub(crate) const MAX_MANIFEST: u64 = 4 << 20;
/// For any document that is read. A config with a long history can be larger than a manifest.
pub(crate) const MAX_SIZE: u64 = 16 << 20;
/// A layout's `index.json` reaches this with about 200,000 tags.
pub(crate) const MAX_INDEX_FILE: u64 = 64 << 20;

/// The one way that JSON is written: keys sorted, because oci-spec keeps annotations in hash order.
pub(crate) fn canonical(document: &impl Serialize) -> Result<Vec<u8>> {
    let mut value = serde_json::to_value(document)?;
    value.sort_all_objects();
    Ok(serde_json::to_vec(&value)?)
}
