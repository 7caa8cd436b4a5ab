//! What only the build knows. It holds no path of the host, no mirror, no credential and no variable's value.

use super::{Package, builtin};
use crate::definition::{Definition, Files};
use crate::sources::Unlisted;
use scratchkit_common::{Context, Result, ensure};
use scratchkit_oci::{Digest, Image, Sidecar};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

const FORMAT: u32 = 1;
const MAX_SIZE: u64 = 256 << 20;

/// How one platform's image was built.
#[derive(Serialize, Deserialize)]
pub struct Record {
    format: u32,
    pub(super) builder: String,
    /// What compiled the builder.
    pub(super) rustc: String,
    /// Only one that the definition states: the default depends on the checkout's folder.
    pub(super) name: Option<String>,
    /// The definition first, then those that it extends, and their locks.
    pub(super) definitions: Vec<Ingredient>,
    /// The names that `--var` set. Even a digest of a value would let a password be guessed.
    pub(super) vars: BTreeSet<String>,
    /// The keys of the annotations that flags set.
    pub flagged: BTreeSet<String>,
    /// Only one that a flag stated.
    pub compression_level: Option<u8>,
    pub(super) sources: Vec<SourceRecord>,
    pub(super) unlisted: Unlisted,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SourceRecord {
    /// As in the layout's origins.
    pub(crate) label: String,
    /// For documents. It has no line number, so it outlasts edits elsewhere in the definition.
    pub(crate) name: String,
    pub(crate) role: Role,
    pub(crate) package: Option<Package>,
    pub(crate) inputs: BTreeSet<Ingredient>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Role {
    /// Its files in the image are the input.
    Local,
    /// Its files come out of its `inputs`.
    Pinned,
    /// The builder made its files, or had them inside.
    Builder,
}

/// One file that went into a build.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Ingredient {
    pub(crate) name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) version: Option<String>,
    pub(crate) sha256: String,
}

impl Ingredient {
    pub(crate) fn new(name: impl Into<String>, digest: &Digest) -> Self {
        Self { name: name.into(), version: None, sha256: digest.digest().to_owned() }
    }
}

#[derive(Deserialize)]
struct Versioned {
    format: u32,
}

impl Record {
    pub(crate) fn new(
        files: &Files,
        definition: &Definition,
        vars: &BTreeMap<String, String>,
        added: Vec<SourceRecord>,
        unlisted: Unlisted,
    ) -> Result<Self> {
        Ok(Self {
            format: FORMAT,
            builder: env!("CARGO_PKG_VERSION").to_owned(),
            rustc: env!("SCRATCHKIT_RUSTC").to_owned(),
            name: definition.name.as_ref().map(|name| name.to_string()),
            definitions: files.digests()?.iter().map(|(name, digest)| Ingredient::new(name, digest)).collect(),
            vars: vars.keys().cloned().collect(),
            flagged: BTreeSet::new(),
            compression_level: None,
            sources: builtin::sources(&definition.system, files)?.into_iter().chain(added).collect(),
            unlisted,
        })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("all keys are text")
    }

    pub(super) fn of(image: &Image) -> Result<Option<Self>> {
        let Some(file) = image.sidecar(Sidecar::Record) else { return Ok(None) };
        let damaged = "the layout's record of the build is damaged\nhint: build the image again";
        let bytes = file.read_at_most(MAX_SIZE).context("cannot read the layout's record of the build")?;
        let Versioned { format } = serde_json::from_slice(&bytes).ok().context(damaged)?;
        ensure!(
            format <= FORMAT,
            "the layout's record of the build has format {format}, and this scratchkit knows {FORMAT}",
            hint = "upgrade scratchkit"
        );
        serde_json::from_slice(&bytes).ok().map(Some).context(damaged)
    }
}
