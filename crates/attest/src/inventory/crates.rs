//! cargo-auditable's list of crates: JSON, compressed with zlib.

use crate::package::{Package, purl};
use crate::supplier::Supplier;
use flate2::read::ZlibDecoder;
use scratchkit_common::Result;
use serde::Deserialize;
use std::io::{BufReader, Read};

/// The largest programs list a few hundred kilobytes.
pub(crate) const MAX_LIST: u64 = 8 << 20;

#[derive(Deserialize)]
struct List {
    packages: Vec<Crate>,
}

#[derive(Deserialize)]
struct Crate {
    name: String,
    version: String,
    kind: Option<String>,
    source: Option<String>,
}

/// Without those that only ran during the build.
pub(crate) fn read(section: &[u8]) -> Result<Vec<Package>> {
    let list: List = serde_json::from_reader(BufReader::new(ZlibDecoder::new(section).take(MAX_LIST)))?;
    let linked = list.packages.iter().filter(|it| it.kind.as_deref() != Some("build") && !it.name.is_empty());
    let package = |it: &Crate| Package {
        supplier: it.source.as_deref().filter(|source| *source == "crates.io").and_then(Supplier::organization),
        ..Package::new(&it.name, &it.version, purl("cargo", &[&it.name], Some(&it.version), &[]))
    };
    Ok(linked.map(package).collect())
}
