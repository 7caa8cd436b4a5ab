//! What only the build knows. It holds no path of the host, no mirror, no credential and no variable's value.

use crate::format::{FORMAT, damaged_record, stored_record};
use crate::origins::Origins;
use crate::package::Package;
use scratchkit_common::Result;
use scratchkit_oci::{Digest, Image};
use scratchkit_tree::{Origin, PackageId, Provider};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

/// How one platform's image was built.
#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    /// The version of scratchkit.
    pub builder: String,
    /// What compiled the builder.
    pub rustc: String,
    /// The repository, if the definition states one. The default is left out, since it depends on the checkout's folder.
    pub name: Option<String>,
    /// The definition first, then those that it extends, and their locks.
    pub definitions: Vec<InputFile>,
    /// The names that `--var` set. Even a digest of a value would let a password be guessed.
    pub vars: BTreeSet<String>,
    /// The keys of the annotations that flags set.
    #[serde(rename = "flagged")]
    pub annotations_from_flags: BTreeSet<String>,
    /// The same for labels.
    #[serde(default)]
    pub labels_from_flags: BTreeSet<String>,
    /// The keys of the labels that only its base sets.
    #[serde(default)]
    pub labels_from_base: BTreeSet<String>,
    /// Those that the definition lists, whichever of them were built.
    #[serde(default)]
    pub platforms: BTreeSet<String>,
    /// `None` unless a flag stated it.
    pub compression_level: Option<u8>,
    pub sources: Vec<SourceRecord>,
}

/// An `[[add]]` of the definition, or something that the builder adds by itself.
#[derive(Serialize, Deserialize)]
pub struct SourceRecord {
    /// What the origins of its files name.
    pub provider: Provider,
    /// What documents call it. It has no line number, so edits elsewhere in the definition do not change it.
    pub name: String,
    pub role: Role,
    pub package: Option<Package>,
    pub inputs: BTreeSet<InputFile>,
}

/// How the provenance describes a source.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// The user's own files: described by a hash of them as they are in the image.
    Local,
    /// Downloads and archives: described by the `inputs` that its files came out of.
    Pinned,
    /// Files that the builder makes or carries inside: only its programs are described.
    Builder,
}

/// One file that went into a build.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct InputFile {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    pub sha256: String,
}

impl InputFile {
    pub fn new(name: impl Into<String>, digest: &Digest) -> Self {
        Self { name: name.into(), version: None, sha256: digest.digest().to_owned() }
    }
}

impl Record {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut record = json!(self);
        record["format"] = FORMAT.into();
        record.to_string().into_bytes()
    }

    /// The record that a layout has of this image, and the origins of its files.
    pub fn of(image: &Image) -> Result<Option<(Self, Origins)>> {
        let Some((format, mut record)) = stored_record(image)? else { return Ok(None) };
        let mut origins = Origins::of_image(image)?;
        if format == 1 {
            migrate_format_1(&mut record, &mut origins).ok_or_else(damaged_record)?;
        }
        Ok(Some((serde_json::from_value(record).map_err(|_| damaged_record())?, origins)))
    }
}

/// Format 1 named a source by a `label`, and its origins named no packages. Instead, `unlisted` gave the package of each
/// file that is missing from dpkg's checksum lists, such as a configuration file.
fn migrate_format_1(record: &mut Value, origins: &mut Origins) -> Option<()> {
    for source in record["sources"].as_array_mut()? {
        let provider = json!(Provider::Named(source["label"].as_str()?.to_owned()));
        source["provider"] = provider;
    }
    for (path, (name, version)) in BTreeMap::<String, (String, String)>::deserialize(&record["unlisted"]).ok()? {
        // Missing origins are reported by whoever needs them: the record itself is sound.
        let Some(provider) = origins.of(&path).map(|origin| origin.provider.clone()) else { continue };
        let package = Some(PackageId { name, version, source: String::new() });
        origins.set(&path, Origin { provider, package, is_generated: false });
    }
    Some(())
}
