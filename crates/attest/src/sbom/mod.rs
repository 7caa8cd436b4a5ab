//! The SBOM: one `Sbom`, written in either format.

mod cyclonedx;
mod model;
mod owners;
mod spdx;
mod vendor;

use crate::json;
use crate::recorded_image::RecordedImage;
use model::Sbom;
use scratchkit_common::{Error, Result, bail};
use scratchkit_oci::Digest;
use serde::Serialize;
use sha1::{Digest as _, Sha1};
use std::io::{self, Write};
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
    /// CycloneDX if the file has one of the names that CycloneDX recommends, and otherwise SPDX.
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

    /// `subject` is the digest of the index over `images`, or of the only one.
    pub(crate) fn write(self, subject: &Digest, images: &[RecordedImage<'_>], out: impl Write) -> io::Result<()> {
        let sbom = Sbom::of(subject, images);
        match self {
            Self::Spdx => write_with_uuid(|uuid| spdx::document(&sbom, uuid), out),
            Self::CycloneDx => write_with_uuid(|uuid| cyclonedx::document(&sbom, uuid), out),
        }
    }
}

/// Both formats want a name that no other document has. To be reproducible, it is a hash of the rest of the document,
/// which is therefore serialized twice.
fn write_with_uuid<D: Serialize>(document: impl Fn(Option<String>) -> D, out: impl Write) -> io::Result<()> {
    let mut hasher = Sha1Writer(Sha1::new());
    serde_json::to_writer(&mut hasher, &document(None))?;
    let mut bytes = hasher.0.finalize();
    // The version and variant bits of a UUID that is made with SHA-1.
    bytes[6] = bytes[6] & 0x0f | 0x50;
    bytes[8] = bytes[8] & 0x3f | 0x80;
    let uuid = [0..4, 4..6, 6..8, 8..10, 10..16].map(|group| hex::encode(&bytes[group])).join("-");
    json::write_pretty(&document(Some(format!("urn:uuid:{uuid}"))), out)
}

struct Sha1Writer(Sha1);

impl Write for Sha1Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
