//! The SBOM and the provenance of a build, as files.

use crate::digest_file;
use anyhow::{Context, Result, ensure};
use scratchkit_build::{Dossier, Plan, SbomFormat};
use scratchkit_oci::{Digest, ImageSet};
use std::fs;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Documents {
    /// Write an SBOM: CycloneDX if the name is like app.cdx.json, and else SPDX
    #[arg(long, value_name = "FILE")]
    sbom: Option<PathBuf>,
    /// The format of the SBOM that is written or pushed: spdx or cyclonedx
    #[arg(long, value_name = "FORMAT")]
    sbom_format: Option<SbomFormat>,
    /// Write an in-toto statement with SLSA provenance
    #[arg(long, value_name = "FILE")]
    provenance: Option<PathBuf>,
}

impl Documents {
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.sbom.iter().chain(&self.provenance).cloned()
    }

    pub fn format(&self) -> SbomFormat {
        self.sbom_format.or(self.sbom.as_deref().map(SbomFormat::of_file)).unwrap_or_default()
    }

    /// Makes their folders, so that a wrong path fails before the build.
    pub fn prepare(&self) -> Result<()> {
        let is_shared = self.sbom.is_some() && self.sbom == self.provenance;
        ensure!(!is_shared, "--sbom and --provenance name one file\nhint: give each its own");
        digest_file::prepare(self.sbom.as_deref(), "--sbom")?;
        digest_file::prepare(self.provenance.as_deref(), "--provenance")
    }

    /// For what a build has just written to `layout`.
    pub fn write(&self, layout: &Path, top: &Digest, plan: &Plan) -> Result<()> {
        if self.files().next().is_none() {
            return Ok(());
        }
        let set = open_built(layout, top, plan)?;
        let dossier = Dossier::of(&set, &plan.images)?.context("the layout has lost the record of the build")?;
        dossier.keep();
        let write =
            |path: &Path, bytes| fs::write(path, bytes).with_context(|| format!("cannot write {}", path.display()));
        self.sbom.iter().try_for_each(|path| write(path, dossier.sbom(self.format())))?;
        self.provenance.iter().try_for_each(|path| write(path, dossier.provenance()))
    }
}

/// What a build has just written to `layout`.
pub fn open_built(layout: &Path, top: &Digest, plan: &Plan) -> Result<ImageSet> {
    let (tag, shown) = (plan.tags[0].to_string(), layout.display());
    let set = ImageSet::open(layout, Some(&tag))?;
    ensure!(set.digest == *top, "another build has moved {shown}:{tag}\nhint: give each build its own --out or --tag");
    Ok(set)
}
