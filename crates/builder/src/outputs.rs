//! The last stage of a build or a merge: from staged blobs to the layout, the files and the registry.

use crate::built::{Built, BuiltImage, LayoutFolder};
use crate::load::{Engine, image_to_load};
use crate::options::Outputs;
use crate::push::PushOptions;
use scratchkit_analysis::Finding;
use scratchkit_attest::{Documents, SbomFormat};
use scratchkit_common::{Context, Observer, Result, TempFolder, WholeFile, bail, ensure, error};
use scratchkit_definition::Naming;
use scratchkit_oci::{Descriptor, ImageSet, StagedArchive, Staging, Tag, Tagging, WrittenImage};
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A device and an inode.
type FileIdentity = (u64, u64);

/// An image whose blobs are all in the staging folder.
pub(crate) struct Staged {
    pub(crate) naming: Naming,
    pub(crate) top: Descriptor,
    pub(crate) images: Vec<WrittenImage>,
    /// For each of `images`.
    pub(crate) findings: Vec<Vec<Finding>>,
}

/// The outputs, opened before any work so that a wrong one fails early. Dropping it leaves them all as they were.
pub(crate) struct OpenOutputs<'a> {
    wanted: &'a Outputs,
    pub(crate) staging: Staging,
    archive: Option<StagedArchive>,
    sbom: Option<WholeFile>,
    provenance: Option<WholeFile>,
    digest_file: Option<WholeFile>,
    engine: Option<Engine>,
    pub(crate) layout: Arc<LayoutFolder>,
}

impl<'a> OpenOutputs<'a> {
    pub(crate) fn open(wanted: &'a Outputs) -> Result<Self> {
        refuse_overlaps(wanted)?;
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
        let file = |path: &Option<PathBuf>| path.as_deref().map(WholeFile::create).transpose();
        Ok(Self {
            wanted,
            staging: Staging::open(layout.path())?,
            archive: wanted.archive.as_deref().map(StagedArchive::create).transpose()?,
            sbom: file(&wanted.sbom)?,
            provenance: file(&wanted.provenance)?,
            digest_file: file(&wanted.digest_file)?,
            engine,
            layout: Arc::new(layout),
        })
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.wanted.files().map(|(_, path)| path).chain([self.layout.path()])
    }

    /// Every file is complete before any replaces an earlier one, and all of that comes before the first push.
    pub(crate) fn publish(self, staged: Vec<Staged>, observer: &dyn Observer) -> Result<Vec<Built>> {
        if let [only] = &staged[..] {
            self.fill_files(only, observer)?;
        }
        staged
            .iter()
            .filter(|_| self.engine.is_some())
            .try_for_each(|it| image_to_load(&it.images, &it.naming).map(drop))?;
        let taggings =
            staged.iter().map(|Staged { naming, top, .. }| Tagging { top, name: &naming.name, tags: &naming.tags });
        self.staging.commit_all(&Vec::from_iter(taggings))?;
        self.archive.map(StagedArchive::commit).transpose()?;
        [self.sbom, self.provenance].into_iter().flatten().try_for_each(WholeFile::commit)?;

        let finish = |Staged { naming, top, images, findings }| {
            let load = |engine: Engine| engine.load(self.layout.path(), image_to_load(&images, &naming)?, &naming);
            let (loaded, Naming { name, tags }) = (self.engine.map(load).transpose()?, naming);
            let images =
                images.iter().zip(findings).map(|(image, findings)| BuiltImage::new(image, findings)).collect();
            Ok(Built {
                digest: top.digest().clone(),
                name,
                tags,
                images,
                pushed: None,
                loaded,
                layout: self.layout.clone(),
            })
        };
        let mut built = staged.into_iter().map(finish).collect::<Result<Vec<_>>>()?;
        if let Some(options) = &self.wanted.push {
            let sbom_format = self.wanted.sbom_format.unwrap_or(options.sbom_format);
            push_all(&mut built, &PushOptions { sbom_format, ..options.clone() }, observer)?;
        }
        self.digest_file.map(WholeFile::commit).transpose()?;
        Ok(built)
    }

    fn fill_files(&self, Staged { naming, top, images, .. }: &Staged, observer: &dyn Observer) -> Result<()> {
        let fill = |file: &WholeFile, bytes: &[u8]| file.fill(|out| Ok(out.write_all(bytes)?));
        if let Some(archive) = &self.archive {
            archive.write(&self.staging, top, images, &naming.name, &naming.tags)?;
        }
        // With no line end, because CI systems paste the file into a reference as it is.
        self.digest_file.iter().try_for_each(|file| fill(file, top.digest().as_ref().as_bytes()))?;
        if self.sbom.is_none() && self.provenance.is_none() {
            return Ok(());
        }
        let set = ImageSet::open_digest(self.staging.folder(), top.digest(), Vec::new())?;
        let documents = Documents::of(&set)?
            .context("there is no record of the build")
            .hint("it is only in the layout or archive that scratchkit wrote")?;
        let documents = if self.wanted.push.is_some() { documents.for_repository(&naming.name) } else { documents };
        if let Some((file, path)) = self.sbom.as_ref().zip(self.wanted.sbom.as_ref()) {
            let format = self.wanted.sbom_format.unwrap_or(SbomFormat::of_file(path));
            file.fill(|out| documents.write_sbom(format, out))?;
            documents.warn_of_damage(observer);
        }
        self.provenance.iter().try_for_each(|file| file.fill(|out| documents.write_provenance(out)))
    }
}

/// If one push fails, the error says which went out before it, so that they can be signed or withdrawn.
fn push_all(built: &mut [Built], options: &PushOptions, observer: &dyn Observer) -> Result<()> {
    for place in 0..built.len() {
        let pushed = built[place].push(options, observer).map_err(|error| {
            let line = |(other, image): (usize, &Built)| {
                let tags = Vec::from_iter(image.tags.iter().map(Tag::to_string)).join(",");
                format!(
                    "  {} {}:{tags} {}",
                    if other < place { "pushed:    " } else { "not pushed:" },
                    image.name,
                    image.digest
                )
            };
            error.with_details(built.iter().enumerate().filter(|_| built.len() > 1).map(line))
        })?;
        built[place].pushed = Some(pushed);
    }
    Ok(())
}

/// No output may replace another, a part of a layout, or some definition or lock.
fn refuse_overlaps(outputs: &Outputs) -> Result<()> {
    let layout = outputs.layout.as_deref().map(real_path).transpose()?;
    let mut seen: Vec<(&str, PathBuf, Option<FileIdentity>)> = Vec::new();
    for (flag, path) in outputs.files() {
        let (real, found, shown) = (real_path(path)?, path.metadata().ok(), path.display());
        if found.as_ref().is_some_and(|found| !found.is_file() && !found.is_dir()) {
            continue;
        }
        ensure!(!path.is_dir(), "{shown} is a folder", hint = "{flag} takes a file's name");
        refuse_definition(flag, path)?;
        let identity = found.map(|found| (found.dev(), found.ino()));
        if let Some((other, ..)) =
            seen.iter().find(|(_, at, same)| *at == real || identity.is_some() && *same == identity)
        {
            bail!("{other} and {flag} name one file, {shown}", hint = "give each its own");
        }
        let is_ours =
            |name: &str| ["index.json", "oci-layout", "blobs"].contains(&name) || name.starts_with("scratchkit-");
        let inside = layout.as_ref().and_then(|layout| real.strip_prefix(layout).ok());
        let is_of_layout =
            inside.is_some_and(|inside| inside.iter().next().is_none_or(|name| is_ours(&name.to_string_lossy())));
        ensure!(
            !is_of_layout,
            "{flag} names {shown}, which is part of the layout that --out names",
            hint = "give it another name"
        );
        let is_of = |top: &Path| {
            let first = real.strip_prefix(top).ok().and_then(|inside| inside.iter().next());
            top.join("oci-layout").is_file() && first.is_some_and(|name| is_ours(&name.to_string_lossy()))
        };
        ensure!(
            !real.ancestors().any(is_of),
            "{flag} names {shown}, which is part of a layout",
            hint = "give it another name"
        );
        seen.push((flag, real, identity));
    }
    Ok(())
}

/// With symlinks resolved, also where their targets do not exist yet.
fn real_path(path: &Path) -> Result<PathBuf> {
    let path = WholeFile::target(path).or_else(|_| std::path::absolute(path))?;
    let existing =
        path.ancestors().find_map(|folder| Some(folder.canonicalize().ok()?.join(path.strip_prefix(folder).ok()?)));
    Ok(existing.unwrap_or(path))
}

/// `--sbom debug.toml` is a slip that is easy to make, since other builders take `--sbom` without a value.
pub fn refuse_definition(flag: &str, path: &Path) -> Result<()> {
    let is_definition = |path: &Path| {
        path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml") || it.eq_ignore_ascii_case("lock"))
    };
    ensure!(
        !path.canonicalize().is_ok_and(|real| is_definition(path) || is_definition(&real)),
        "{flag} would replace {}, which is a definition or a lock",
        path.display(),
        hint = "{flag} takes the name of the file to write"
    );
    Ok(())
}
