//! The last stage of a build or a merge: from staged blobs to the layout, the files and the registry.

mod digests;
mod overlaps;
mod patterns;

pub use digests::DigestFiles;
pub(crate) use digests::DigestPaths;
pub use overlaps::refuse_definition;
pub(crate) use patterns::{Images, is_pattern};

use crate::built::{Built, BuiltImage, LayoutFolder};
use crate::load::{Engine, image_to_load};
use crate::open::local_path;
use crate::options::Outputs;
use crate::push::{PushOptions, push_all};
use crate::test::cases::Test;
use digests::OpenDigestFiles;
use scratchkit_analysis::Finding;
use scratchkit_attest::{Documents, SbomFormat};
use scratchkit_common::{Context, Observer, Result, TempFolder, WholeFile, error};
use scratchkit_definition::Naming;
use scratchkit_oci::{Descriptor, ImageSet, StagedArchive, Staging, Tagging, WrittenImage};
use scratchkit_sources::OwnFiles;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// An image whose blobs are all in the staging folder.
pub(crate) struct Staged {
    /// Never empty.
    pub(crate) namings: Vec<Naming>,
    pub(crate) top: Descriptor,
    pub(crate) images: Vec<WrittenImage>,
    /// For each of `images`.
    pub(crate) findings: Vec<Vec<Finding>>,
    /// Those of its definition, for all platforms.
    pub(crate) tests: Vec<Test>,
}

/// The outputs, opened before any work so that a wrong one fails early. Dropping it leaves them all as they were.
pub(crate) struct OpenOutputs<'a> {
    wanted: &'a Outputs,
    pub(crate) staging: Staging,
    /// Each of these three lists is empty, or has a file for each image.
    archives: Vec<StagedArchive>,
    sboms: Vec<WholeFile>,
    provenances: Vec<WholeFile>,
    digest_files: OpenDigestFiles,
    files: Vec<PathBuf>,
    engine: Option<Engine>,
    pub(crate) layout: Arc<LayoutFolder>,
}

impl<'a> OpenOutputs<'a> {
    pub(crate) fn open(wanted: &'a Outputs, images: &Images) -> Result<Self> {
        let mut files = Vec::new();
        let mut paths = |flag: &'static str, pattern: &Option<PathBuf>| {
            let paths = images.own_paths(flag, pattern.as_deref());
            paths.inspect(|paths| files.extend(paths.iter().map(|path| (flag, path.clone()))))
        };
        let (archives, sboms) = (paths("--archive", &wanted.archive)?, paths("--sbom", &wanted.sbom)?);
        let (provenances, digests) =
            (paths("--provenance", &wanted.provenance)?, DigestPaths::of(&wanted.digests, images)?);
        files.extend(digests.files());
        overlaps::refuse_overlaps(&files, wanted.layout.as_deref())?;

        let engine = (!wanted.load.is_empty()).then(|| Engine::find(&wanted.load)).transpose()?;
        let layout = match &wanted.layout {
            Some(path) => LayoutFolder::Named(path.clone()),
            None => {
                let parent = std::path::absolute(tempfile::env::temp_dir())?;
                let unusable =
                    || error!("cannot write to {}", parent.display(), hint = "TMPDIR chooses another folder");
                let folder = TempFolder::new_in(&parent).with_context(unusable)?;
                LayoutFolder::Temporary { path: folder.path().join("layout"), _folder: folder }
            }
        };
        Ok(Self {
            wanted,
            staging: Staging::open(layout.path())?,
            archives: archives.iter().map(|path| StagedArchive::create(path)).collect::<Result<_>>()?,
            sboms: create(&sboms)?,
            provenances: create(&provenances)?,
            digest_files: digests.open()?,
            files: files.into_iter().map(|(_, path)| path).collect(),
            engine,
            layout: Arc::new(layout),
        })
    }

    /// Fails if an output file would replace one of these images.
    pub(crate) fn refuse_as_inputs<'i>(&self, images: impl Iterator<Item = &'i str>) -> Result<()> {
        let own_files = OwnFiles::new(self.files());
        images.filter_map(local_path).try_for_each(|(path, _)| own_files.refuse_as_input(&path))
    }

    fn files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(PathBuf::as_path)
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files().chain([self.layout.path()])
    }

    /// Every file is complete before any replaces an earlier one, and all of that comes before the first push.
    pub(crate) fn publish(self, staged: Vec<Staged>, observer: &dyn Observer) -> Result<Vec<Built>> {
        staged.iter().enumerate().try_for_each(|(number, image)| self.fill_files(number, image, observer))?;
        self.digest_files.fill(&Vec::from_iter(staged.iter().map(|it| (it.top.digest(), &it.namings[..]))))?;
        staged
            .iter()
            .filter(|_| self.engine.is_some())
            .try_for_each(|it| image_to_load(&it.images, &it.namings[0]).map(drop))?;
        let taggings = staged.iter().flat_map(|Staged { namings, top, .. }| {
            namings.iter().map(move |naming| Tagging { top, name: &naming.name, tags: &naming.tags })
        });
        self.staging.commit_all(&Vec::from_iter(taggings))?;
        self.archives.into_iter().try_for_each(StagedArchive::commit)?;
        self.sboms.into_iter().chain(self.provenances).try_for_each(WholeFile::commit)?;

        let finish = |Staged { mut namings, top, images, findings, .. }| {
            let load = |engine: Engine| engine.load(self.layout.path(), image_to_load(&images, &namings[0])?, &namings);
            let (loaded, Naming { name, tags }) = (self.engine.map(load).transpose()?, namings.remove(0));
            let images =
                images.iter().zip(findings).map(|(image, findings)| BuiltImage::new(image, findings)).collect();
            Ok(Built {
                digest: top.digest().clone(),
                name,
                tags,
                other_names: namings,
                images,
                pushed: None,
                loaded,
                layout: self.layout.clone(),
            })
        };
        let mut built = staged.into_iter().map(finish).collect::<Result<Vec<_>>>()?;
        if let Some(options) = &self.wanted.push {
            let sbom_format = self.wanted.sbom_format.unwrap_or(options.sbom_format);
            let jobs = built.iter().map(Built::push_job).collect::<Result<Vec<_>>>()?;
            let pushed = push_all(&jobs, &PushOptions { sbom_format, ..options.clone() }, observer)?;
            built.iter_mut().zip(pushed).for_each(|(image, pushed)| image.pushed = Some(pushed));
        }
        self.digest_files.commit()?;
        Ok(built)
    }

    fn fill_files(&self, number: usize, staged: &Staged, observer: &dyn Observer) -> Result<()> {
        let Staged { namings, top, images, .. } = staged;
        if let Some(archive) = self.archives.get(number) {
            archive.write(&self.staging, top, images, &Vec::from_iter(namings.iter().flat_map(Naming::references)))?;
        }
        let (sbom, provenance) = (self.sboms.get(number), self.provenances.get(number));
        if sbom.is_none() && provenance.is_none() {
            return Ok(());
        }
        let set = ImageSet::open_digest(self.staging.folder(), top.digest(), Vec::new())?;
        let documents = Documents::of(&set)?
            .context("there is no record of the build")
            .hint("it is only in the layout or archive that scratchkit wrote")?;
        let documents = if self.wanted.push.is_some() { documents.for_repository(&namings[0].name) } else { documents };
        if let Some((file, path)) = sbom.zip(self.wanted.sbom.as_ref()) {
            let format = self.wanted.sbom_format.unwrap_or(SbomFormat::of_file(path));
            file.fill(|out| documents.write_sbom(format, out))?;
            documents.warn_of_damage(observer);
        }
        provenance.iter().try_for_each(|file| file.fill(|out| documents.write_provenance(out)))
    }
}

fn create(paths: &[PathBuf]) -> Result<Vec<WholeFile>> {
    paths.iter().map(|path| WholeFile::create(path)).collect()
}
