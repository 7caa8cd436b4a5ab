//! What only the build knows. It holds no path of the host, no mirror, no credential and no variable's value.

use crate::origins::Origins;
use crate::package::Package;
use scratchkit_common::{Context, Result, ensure, error};
use scratchkit_oci::{Digest, Image, Sidecar};
use scratchkit_tree::{Origin, PackageId, Provider};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

const FORMAT: u32 = 2;
const MAX_SIZE: u64 = 256 << 20;

/// How one platform's image was built.
#[derive(Serialize, Deserialize)]
pub struct Record {
    /// The version of scratchkit.
    pub builder: String,
    /// What compiled the builder.
    pub rustc: String,
    /// Only one that the definition states: the default depends on the checkout's folder.
    pub name: Option<String>,
    /// The definition first, then those that it extends, and their locks.
    pub definitions: Vec<InputFile>,
    /// The names that `--var` set. Even a digest of a value would let a password be guessed.
    pub vars: BTreeSet<String>,
    /// The keys of the annotations that flags set.
    pub flagged: BTreeSet<String>,
    /// Only one that a flag stated.
    pub compression_level: Option<u8>,
    pub sources: Vec<SourceRecord>,
}

#[derive(Serialize, Deserialize)]
pub struct SourceRecord {
    /// As in the origins of its files.
    pub provider: Provider,
    /// For documents. It has no line number, so it outlasts edits elsewhere in the definition.
    pub name: String,
    pub role: Role,
    pub package: Option<Package>,
    pub inputs: BTreeSet<InputFile>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// Its files in the image are the input.
    Local,
    /// Its files come out of its `inputs`.
    Pinned,
    /// The builder made its files, or had them inside.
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
        let Some(file) = image.sidecar(Sidecar::Record) else { return Ok(None) };
        let damaged = || error!("the layout's record of the build is damaged", hint = "build the image again");
        let bytes = file.read_at_most(MAX_SIZE).context("cannot read the layout's record of the build")?;
        let mut record: Value = serde_json::from_slice(&bytes).ok().with_context(damaged)?;
        let format = record["format"].as_u64().with_context(damaged)?;
        ensure!(
            format <= FORMAT.into(),
            "the layout's record of the build has format {format}, and this scratchkit knows {FORMAT}",
            hint = "upgrade scratchkit"
        );
        let mut origins = Origins::of_image(image)?;
        if format == 1 {
            migrate_format_1(&mut record, &mut origins).with_context(damaged)?;
        }
        Ok(Some((serde_json::from_value(record).ok().with_context(damaged)?, origins)))
    }
}

/// Format 1 knew a source by a label, and had a list of the packages of files that no checksum list of dpkg's names.
fn migrate_format_1(record: &mut Value, origins: &mut Origins) -> Option<()> {
    for source in record["sources"].as_array_mut()? {
        let provider = json!(Provider::Named(source["label"].as_str()?.to_owned()));
        source["provider"] = provider;
    }
    for (path, (name, version)) in BTreeMap::<String, (String, String)>::deserialize(&record["unlisted"]).ok()? {
        let provider = origins.of(&path)?.provider.clone();
        origins.set(path, Origin { provider, package: Some(PackageId { name, version }) });
    }
    Some(())
}
