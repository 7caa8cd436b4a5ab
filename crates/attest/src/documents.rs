//! The SBOM and the provenance of one image, for one or more platforms.

use crate::claims::Claims;
use crate::record::Record;
use crate::recorded_image::RecordedImage;
use crate::sbom::SbomFormat;
use crate::{json, provenance};
use scratchkit_common::{Observer, Result};
use scratchkit_oci::{Attachment, Digest, ImageSet, Platform, Repository, Sidecar};
use scratchkit_tree::Content;
use std::collections::BTreeMap;
use std::io::{self, BufWriter, Seek, Write};
use std::sync::Arc;

/// An SBOM of so many files has about 6 MB. A larger one waits for its upload in a temporary file.
const MAX_FILES_IN_MEMORY: usize = 10_000;
const MAX_WARNINGS: usize = 5;

pub struct Documents<'a> {
    /// That of the index, or of the only manifest.
    digest: &'a Digest,
    images: Vec<RecordedImage<'a>>,
}

impl<'a> Documents<'a> {
    /// `None` unless `set` is in the layout or the archive that it was built into.
    pub fn of(set: &'a ImageSet) -> Result<Option<Self>> {
        let images = set.images.iter().map(RecordedImage::of).collect::<Result<Option<_>>>()?;
        Ok(images.map(|images| Self { digest: &set.digest, images }))
    }

    /// Whether [`Documents::of`] has any. It reads no layer.
    pub fn exist_for(set: &ImageSet) -> Result<bool> {
        set.images.iter().try_fold(true, |all, image| Ok(Record::of(image)?.is_some() && all))
    }

    /// Makes the documents name the repository that the image is pushed to, and not the one in its definition.
    pub fn for_repository(mut self, repository: &Repository) -> Self {
        self.images.iter_mut().for_each(|recorded| recorded.record.name = Some(repository.to_string()));
        self
    }

    /// Stores the inventory in the layout, so that the next command need not read the layers. It is only a cache, so a
    /// read-only layout is no error.
    pub fn keep_inventory(&self) {
        for recorded in self.images.iter().filter(|recorded| recorded.has_new_inventory) {
            let _ = recorded.image.keep_sidecar(Sidecar::Inventory, &recorded.inventory.to_bytes());
        }
    }

    /// What the provenance says, without what concerns only other platforms.
    pub fn claims(&self, platforms: &[Platform]) -> Result<Claims> {
        Claims::read(&provenance::statement(self.digest, &self.images), platforms)
    }

    /// Warns of the files whose packages the SBOM may lack. The SBOM itself says so for each of them.
    pub fn warn_of_damage(&self, observer: &dyn Observer) {
        let files = self.images.iter().flat_map(|recorded| &recorded.inventory.files);
        let damaged = BTreeMap::from_iter(files.filter_map(|file| Some((&file.path, file.damage.as_ref()?))));
        for (path, damage) in damaged.iter().take(MAX_WARNINGS) {
            observer.warn(&format!("the SBOM notes of {}: {damage}", path.escape_debug()));
        }
        if damaged.len() > MAX_WARNINGS {
            observer.warn(&format!("the SBOM has such a note for {} files in all", damaged.len()));
        }
    }

    /// Writes one SBOM for all platforms, in many small pieces: give `out` a buffer.
    pub fn write_sbom(&self, format: SbomFormat, out: impl Write) -> Result<()> {
        Ok(format.write(self.digest, &self.images, out)?)
    }

    pub fn write_provenance(&self, out: impl Write) -> Result<()> {
        Ok(json::write_pretty(&provenance::statement(self.digest, &self.images), out)?)
    }

    /// Both documents for what the tags name. For an index, also both for each platform's manifest, since scanners look
    /// there.
    pub fn attachments(&self, format: SbomFormat) -> Result<Vec<Attachment>> {
        let manifests = self.images.chunks(1).map(|one| (&one[0].image.digest, one));
        let subjects = manifests.filter(|(digest, _)| *digest != self.digest).chain([(self.digest, &self.images[..])]);
        let mut attachments = Vec::new();
        for (subject, images) in subjects {
            attachments.extend([sbom_attachment(format, subject, images)?, provenance_attachment(subject, images)?]);
        }
        Ok(attachments)
    }
}

fn sbom_attachment(format: SbomFormat, subject: &Digest, images: &[RecordedImage<'_>]) -> io::Result<Attachment> {
    let in_file = || -> io::Result<Content> {
        let mut out = BufWriter::new(tempfile::tempfile()?);
        format.write(subject, images, &mut out)?;
        let size = out.stream_position()?;
        Ok(Content::span(&Arc::new(out.into_inner()?), 0, size))
    };
    let in_memory = || {
        let mut bytes = Vec::new();
        format.write(subject, images, &mut bytes).map(|()| Content::memory(bytes))
    };
    let files: usize = images.iter().map(|recorded| recorded.inventory.files.len()).sum();
    // A push must also work where no temporary file can be written.
    let content = if files > MAX_FILES_IN_MEMORY { in_file().or_else(|_| in_memory()) } else { in_memory() }?;
    let (media_type, file_name) = (format.media_type(), format.file_name());
    Ok(Attachment { subject: subject.clone(), media_type, file_name, content, annotations: BTreeMap::new() })
}

fn provenance_attachment(subject: &Digest, images: &[RecordedImage<'_>]) -> io::Result<Attachment> {
    let mut bytes = Vec::new();
    json::write_pretty(&provenance::statement(subject, images), &mut bytes)?;
    Ok(Attachment {
        subject: subject.clone(),
        media_type: provenance::MEDIA_TYPE,
        file_name: "provenance.json",
        content: Content::memory(bytes),
        annotations: [("in-toto.io/predicate-type", provenance::PREDICATE_TYPE)].into(),
    })
}
