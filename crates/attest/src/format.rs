//! The version of what a build stores in its layout. The record states it, for itself and for the origins.

use scratchkit_common::{Context, Error, Result, ensure, error};
use scratchkit_oci::{Image, Sidecar};
use serde_json::Value;

/// Raise it whenever an older scratchkit would misread either file, and keep reading all earlier formats.
pub(crate) const FORMAT: u64 = 2;
const MAX_RECORD_SIZE: u64 = 256 << 20;

/// The record as it is stored, with its format. It fails for a format that is newer than this program.
pub(crate) fn stored_record(image: &Image) -> Result<Option<(u64, Value)>> {
    let Some(file) = image.sidecar(Sidecar::Record) else { return Ok(None) };
    let bytes = file.read_at_most(MAX_RECORD_SIZE).context("cannot read the layout's record of the build")?;
    let record: Value = serde_json::from_slice(&bytes).map_err(|_| damaged_record())?;
    let format = record["format"].as_u64().ok_or_else(damaged_record)?;
    ensure!(
        format <= FORMAT,
        "the layout's record of the build has format {format}, and this scratchkit knows {FORMAT}",
        hint = "upgrade scratchkit"
    );
    Ok(Some((format, record)))
}

pub(crate) fn damaged_record() -> Error {
    error!("the layout's record of the build is damaged", hint = "build the image again")
}
