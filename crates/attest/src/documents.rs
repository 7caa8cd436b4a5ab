//! The SBOM and the provenance of one image, for one or more platforms.

use crate::claims::Claims;
use crate::provenance;
use crate::record::Record;
use crate::sbom::SbomFormat;
use crate::subject::Subject;
use scratchkit_common::Result;
use scratchkit_oci::{Attachment, Digest, ImageSet, Platform, Repository, Sidecar};
use serde_json::Value;
use std::collections::BTreeMap;

pub struct Documents<'a> {
    digest: &'a Digest,
    parts: Vec<Subject<'a>>,
}

impl<'a> Documents<'a> {
    /// `None` unless `set` is in the layout that it was built into.
    pub fn of(set: &'a ImageSet) -> Result<Option<Self>> {
        let parts = set.images.iter().map(Subject::of).collect::<Result<Option<_>>>()?;
        Ok(parts.map(|parts| Self { digest: &set.digest, parts }))
    }

    /// Whether [`Documents::of`] has any. It reads no layer.
    pub fn exist_for(set: &ImageSet) -> Result<bool> {
        set.images.iter().try_fold(true, |all, image| Ok(Record::of(image)?.is_some() && all))
    }

    /// They name the repository that the image goes to, and not the one that the definition names.
    pub fn for_repository(mut self, repository: &Repository) -> Self {
        self.parts.iter_mut().for_each(|part| part.record.name = Some(repository.to_string()));
        self
    }

    /// Spares the next call the reading of all files. A layout that cannot be written only costs that time again.
    pub fn keep_inventory(&self) {
        for part in self.parts.iter().filter(|part| part.has_new_inventory) {
            let _ = part.image.keep_sidecar(Sidecar::Inventory, &part.inventory.to_bytes());
        }
    }

    /// What the provenance says, without what concerns only other platforms.
    pub fn claims(&self, platforms: &[Platform]) -> Result<Claims> {
        Claims::read(&provenance::statement(self.digest, &self.parts), platforms)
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
        let sbom = |subject: &Digest, parts: &[Subject<'_>]| Attachment {
            subject: subject.clone(),
            media_type: format.media_type(),
            file_name: format.file_name(),
            bytes: text(&format.document(subject, parts)),
            annotations: BTreeMap::new(),
        };
        let provenance = |subject: &Digest, parts: &[Subject<'_>]| Attachment {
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

fn text(document: &Value) -> Vec<u8> {
    let mut document = document.clone();
    document.sort_all_objects();
    format!("{document:#}\n").into_bytes()
}
