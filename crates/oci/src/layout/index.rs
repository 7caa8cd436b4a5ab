//! A layout's `index.json`. It stays a JSON value, so that what other tools wrote there survives.

use crate::{Repository, Tag};
use anyhow::{Context, Result};
use oci_spec::image::{Descriptor, MediaType};
use serde_json::{Value, json};
use std::path::Path;
use std::{fs, io};

pub(crate) const REF_NAME: &str = "org.opencontainers.image.ref.name";
pub(crate) const IMAGE_NAME: &str = "io.containerd.image.name";

pub(crate) fn index_of(manifests: Vec<Value>) -> Value {
    json!({ "schemaVersion": 2, "mediaType": MediaType::ImageIndex, "manifests": manifests })
}

pub(crate) fn named(top: &Descriptor, ref_name: &str, image_name: &str) -> Value {
    let mut entry = json!(top);
    entry["annotations"] = json!({ REF_NAME: ref_name, IMAGE_NAME: image_name });
    entry
}

/// The layout's index with `tags` moved to `top`.
pub(super) fn retagged(layout: &Path, top: &Descriptor, name: &Repository, tags: &[Tag]) -> Result<Value> {
    let damaged = "its index.json is damaged\nhint: remove the folder, or give --out another one";
    let mut index = match fs::read(layout.join("index.json")) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => index_of(Vec::new()),
        read => serde_json::from_slice(&read?).ok().filter(Value::is_object).context(damaged)?,
    };
    let mut manifests: Vec<Value> =
        serde_json::from_value::<Option<_>>(index["manifests"].take()).ok().context(damaged)?.unwrap_or_default();
    for tag in tags.iter().map(Tag::to_string) {
        manifests.retain(|entry| entry["annotations"][REF_NAME] != *tag);
        manifests.push(named(top, &tag, &format!("{name}:{tag}")));
    }
    index["manifests"] = manifests.into();
    Ok(index)
}
