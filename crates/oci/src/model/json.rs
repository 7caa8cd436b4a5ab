use scratchkit_common::Result;
use serde::Serialize;

/// Registries refuse manifests over 4 MiB; configs with a long history can be somewhat larger.
pub(crate) const MAX_SIZE: u64 = 16 << 20;

/// The one way that JSON is written: keys sorted, because oci-spec keeps annotations in hash order.
pub(crate) fn canonical(document: &impl Serialize) -> Result<Vec<u8>> {
    let mut value = serde_json::to_value(document)?;
    value.sort_all_objects();
    Ok(serde_json::to_vec(&value)?)
}
