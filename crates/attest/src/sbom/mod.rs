//! The SBOM: one `Sbom`, written in either format.

mod cyclonedx;
mod model;
mod owners;
mod spdx;
mod text;

use crate::subject::Subject;
use model::Sbom;
use scratchkit_common::{Error, Result, bail};
use scratchkit_oci::Digest;
use serde_json::Value;
use sha1::{Digest as _, Sha1};
use std::path::Path;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, Default)]
pub enum SbomFormat {
    /// SPDX 2.3, as JSON.
    #[default]
    Spdx,
    /// CycloneDX 1.6, as JSON.
    CycloneDx,
}

impl FromStr for SbomFormat {
    type Err = Error;

    /// With or without the `-json` that other tools ask for.
    fn from_str(text: &str) -> Result<Self> {
        match text.to_lowercase().trim_end_matches("-json") {
            "spdx" => Ok(Self::Spdx),
            "cyclonedx" => Ok(Self::CycloneDx),
            _ => bail!("the formats are spdx and cyclonedx"),
        }
    }
}

impl SbomFormat {
    /// By the names that CycloneDX recommends.
    pub fn of_file(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let says_so = name.split(['.', '-', '_']).any(|word| matches!(word, "cdx" | "cyclonedx"));
        if says_so || name == "bom.json" { Self::CycloneDx } else { Self::Spdx }
    }

    pub(crate) fn media_type(self) -> &'static str {
        match self {
            Self::Spdx => "application/spdx+json",
            Self::CycloneDx => "application/vnd.cyclonedx+json",
        }
    }

    pub(crate) fn file_name(self) -> &'static str {
        match self {
            Self::Spdx => "sbom.spdx.json",
            Self::CycloneDx => "sbom.cdx.json",
        }
    }

    pub(crate) fn document(self, subject: &Digest, parts: &[Subject<'_>]) -> Value {
        let sbom = Sbom::of(subject, parts);
        let (mut document, key) = match self {
            Self::Spdx => (spdx::document(&sbom), "documentNamespace"),
            Self::CycloneDx => (cyclonedx::document(&sbom), "serialNumber"),
        };
        document[key] = name_of(&document).into();
        document
    }
}

/// Both formats want a name that no other document has. A UUID made of the contents is that, and is reproducible.
fn name_of(document: &Value) -> String {
    let mut bytes = Sha1::digest(document.to_string());
    bytes[6] = bytes[6] & 0x0f | 0x50;
    bytes[8] = bytes[8] & 0x3f | 0x80;
    format!("urn:uuid:{}", [0..4, 4..6, 6..8, 8..10, 10..16].map(|group| hex::encode(&bytes[group])).join("-"))
}
