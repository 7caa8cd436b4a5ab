//! What can be said of a built image: its SBOM and its provenance.
//!
//! Every build leaves a cheap [`Record`] in its layout. Reading all files, the `Survey`, waits until a document is asked
//! for. The documents are made of these two, so they are the same whether a build or a later push makes them.

mod builtin;
mod claims;
mod package;
mod provenance;
mod record;
mod sbom;
mod survey;

pub use claims::Claims;
pub(crate) use package::{Package, purl};
pub use record::Record;
pub(crate) use record::{Ingredient, Role, SourceRecord};
pub use sbom::SbomFormat;
pub use survey::linked_modules;

use scratchkit_common::{Context, Result};
use scratchkit_oci::{Attachment, Digest, Image, ImageSet, Sidecar};
use scratchkit_tree::{Spool, Tree};
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};
use survey::Survey;

/// The documents of an image that scratchkit built.
pub struct Dossier<'a> {
    digest: &'a Digest,
    parts: Vec<Part<'a>>,
}

/// One platform's image.
struct Part<'a> {
    image: &'a Image,
    record: Record,
    survey: Survey,
    /// The layout does not have the survey yet.
    is_new: bool,
    /// For each file of the survey, its place in the record's sources.
    file_sources: Vec<usize>,
}

impl<'a> Dossier<'a> {
    /// `None` unless `set` is in the layout that it was built into.
    pub fn of(set: &'a ImageSet) -> Result<Option<Self>> {
        let Some(records) = records(set)? else { return Ok(None) };
        let parts = set.images.iter().zip(records).map(|(image, record)| Part::new(image, record));
        Ok(Some(Self { digest: &set.digest, parts: parts.collect::<Result<_>>()? }))
    }

    /// Whether [`Dossier::of`] has one. It reads no layer.
    pub fn exists_for(set: &ImageSet) -> Result<bool> {
        Ok(records(set)?.is_some())
    }

    /// The bytes of [`Sidecar::Survey`]. A build that still has its tree spares [`Dossier::of`] unpacking the layers.
    pub fn survey(tree: &Tree) -> Result<Vec<u8>> {
        Ok(Survey::of(tree)?.to_bytes())
    }

    /// Spares the next call the reading. A layout that cannot be written only costs that time again.
    pub fn keep(&self) {
        for part in self.parts.iter().filter(|part| part.is_new) {
            let _ = part.image.keep_sidecar(Sidecar::Survey, &part.survey.to_bytes());
        }
    }

    /// One document for all platforms.
    pub fn sbom(&self, format: SbomFormat) -> Vec<u8> {
        text(&format.document(self.digest, &self.parts))
    }

    pub fn provenance(&self) -> Vec<u8> {
        text(&provenance::statement(self.digest, &self.parts))
    }

    /// Both documents for what the tags name, and under an index also for each platform, which scanners ask about.
    pub fn attachments(&self, format: SbomFormat) -> Vec<Attachment> {
        let sbom = |subject: &Digest, parts: &[Part<'_>]| Attachment {
            subject: subject.clone(),
            media_type: format.media_type(),
            file_name: format.file_name(),
            bytes: text(&format.document(subject, parts)),
            annotations: BTreeMap::new(),
        };
        let provenance = |subject: &Digest, parts: &[Part<'_>]| Attachment {
            subject: subject.clone(),
            media_type: provenance::MEDIA_TYPE,
            file_name: "provenance.json",
            bytes: text(&provenance::statement(subject, parts)),
            annotations: [("in-toto.io/predicate-type", provenance::PREDICATE_TYPE)].into(),
        };
        let platforms = self.parts.chunks(1).map(|part| (&part[0].image.digest, part));
        let subjects = platforms.filter(|(digest, _)| *digest != self.digest).chain([(self.digest, &self.parts[..])]);
        subjects.flat_map(|(subject, parts)| [sbom(subject, parts), provenance(subject, parts)]).collect()
    }
}

fn records(set: &ImageSet) -> Result<Option<Vec<Record>>> {
    set.images.iter().map(Record::of).collect()
}

fn text(document: &Value) -> Vec<u8> {
    let mut document = document.clone();
    document.sort_all_objects();
    format!("{document:#}\n").into_bytes()
}

impl<'a> Part<'a> {
    fn new(image: &'a Image, mut record: Record) -> Result<Self> {
        let kept = Survey::kept(image);
        let is_new = kept.is_none();
        let survey = match kept {
            Some(kept) => kept,
            None => Survey::of(&image.flatten(&mut Spool::temporary()?).context("cannot read the image")?)?,
        };
        let origins = image.origins()?;
        let mut places: HashMap<String, usize> = record.sources.iter().map(|it| it.label.clone()).zip(0..).collect();
        let mut file_sources = Vec::new();
        for file in &survey.files {
            let label = origins.of(&file.path).context("the layout lacks the files' origins").hint("build it again")?;
            file_sources.push(*places.entry(label.to_owned()).or_insert_with(|| {
                record.sources.push(builtin::source(label, None));
                record.sources.len() - 1
            }));
        }
        Ok(Self { image, record, survey, is_new, file_sources })
    }

    fn platform(&self) -> String {
        self.image.config.platform().map_or_else(|| self.image.config.platform_name(), |it| it.to_string())
    }

    /// The files and symlinks of each of the record's sources.
    fn sources(&self) -> Vec<(&SourceRecord, Vec<&survey::File>)> {
        let mut sources: Vec<_> = self.record.sources.iter().map(|source| (source, Vec::new())).collect();
        self.survey.files.iter().zip(&self.file_sources).for_each(|(file, place)| sources[*place].1.push(file));
        sources
    }
}
