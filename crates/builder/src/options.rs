//! What a caller can choose about a build, beside its definition.

use crate::load::Engine;
use crate::push::PushOptions;
use scratchkit_attest::SbomFormat;
use scratchkit_common::{Context, Error, Result, bail, ensure};
use scratchkit_oci::{Compression, Platform, Tag};
use std::path::{Path, PathBuf};
use std::str::FromStr;

#[derive(Clone, Debug, Default)]
pub struct BuildOptions {
    pub outputs: Outputs,
    /// They replace the definition's, unless there are none.
    pub tags: Vec<Tag>,
    /// They are set over the definition's.
    pub annotations: Vec<Annotation>,
    /// When the image was created, in seconds since 1970. Default: `SOURCE_DATE_EPOCH`, or the start of the year 2000.
    pub created: Option<u64>,
    pub compression: Compression,
    /// Reads and compresses every file again, and keeps nothing of that in the cache.
    pub no_cache: bool,
}

/// Where an image goes. Each file is either written whole or left as it was.
#[derive(Clone, Debug, Default)]
pub struct Outputs {
    /// The folder of an OCI layout. Without one, the image is in a temporary folder for as long as its `Built` lives.
    pub layout: Option<PathBuf>,
    /// One file for `docker load`, `podman load` and `ctr image import`.
    pub archive: Option<PathBuf>,
    pub sbom: Option<PathBuf>,
    /// For `sbom` and for a push. Default: CycloneDX for a name like `app.cdx.json`, and else SPDX.
    pub sbom_format: Option<SbomFormat>,
    pub provenance: Option<PathBuf>,
    /// Loads the image into the first of these that answers, unless there are none.
    pub load: Vec<Engine>,
    /// Uploads the image under its name and all its tags.
    pub push: Option<PushOptions>,
    /// It gets the digest last, when all else has succeeded.
    pub digest_file: Option<PathBuf>,
}

impl Outputs {
    /// Only a layout.
    pub fn layout(folder: impl Into<PathBuf>) -> Self {
        Self { layout: Some(folder.into()), ..Self::default() }
    }

    /// Each with the flag that names it.
    pub(crate) fn files(&self) -> impl Iterator<Item = (&'static str, &Path)> {
        let files = [
            ("--archive", &self.archive),
            ("--sbom", &self.sbom),
            ("--provenance", &self.provenance),
            ("--digest-file", &self.digest_file),
        ];
        files.into_iter().filter_map(|(flag, path)| Some((flag, path.as_deref()?)))
    }

    pub(crate) fn has_documents(&self) -> bool {
        self.sbom.is_some() || self.provenance.is_some() || self.push.as_ref().is_some_and(|push| !push.no_attach)
    }
}

#[derive(Clone, Debug)]
pub struct Annotation {
    pub key: String,
    pub value: String,
    pub level: AnnotationLevel,
}

/// Where an annotation goes. An image of one platform has no index, and its manifest takes that place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnnotationLevel {
    Both,
    Index,
    /// Only that of this platform, if there is one.
    Manifest(Option<Platform>),
}

impl Annotation {
    pub fn new(key: impl Into<String>, value: impl Into<String>) -> Self {
        Self { key: key.into(), value: value.into(), level: AnnotationLevel::Both }
    }
}

/// Reads `KEY=VALUE`, with the levels in front that buildx takes: `index:`, `manifest:`, `manifest[OS/ARCH]:`, or both
/// with a comma.
impl FromStr for Annotation {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, value) = text.split_once('=').context("write it as KEY=VALUE")?;
        let is_level = |word: &str| word.starts_with("manifest") || word.starts_with("index");
        let (levels, key) =
            name.split_once(':').filter(|(levels, _)| levels.split(',').all(is_level)).unwrap_or(("", name));
        ensure!(!key.is_empty(), "write it as KEY=VALUE");
        let platform = levels.strip_prefix("manifest[").and_then(|rest| rest.strip_suffix(']'));
        let level = match levels {
            "" | "manifest,index" | "index,manifest" => AnnotationLevel::Both,
            "index" => AnnotationLevel::Index,
            _ if levels == "manifest" || platform.is_some() => {
                AnnotationLevel::Manifest(platform.map(str::parse).transpose()?)
            }
            _ => bail!(
                "the level {levels:?} is not supported",
                hint = "use manifest, manifest[OS/ARCH], index, or manifest,index"
            ),
        };
        Ok(Self { level, ..Self::new(key, value) })
    }
}
