//! A layout's `index.json`. It stays a JSON value, so that what other tools wrote there survives.

use crate::{Repository, Tag};
use oci_spec::image::{Descriptor, MediaType};
use scratchkit_common::{Context, Result, error};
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

/// An image, and the tags that are to point at it.
pub struct Tagging<'a> {
    pub top: &'a Descriptor,
    pub name: &'a Repository,
    pub tags: &'a [Tag],
}

/// The layout's index with the tags moved.
pub(super) fn retagged(layout: &Path, images: &[Tagging<'_>]) -> Result<Value> {
    let damaged = || error!("its index.json is damaged", hint = "remove the folder, or give --out another one");
    let mut index = match fs::read(layout.join("index.json")) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => index_of(Vec::new()),
        read => serde_json::from_slice(&read?).ok().filter(Value::is_object).with_context(damaged)?,
    };
    let mut manifests: Vec<Value> =
        serde_json::from_value::<Option<_>>(index["manifests"].take()).ok().with_context(damaged)?.unwrap_or_default();
    // In a layout of several images, a tag alone would take another image's place.
    let has_full_name = |notes: &Value| notes[REF_NAME].is_string() && notes[REF_NAME] == notes[IMAGE_NAME];
    let is_of_fleet = images.len() > 1 || manifests.iter().any(|it| has_full_name(&it["annotations"]));
    for Tagging { top, name, tags } in images {
        for tag in tags.iter().map(Tag::to_string) {
            let full = format!("{name}:{tag}");
            let ref_name = if is_of_fleet { &full } else { &tag };
            manifests.retain(|it| it["annotations"][REF_NAME] != **ref_name && it["annotations"][IMAGE_NAME] != *full);
            manifests.push(named(top, ref_name, &full));
        }
    }
    index["manifests"] = manifests.into();
    Ok(index)
}
