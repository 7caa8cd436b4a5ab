//! What a caller can choose about a build, beside its definition.

use crate::load::Engine;
use crate::names::Names;
use crate::outputs::{DigestFiles, Images, is_pattern};
use crate::push::PushOptions;
use scratchkit_attest::SbomFormat;
use scratchkit_common::{Context, Error, Result, bail, ensure};
use scratchkit_oci::{Compression, Platform};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::str::FromStr;

#[derive(Clone, Debug, Default)]
pub struct BuildOptions {
    pub outputs: Outputs,
    pub names: Names,
    /// They are set over the definition's, and over those that the image inherits.
    pub labels: BTreeMap<String, String>,
    /// They are set over the definition's.
    pub annotations: Vec<Annotation>,
    /// When the image was created, in seconds since 1970. Default: `SOURCE_DATE_EPOCH`, or the start of the year 2000.
    pub created: Option<u64>,
    pub compression: Compression,
    /// Reads and compresses every file again, and keeps nothing of that in the cache.
    pub no_cache: bool,
}

/// Where an image goes. Each file is either written whole or left as it was. In its name, `{{name}}` stands for the last
/// part of the image's name, and `{{tag}}` for its first tag.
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
    pub digests: DigestFiles,
}

impl Outputs {
    /// Only a layout.
    pub fn layout(folder: impl Into<PathBuf>) -> Self {
        Self { layout: Some(folder.into()), ..Self::default() }
    }

    /// Fails if a file that can hold only one image is named for `count` of them.
    pub fn check_for(&self, count: usize) -> Result<()> {
        let files = [
            ("--archive", &self.archive),
            ("--sbom", &self.sbom),
            ("--provenance", &self.provenance),
            ("--digest-file", &self.digests.digest),
        ];
        files.into_iter().try_for_each(|(flag, path)| Images::unnamed(count).own_paths(flag, path.as_deref()).map(drop))
    }

    /// Whether the name of a file depends on that of its image.
    pub(crate) fn has_patterns(&self) -> bool {
        let files = [&self.archive, &self.sbom, &self.provenance, &self.digests.digest, &self.digests.reference];
        files.into_iter().flatten().any(|path| is_pattern(path))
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
