//! The SBOM and the provenance of a build, as files.

use crate::digest_file;
use scratchkit_builder::{Dossier, Plan, SbomFormat};
use scratchkit_common::{Context, Result, ensure, error};
use scratchkit_oci::{Digest, ImageSet, Repository, Sidecar, Staging, Tag, WrittenImage};
use std::fs;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Documents {
    /// Write an SBOM: CycloneDX if the name is like app.cdx.json, and else SPDX
    #[arg(long, value_name = "FILE")]
    sbom: Option<PathBuf>,
    /// Write an in-toto statement with SLSA provenance
    #[arg(long, value_name = "FILE")]
    provenance: Option<PathBuf>,
}

impl Documents {
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.sbom.iter().chain(&self.provenance).cloned()
    }

    /// Makes their folders, so that a wrong path fails before the build.
    pub fn prepare(&self) -> Result<()> {
        let is_shared = self.sbom.is_some() && self.sbom == self.provenance;
        ensure!(!is_shared, "--sbom and --provenance name one file", hint = "give each its own");
        digest_file::prepare(self.sbom.as_deref(), "--sbom")?;
        digest_file::prepare(self.provenance.as_deref(), "--provenance")
    }

    /// For what a build has just written to `layout`.
    pub fn write(
        &self,
        layout: &Path,
        top: &Digest,
        name: &Repository,
        tag: &Tag,
        format: Option<SbomFormat>,
    ) -> Result<()> {
        if self.files().next().is_none() {
            return Ok(());
        }
        let set = open_built(layout, top, name, tag)?;
        let dossier = Dossier::of(&set)?
            .context("there is no record of the build")
            .hint("it is only in the layout that scratchkit built into")?;
        let write =
            |path: &Path, bytes| fs::write(path, bytes).with_context(|| format!("cannot write {}", path.display()));
        self.sbom.iter().try_for_each(|path| write(path, dossier.sbom(format.unwrap_or(SbomFormat::of_file(path)))))?;
        self.provenance.iter().try_for_each(|path| write(path, dossier.provenance()))
    }
}

/// Leaves beside the images what documents are made of. `survey` says that some will be asked for.
pub fn stage(staging: &Staging, plan: &Plan, images: &[WrittenImage], survey: bool) -> Result<()> {
    for ((written, image), record) in images.iter().zip(&plan.images).zip(&plan.records) {
        staging.put_sidecar(Sidecar::Record, written.manifest.digest(), &record.to_bytes())?;
        if survey {
            staging.put_sidecar(Sidecar::Survey, written.manifest.digest(), &Dossier::survey(&image.tree)?)?;
        }
    }
    Ok(())
}

/// What a build has just written to `layout`.
pub fn open_built(layout: &Path, top: &Digest, name: &Repository, tag: &Tag) -> Result<ImageSet> {
    let (tag, shown) = (format!("{name}:{tag}"), layout.display());
    let moved = || error!("another build has moved {tag} in {shown}", hint = "give each build its own --out or --tag");
    let set = ImageSet::open(layout, Some(&tag))
        .map_err(|error| error!("{error:#}", hint = "builds that share a layout need tags of their own"))?;
    ensure!(set.digest == *top, "{}", moved());
    Ok(set)
}
