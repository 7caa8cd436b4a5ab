//! Removes the blobs that no entry of the index leads to.

use super::BY_DIGEST;
use oci_spec::image::Digest;
use scratchkit_common::Result;
use serde_json::Value;
use std::collections::HashSet;
use std::fs;
use std::path::Path;

pub(super) fn remove_unused(layout: &Path, index: &Value) -> Result<()> {
    // What an unreadable manifest of another tool needs is unknown, so then everything stays.
    let Some(used) = used_blobs(layout, index) else { return Ok(()) };
    for folder in BY_DIGEST {
        for entry in fs::read_dir(layout.join(folder))? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if format!("sha256:{name}").parse::<Digest>().is_ok() && !used.contains(&name) {
                fs::remove_file(entry.path())?;
            }
        }
    }
    Ok(())
}

fn used_blobs(layout: &Path, index: &Value) -> Option<HashSet<String>> {
    let digest = |descriptor: &Value| descriptor["digest"].as_str()?.parse::<Digest>().ok();
    let listed = |document: &Value, key: &str| document[key].as_array().cloned().unwrap_or_default();
    let (mut used, mut opened) = (HashSet::new(), HashSet::new());
    let mut manifests = listed(index, "manifests");
    while let Some(descriptor) = manifests.pop() {
        let manifest = digest(&descriptor)?;
        if !opened.insert(manifest.digest().to_owned()) {
            continue;
        }
        let bytes = fs::read(layout.join(scratchkit_tree::digest::blob_name(&manifest))).ok()?;
        let document: Value = serde_json::from_slice(&bytes).ok()?;
        if document["schemaVersion"] != 2 {
            return None;
        }
        manifests.extend(listed(&document, "manifests"));
        let leaves = [listed(&document, "layers"), vec![document["config"].clone(), document["subject"].clone()]];
        used.extend(leaves.iter().flatten().filter_map(digest).map(|leaf| leaf.digest().to_owned()));
    }
    used.extend(opened);
    Some(used)
}
