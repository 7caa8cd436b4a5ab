//! A layout's `index.json`. It stays a JSON value, so that what other tools wrote there survives.
//!
//! umoci and skopeo find an image by its `ref.name`. That is the tag alone, until two images would have the same one.

use crate::model::json;
use crate::{Repository, Tag};
use oci_spec::image::{Descriptor, MediaType};
use scratchkit_common::{Context, Result, ensure, error};
use scratchkit_tree::Content;
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::path::Path;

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

/// Fails for an index that could not be read again.
pub(crate) fn index_bytes(index: &Value) -> Result<Vec<u8>> {
    let bytes = json::canonical(index)?;
    ensure!(
        bytes.len() as u64 <= json::MAX_INDEX_FILE,
        "with these tags, its index.json would pass the limit of {} MiB",
        json::MAX_INDEX_FILE >> 20,
        hint = "write to a new place, or give fewer tags"
    );
    Ok(bytes)
}

/// An image, and the tags that are to point at it.
pub struct Tagging<'a> {
    pub top: &'a Descriptor,
    pub name: &'a Repository,
    pub tags: &'a [Tag],
}

/// The layout's index with the tags moved. Only an entry with the same name and tag is replaced.
/// Those entries are returned too, without their names.
pub(super) fn retagged(layout: &Path, images: &[Tagging<'_>]) -> Result<(Value, Vec<Value>)> {
    let (mut index, mut entries) = read(layout)?;
    let (mut new, mut full_names) = (Vec::new(), HashSet::new());
    for Tagging { top, name, tags } in images.iter().rev() {
        let named = tags.iter().rev().map(|tag| (*top, tag.to_string(), format!("{name}:{tag}")));
        new.extend(named.filter(|(_, _, full)| full_names.insert(full.clone())));
    }
    new.reverse();
    let tags: HashSet<&str> = new.iter().map(|(_, tag, _)| tag.as_str()).collect();

    let has_full_name = |entry| note(entry, REF_NAME).is_some() && note(entry, REF_NAME) == note(entry, IMAGE_NAME);
    let mut uses_full_names = images.len() > 1 || entries.iter().any(has_full_name);
    let is_replaced = |entry: &mut Value| full_name(entry).is_some_and(|name| full_names.contains(&name));
    let mut replaced = Vec::from_iter(entries.extract_if(.., is_replaced));
    replaced.iter_mut().for_each(remove_names);
    for entry in entries.iter_mut().filter(|entry| note(entry, REF_NAME).is_some_and(|tag| tags.contains(tag))) {
        // Another image has this tag. Both are known by their full names from now on.
        if let Some(name) = full_name(entry) {
            entry["annotations"][REF_NAME] = name.clone().into();
            entry["annotations"][IMAGE_NAME] = name.into();
            uses_full_names = true;
        }
    }
    if !uses_full_names {
        untag(&mut entries, &tags, images);
    }
    entries.extend(new.iter().map(|(top, tag, full)| named(top, if uses_full_names { full } else { tag }, full)));
    index["manifests"] = entries.into();
    Ok((index, replaced))
}

/// Takes `tags` from the images that have no name, such as skopeo's. They stay, known by their digests.
fn untag(entries: &mut Vec<Value>, tags: &HashSet<&str>, images: &[Tagging<'_>]) {
    let mut times_listed: HashMap<String, usize> = HashMap::new();
    let digest = |entry: &Value| entry["digest"].as_str().unwrap_or_default().to_owned();
    for digest in entries.iter().map(digest).chain(images.iter().map(|image| image.top.digest().to_string())) {
        *times_listed.entry(digest).or_default() += 1;
    }
    entries.retain_mut(|entry| {
        if !note(entry, REF_NAME).is_some_and(|tag| tags.contains(tag)) {
            return true;
        }
        remove_names(entry);
        let times = times_listed.entry(digest(entry)).or_default();
        let is_only_entry = *times == 1;
        *times -= usize::from(!is_only_entry);
        is_only_entry
    });
}

fn remove_names(entry: &mut Value) {
    if let Some(notes) = entry["annotations"].as_object_mut() {
        notes.retain(|key, _| key != REF_NAME && key != IMAGE_NAME);
    }
}

/// The index without its entries, and those.
fn read(layout: &Path) -> Result<(Value, Vec<Value>)> {
    let damaged = || error!("its index.json is damaged", hint = "remove the folder, or write to another one");
    let path = layout.join("index.json");
    let bytes = match path.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok((index_of(Vec::new()), Vec::new())),
        found => Content::host(path, &found?).read_at_most(json::MAX_INDEX_FILE).context("cannot read index.json")?,
    };
    let mut index: BTreeMap<String, Value> = serde_json::from_slice(&bytes).ok().with_context(damaged)?;
    match index.remove("manifests").unwrap_or_default() {
        Value::Array(entries) => Ok((json!(index), entries)),
        Value::Null => Ok((json!(index), Vec::new())),
        _ => Err(damaged()),
    }
}

fn note<'a>(entry: &'a Value, key: &str) -> Option<&'a str> {
    entry["annotations"][key].as_str()
}

fn full_name(entry: &Value) -> Option<String> {
    full_name_of(note(entry, REF_NAME), note(entry, IMAGE_NAME))
}

/// An entry's `NAME:TAG`. `umoci tag` and `oras tag` copy an entry and change only its `ref.name`, so that has the tag.
pub(crate) fn full_name_of(ref_name: Option<&str>, image_name: Option<&str>) -> Option<String> {
    let Some(tag) = ref_name.filter(|name| !name.contains([':', '/'])) else {
        return ref_name.or(image_name).map(str::to_owned);
    };
    let name = image_name?.split('@').next()?;
    let repository = name.rsplit_once(':').filter(|(_, end)| !end.contains('/')).map_or(name, |(start, _)| start);
    Some(format!("{repository}:{tag}"))
}

/// The digest that a tag such as cosign's `sha256-HEX.sig`, or the referrers tag `sha256-HEX`, is about.
pub(crate) fn subject_of_tag(name: &str) -> Option<oci_spec::image::Digest> {
    let hex = name.rsplit(':').next()?.strip_prefix("sha256-")?.split('.').next()?;
    format!("sha256:{hex}").parse().ok()
}
