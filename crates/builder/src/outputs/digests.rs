//! The files from which the next step of a job learns what was made.

use super::overlaps::refuse_overlaps;
use super::patterns::Images;
use scratchkit_common::{Result, WholeFile};
use scratchkit_definition::Naming;
use scratchkit_oci::Digest;
use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

/// They are written last, when all else has succeeded. Their names may have `{{name}}` and `{{tag}}`.
#[derive(Clone, Debug, Default)]
pub struct DigestFiles {
    /// It gets one image's digest.
    pub digest: Option<PathBuf>,
    /// It gets a line `NAME@DIGEST` for each name of each image.
    pub reference: Option<PathBuf>,
}

/// Their paths, for the images of one call.
pub(crate) struct DigestPaths {
    digests: Vec<PathBuf>,
    /// Each with the numbers of its images.
    references: BTreeMap<PathBuf, Vec<usize>>,
}

pub(crate) struct OpenDigestFiles {
    digests: Vec<WholeFile>,
    references: Vec<(WholeFile, Vec<usize>)>,
}

impl DigestPaths {
    pub(crate) fn of(wanted: &DigestFiles, images: &Images) -> Result<Self> {
        let mut references: BTreeMap<PathBuf, Vec<usize>> = BTreeMap::new();
        for (number, path) in wanted.reference.iter().flat_map(|pattern| images.paths(pattern)).enumerate() {
            references.entry(path).or_default().push(number);
        }
        Ok(Self { digests: images.own_paths("--digest-file", wanted.digest.as_deref())?, references })
    }

    /// Each with the flag that names it.
    pub(crate) fn files(&self) -> impl Iterator<Item = (&'static str, PathBuf)> {
        let digests = self.digests.iter().map(|path| ("--digest-file", path.clone()));
        digests.chain(self.references.keys().map(|path| ("--reference-file", path.clone())))
    }

    /// For a command that has no other output.
    pub(crate) fn open_alone(self) -> Result<OpenDigestFiles> {
        refuse_overlaps(&Vec::from_iter(self.files()), None)?;
        self.open()
    }

    pub(super) fn open(self) -> Result<OpenDigestFiles> {
        let references = self.references.into_iter().map(|(path, images)| Ok((WholeFile::create(&path)?, images)));
        Ok(OpenDigestFiles { digests: super::create(&self.digests)?, references: references.collect::<Result<_>>()? })
    }
}

impl OpenDigestFiles {
    pub(crate) fn fill(&self, images: &[(&Digest, &[Naming])]) -> Result<()> {
        for (file, (digest, _)) in self.digests.iter().zip(images) {
            // With no line end, because CI systems paste the file into a reference as it is.
            file.fill(|out| Ok(write!(out, "{digest}")?))?;
        }
        for (file, numbers) in &self.references {
            let lines = numbers
                .iter()
                .map(|number| images[*number])
                .flat_map(|(digest, namings)| namings.iter().map(move |naming| format!("{}@{digest}\n", naming.name)));
            file.fill(|out| Ok(out.write_all(String::from_iter(lines).as_bytes())?))?;
        }
        Ok(())
    }

    pub(crate) fn commit(self) -> Result<()> {
        self.digests
            .into_iter()
            .chain(self.references.into_iter().map(|(file, _)| file))
            .try_for_each(WholeFile::commit)
    }
}
