//! How two images differ.

mod change;
mod config;
mod files;
mod packages;

pub use change::Change;
pub(crate) use change::changes;
pub use config::{settings, words};
pub use files::FileChanges;

use crate::open::{Need, open_image};
use config::platform;
use scratchkit_common::{Context, Observer, Result};
use scratchkit_oci::{Digest, Image, ImageSet, Layer, Platform};
use scratchkit_tree::Spool;
use std::collections::BTreeSet;

/// Compares one platform, or all. `a` and `b` are each a layout (`DIR` or `DIR:TAG`), an archive, or a reference.
pub fn compare(a: &str, b: &str, platform: Option<Platform>, observer: &dyn Observer) -> Result<Report> {
    let open = |location: &str| -> Result<ImageSet> {
        let Some(platform) = platform else { return open_image(location, Need::Everything, observer) };
        let set = open_image(location, Need::Files(Some(platform)), observer)?;
        let image = set.select(Some(platform)).with_context(|| format!("cannot compare {location}"))?;
        Ok(ImageSet { digest: image.digest.clone(), names: Vec::new(), images: vec![image] })
    };
    Report::of(&open(a)?, &open(b)?)
}

pub struct Report {
    pub a: Digest,
    pub b: Digest,
    pub images: Vec<Comparison>,
}

/// The images of one platform. Where only one side has it, no changes are listed.
#[derive(Default)]
pub struct Comparison {
    pub platform: String,
    pub a: Option<Digest>,
    pub b: Option<Digest>,
    pub config: Vec<Change>,
    pub packages: Vec<Change>,
    pub files: FileChanges,
    /// The sizes of B's layers that A lacks.
    pub to_pull: Vec<u64>,
}

impl Report {
    pub fn of(a: &ImageSet, b: &ImageSet) -> Result<Self> {
        // Two single images are what the user means to compare, whatever their platforms.
        let are_single = a.images.len() == 1 && b.images.len() == 1;
        let (mut unpaired, mut images) = (Vec::from_iter(&a.images), Vec::new());
        for new in &b.images {
            let found = unpaired.iter().position(|old| are_single || platform(old) == platform(new));
            images.push(Comparison::of(found.map(|at| unpaired.remove(at)), new)?);
        }
        images.extend(unpaired.into_iter().map(|old| Comparison {
            platform: platform(old),
            a: Some(old.digest.clone()),
            ..Comparison::default()
        }));
        Ok(Self { a: a.digest.clone(), b: b.digest.clone(), images })
    }

    pub fn differs(&self) -> bool {
        self.a != self.b
    }
}

impl Comparison {
    fn of(a: Option<&Image>, b: &Image) -> Result<Self> {
        let digests = |image: &Image| Vec::from_iter(image.layers.iter().map(|it| it.descriptor.digest().to_string()));
        let mut held: BTreeSet<String> = a.into_iter().flat_map(digests).collect();
        let is_new = |layer: &&Layer| held.insert(layer.descriptor.digest().to_string());
        let mut comparison = Self {
            platform: platform(b),
            a: a.map(|a| a.digest.clone()),
            b: Some(b.digest.clone()),
            to_pull: b.layers.iter().filter(is_new).map(|layer| layer.descriptor.size()).collect(),
            ..Self::default()
        };
        let Some(a) = a else { return Ok(comparison) };
        comparison.config = changes(&config::facts(a), &config::facts(b));
        if digests(a) != digests(b) {
            let read = |image: &Image, side: &str| {
                image.flatten(&mut Spool::temporary()?).with_context(|| format!("cannot read image {side}"))
            };
            let (a, b) = (read(a, "A")?, read(b, "B")?);
            comparison.packages = changes(&packages::versions(&a)?, &packages::versions(&b)?);
            comparison.files = files::compare(&a, &b)?;
        }
        comparison.packages.extend(changes(&packages::declared(a), &packages::declared(b)));
        Ok(comparison)
    }
}
