//! Building a definition again, and comparing the result with an image.

mod adopt;
mod causes;
mod subject;

pub use causes::Causes;

use crate::definition::Definition;
use crate::diff::Report;
use crate::pipeline::build_afresh;
use crate::stages::resolve::resolve;
use scratchkit_attest::Documents;
use scratchkit_common::{Context, Observer, Result};
use scratchkit_oci::{Digest, Platform};
use std::cell::RefCell;
use std::collections::BTreeSet;
use subject::Subject;

pub struct Verification {
    /// The image's.
    pub digest: Digest,
    pub rebuilt: Digest,
    pub platforms: Vec<Platform>,
    /// `None` if the image is verified.
    pub mismatch: Option<Mismatch>,
}

/// In both parts, A is the image and B the rebuild.
pub struct Mismatch {
    pub report: Report,
    pub causes: Causes,
}

/// `image` is a layout (`DIR` or `DIR:TAG`), an archive, or a reference. All its platforms are verified, unless the
/// definition was given some. Without a `compression_level`, the image's provenance tells it.
pub fn run(
    definition: &Definition,
    image: &str,
    compression_level: Option<u8>,
    observer: &dyn Observer,
) -> Result<Verification> {
    let subject = Subject::open(image, definition.offline, observer)?;
    let platforms = adopt::platforms(&subject.set, &definition.platforms)?;
    let claims = subject.claims(&platforms).unwrap_or_else(|error| {
        observer.warn(&format!("cannot tell how the image was built: {}", error.message()));
        None
    });
    let level = compression_level.or(claims.as_ref().and_then(|claims| claims.compression_level));

    let (definition, taken) = (&definition.clone().platforms(platforms.clone()), RefCell::new(BTreeSet::new()));
    let built = build_afresh(adopt::compression(&subject.set, level)?, observer, |pipeline| {
        definition.with_files(|files| {
            let resolved = resolve(definition, files, observer)?;
            let checked = pipeline.prepare(
                &resolved,
                &|variant| {
                    let (metadata, lines) = adopt::metadata(variant, &subject.set, claims.as_ref())?;
                    taken.borrow_mut().extend(lines);
                    Ok(metadata)
                },
                observer,
            )?;
            pipeline.stage(vec![resolved.naming(&[])?], checked, observer)
        })
    })?;
    taken.borrow().iter().for_each(|what| observer.note(&format!("taken from the image, and so not verified: {what}")));

    let (rebuilt, digest) = (built.open()?, subject.set.digest.clone());
    let mismatch = if subject.matches(&rebuilt, &platforms) {
        None
    } else {
        let ours = Documents::of(&rebuilt)?.context("the rebuild has no record")?.claims(&platforms)?;
        let report = Report::of(&subject.with_layers(&platforms, observer)?, &rebuilt)?;
        Some(Mismatch { report, causes: Causes::between(claims.as_ref(), &ours) })
    };
    Ok(Verification { digest, rebuilt: built.digest, platforms, mismatch })
}
