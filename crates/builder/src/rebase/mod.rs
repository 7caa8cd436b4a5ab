//! Putting an image on another base, with nothing but the two images.

mod checks;
mod fit;
mod foreign;
mod foreign_config;
mod ours;
mod record;

use crate::built::Built;
use crate::cache;
use crate::names::{Names, StoredNames, with_suffix};
use crate::open::{Need, choose_platforms, open_image};
use crate::options::Outputs;
use crate::outputs::{Images, OpenOutputs, Staged};
use crate::push::refuse_default_name;
use crate::stages::on_base::{Boundary, names_base};
use scratchkit_analysis::Finding;
use scratchkit_common::{Context, Observer, Result, bail, ensure, error};
use scratchkit_definition::Naming;
use scratchkit_oci::{
    BASE_DIGEST, BASE_NAME, Compression, Image, ImageSet, ImageWriter, Layers, Platform, Reference, Repository,
    Staging, Tag, WrittenImage,
};
use scratchkit_sources::SharedWork;
use scratchkit_sources::base::Base;
use scratchkit_tree::Unpacked;
use std::path::Path;

#[derive(Clone, Debug, Default)]
pub struct RebaseOptions {
    pub outputs: Outputs,
    /// Default: the image's own.
    pub names: Names,
    /// Default: all that the image has.
    pub platforms: Vec<Platform>,
    /// The base that an image of another builder is on. Default: the one that its annotations name.
    pub old_base: Option<String>,
}

/// What the rebasing of one platform works with.
struct Job<'a> {
    image: &'a Image,
    platform: Platform,
    writer: &'a ImageWriter<'a>,
    staging: &'a Staging,
    shared: &'a SharedWork,
    /// A folder for remembering which layers the layout has.
    memory: Option<&'a Path>,
    with_inventory: bool,
    observer: &'a dyn Observer,
}

/// Replaces the base of `image` with `onto`. Each is a layout (`DIR` or `DIR:TAG`), an archive, or a reference. It fails,
/// and writes nothing, if the application could not start on the new base.
pub fn rebase(image: &str, onto: &str, options: &RebaseOptions, observer: &dyn Observer) -> Result<Built> {
    let set = open_image(image, Need::of(&options.platforms), observer)?;
    let (namings, chosen) = (namings(&set, options)?, choose_platforms(&set, &options.platforms)?);
    let is_whole = chosen.len() == set.images.len() && set.check_whole().is_ok();
    ensure!(
        is_whole || options.outputs.push.is_none() || namings != self::namings(&set, &RebaseOptions::default())?,
        "the push would take the other platforms from the image's tag",
        hint = "leave out --platform, or give another --tag"
    );

    let outputs = OpenOutputs::open(&options.outputs, &Images::named([&namings]))?;
    outputs.refuse_as_inputs([image, onto].into_iter().chain(options.old_base.as_deref()))?;
    let cache = cache::folder().ok();
    let shared = &SharedWork::new(cache.as_deref().map(Unpacked::open).unwrap_or_default());
    let (staging, memory) = (&outputs.staging, cache.as_deref().and_then(cache::scans_folder));
    let layers = &Layers::new(staging, compression(chosen[0].1)?, None);
    let writer = &ImageWriter { layers, advance: &|_| {} };

    let (mut images, mut findings) = (Vec::new(), Vec::new());
    for (platform, image) in chosen {
        let (memory, with_inventory) = (memory.as_deref(), options.outputs.has_documents());
        let job = Job { image, platform, writer, staging, shared, memory, with_inventory, observer };
        let (written, found) = job
            .run(onto, options.old_base.as_deref())
            .with_context(|| format!("cannot rebase the image for {platform}"))?;
        images.push(written);
        findings.push(found);
    }
    let mut of_index = set.annotations()?;
    of_index.retain(|key, _| !names_base(key));
    let top = writer.top(&images, &of_index)?;
    Ok(outputs.publish(vec![Staged { namings, top, images, findings, tests: Vec::new() }], observer)?.remove(0))
}

impl Job<'_> {
    fn run(&self, onto: &str, old_base: Option<&str>) -> Result<(WrittenImage, Vec<Finding>)> {
        let open_old = |location: &str| {
            let set = open_image(location, Need::Configs, self.observer);
            set.and_then(|set| set.select(Some(self.platform))).context("cannot read its old base")
        };
        let new = || {
            let set =
                open_image(onto, Need::Files(Some(self.platform)), self.observer).context("cannot use the base")?;
            let base = Base::of(set, self.platform, self.shared)?;
            ensure!(
                base.image.digest != self.image.digest,
                "--onto names the image itself",
                hint = "name its new base"
            );
            Ok(base)
        };
        let old = old_base.map(open_old).transpose()?;
        if let Some(old) = &old {
            self.refuse_unless_on(old)?;
        }
        let boundary = Boundary::of(self.image)?;
        if let Some(boundary) = boundary.filter(|it| old.as_ref().is_none_or(|old| old.layers.len() == it.below)) {
            return self.rebase_ours(boundary, new()?);
        }
        let old = old.map_or_else(|| open_old(&self.annotated_base()?), Ok)?;
        self.refuse_unless_on(&old)?;
        self.rebase_foreign(&old, new()?)
    }

    /// By its digest, since its tag has moved on.
    fn annotated_base(&self) -> Result<String> {
        let (name, digest) = (self.image.annotations.get(BASE_NAME), self.image.annotations.get(BASE_DIGEST));
        let Some((name, digest)) = name.zip(digest) else {
            bail!(
                "it does not say where its base ends",
                hint = "name the image that it was built on with --old-base; one without a base has to be built again"
            );
        };
        let damaged = || error!("its annotations do not name a base", hint = "name it with --old-base");
        let name: Reference = name.parse().with_context(damaged)?;
        Ok(name.with_digest(digest.parse().with_context(damaged)?).to_string())
    }

    fn refuse_unless_on(&self, old: &Image) -> Result<()> {
        // A layer that went through an engine may have been compressed again.
        let contents = |image: &Image| Vec::from_iter(image.layer_digests().map(|(content, _)| content.clone()));
        ensure!(
            contents(self.image).starts_with(&contents(old)),
            "its lowest layers are not those of {}",
            old.digest,
            hint = "give --old-base the very image that it was built on, by its digest"
        );
        Ok(())
    }
}

/// That of the image's own layers.
fn compression(image: &Image) -> Result<Compression> {
    let is_zstd = image.layers.last().is_some_and(|layer| layer.descriptor.media_type().as_ref().ends_with("zstd"));
    let level = scratchkit_attest::Record::of(image)?.and_then(|(record, _)| record.compression_level);
    Compression::new(if is_zstd { "zstd" } else { "gzip" }, level)
}

fn namings(set: &ImageSet, options: &RebaseOptions) -> Result<Vec<Naming>> {
    let (stored, is_pushed) = (StoredNames::of(set), options.outputs.push.is_some());
    let own = |name: Option<&Repository>, given: &[Tag]| {
        let name = name.cloned().or(stored.names().into_iter().next()).map_or_else(|| "localhost/image".parse(), Ok)?;
        let tags = if given.is_empty() { stored.tags(Some(&name)) } else { with_suffix(given, &set.images[0])? };
        Ok(vec![Naming { name, tags }])
    };
    let mut namings = options.names.apply(own)?;
    if is_pushed {
        refuse_default_name(&namings, "give --name REGISTRY/NAME")?;
    }
    for naming in namings.iter_mut().filter(|naming| naming.tags.is_empty()) {
        ensure!(!is_pushed, "the image has no tag to push it under", hint = "give --tag");
        naming.tags.push("latest".parse()?);
    }
    Ok(namings)
}
