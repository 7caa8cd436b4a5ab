//! How two images differ. [`Report::of`] finds it, and `show.rs` prints it.

mod config;
mod files;
mod packages;
mod show;

use crate::terminal;
use scratchkit_builder::Need;
use scratchkit_common::{Context, Result};
use scratchkit_oci::{Digest, Image, ImageSet, Layer, Platform};
use scratchkit_tree::Spool;
use std::collections::{BTreeMap, BTreeSet};
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {
    /// The older image: a layout (DIR or DIR:TAG), an archive, or a registry reference
    a: String,
    /// The newer image
    b: String,
    /// Compare only this platform [default: all]
    #[arg(long, value_name = "OS/ARCH")]
    platform: Option<Platform>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let open = |location: &str| -> Result<ImageSet> {
        let Some(platform) = arguments.platform else { return terminal::open_image(location, Need::Everything) };
        let set = terminal::open_image(location, Need::Files(Some(platform)))?;
        let image = set.select(Some(platform)).with_context(|| format!("cannot compare {location}"))?;
        Ok(ImageSet { digest: image.digest.clone(), names: Vec::new(), images: vec![image] })
    };
    let report = Report::of(&open(&arguments.a)?, &open(&arguments.b)?)?;
    if arguments.json { terminal::print_json(&report.json()) } else { terminal::print(report.text()) }?;
    Ok(if report.differs() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

pub struct Report {
    a: Digest,
    b: Digest,
    images: Vec<Comparison>,
}

/// The images of one platform. Where only one side has it, no changes are listed.
#[derive(Default)]
struct Comparison {
    platform: String,
    a: Option<Digest>,
    b: Option<Digest>,
    config: Vec<Change>,
    packages: Vec<Change>,
    files: files::Changes,
    /// The sizes of B's layers that A lacks.
    to_pull: Vec<u64>,
}

/// A side that lacks the thing has `None`.
pub struct Change {
    name: String,
    a: Option<String>,
    b: Option<String>,
}

/// Named values, such as the settings of a config.
pub type Facts = BTreeMap<String, String>;

pub fn changes(a: &Facts, b: &Facts) -> Vec<Change> {
    let names: BTreeSet<&String> = a.keys().chain(b.keys()).collect();
    let change = |name: &String| Change { name: name.clone(), a: a.get(name).cloned(), b: b.get(name).cloned() };
    names.into_iter().map(change).filter(|change| change.a != change.b).collect()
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

/// One name for `linux/arm64` and `linux/arm64/v8`.
fn platform(image: &Image) -> String {
    image.config.platform().map_or_else(|| image.config.platform_name(), |platform| platform.to_string())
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
        Ok(comparison)
    }
}
