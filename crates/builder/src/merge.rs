//! The last step of a CI matrix in which each job built one platform.

use crate::built::Built;
use crate::open::{Need, open_image};
use crate::options::Outputs;
use crate::outputs::{OpenOutputs, Staged};
use crate::push::refuse_default_name;
use crate::stages::on_base::names_base;
use scratchkit_common::{Context, Observer, Result, bail, ensure};
use scratchkit_definition::Naming;
use scratchkit_oci::{Compression, Image, ImageSet, ImageWriter, Layers, Reference, Repository, Tag};
use scratchkit_sources::OwnFiles;
use std::collections::BTreeSet;
use std::path::Path;

#[derive(Clone, Debug, Default)]
pub struct MergeOptions {
    pub outputs: Outputs,
    /// Default: the one that the images share.
    pub name: Option<Repository>,
    /// Default: those that the images share.
    pub tags: Vec<Tag>,
}

struct Part<'a> {
    /// As the user wrote it.
    location: &'a str,
    set: ImageSet,
}

/// Joins images for different platforms into one index, as if one build had written them. Each of `locations` is a layout
/// (`DIR` or `DIR:TAG`), an archive, or a reference.
pub fn merge(locations: &[impl AsRef<str>], options: &MergeOptions, observer: &dyn Observer) -> Result<Built> {
    ensure!(!locations.is_empty(), "there is no image to merge");
    let parts = locations.iter().map(|location| Part::open(location.as_ref(), observer)).collect::<Result<Vec<_>>>()?;
    let images = by_platform(&parts)?;
    let name = options.name.clone().map_or_else(|| shared_name(&parts), Ok)?;
    let tags = if options.tags.is_empty() { shared_tags(&parts)? } else { options.tags.clone() };
    if options.outputs.push.is_some() {
        refuse_default_name(&name, "give --name REGISTRY/NAME")?;
    }
    let own_files = OwnFiles::new(options.outputs.files().map(|(_, path)| path));
    let mut inputs =
        parts.iter().filter_map(|part| ImageSet::locate(Path::new(""), part.location.trim_start_matches("oci:")));
    inputs.try_for_each(|(path, _)| own_files.refuse_as_input(&path))?;

    let outputs = OpenOutputs::open(&options.outputs)?;
    let copy = |(from, image): &(&str, &Image)| {
        outputs.staging.copy_image(image).with_context(|| format!("cannot merge {from}"))
    };
    let written = images.iter().map(copy).collect::<Result<Vec<_>>>()?;
    let mut of_index = images[0].1.annotations.clone();
    of_index.retain(|key, _| !names_base(key));
    let top = ImageWriter { layers: &Layers::new(&outputs.staging, Compression::default(), None), advance: &|_| {} }
        .top(&written, &of_index)?;
    let staged =
        Staged { naming: Naming { name, tags }, top, findings: vec![Vec::new(); written.len()], images: written };
    Ok(outputs.publish(vec![staged], observer)?.remove(0))
}

impl<'a> Part<'a> {
    fn open(location: &'a str, observer: &dyn Observer) -> Result<Self> {
        let set = open_image(location, Need::Everything, observer)?;
        set.check_whole().with_context(|| format!("cannot merge {location}"))?;
        Ok(Self { location, set })
    }

    /// Other tools' layouts may hold a tag alone, which is no reference.
    fn references(&self) -> impl Iterator<Item = Reference> {
        self.set.names.iter().filter(|name| name.contains('/')).filter_map(|name| name.parse().ok())
    }
}

/// Each image with its location, in the order in which one build lists them.
fn by_platform<'a>(parts: &'a [Part<'_>]) -> Result<Vec<(&'a str, &'a Image)>> {
    let mut images =
        Vec::from_iter(parts.iter().flat_map(|part| part.set.images.iter().map(|one| (part.location, one))));
    images.sort_by_key(|(_, image)| image.config.platform());
    for ((a, one), (b, other)) in images.iter().zip(&images[1..]) {
        let platform = one.config.platform_name();
        ensure!(
            one.config.platform().is_none() || one.config.platform() != other.config.platform(),
            "{a} and {b} both hold an image for {platform}",
            hint = "give each job a --platform of its own"
        );
        ensure!(
            one.config.created == other.config.created,
            "{a} and {b} have different `created` times",
            hint = "give every job the same SOURCE_DATE_EPOCH"
        );
        let is_recompressed =
            |(content, blob)| other.layer_digests().any(|(theirs, same)| content == theirs && blob != same);
        ensure!(
            !one.layer_digests().any(is_recompressed),
            "{a} and {b} compress a layer differently",
            hint = "give every job the same builder and compression flags"
        );
        let mut keys = one.annotations.keys().chain(other.annotations.keys()).filter(|key| !names_base(key));
        if let Some(key) = keys.find(|key| one.annotations.get(*key) != other.annotations.get(*key)) {
            let show =
                |image: &Image| image.annotations.get(key).map_or("not set".to_owned(), |text| format!("{text:?}"));
            bail!(
                "the annotation {key:?} is {} in {a}, and {} in {b}",
                show(one),
                show(other),
                hint = "build every platform from one commit, with the same flags and no {{{{arch}}}} in annotations"
            );
        }
    }
    Ok(images)
}

fn shared_name(parts: &[Part<'_>]) -> Result<Repository> {
    let names = shared(parts, "name", |reference| Some(reference.repository().to_string()))?;
    let [name] = &names[..] else { bail!("the images have several names: {}", names.join(", "), hint = "give --name") };
    name.parse()
}

fn shared_tags(parts: &[Part<'_>]) -> Result<Vec<Tag>> {
    shared(parts, "tag", |reference| reference.tag().map(Tag::to_string))?.iter().map(|tag| tag.parse()).collect()
}

/// What `of` finds in every part's references. `flag` names it, and replaces it.
fn shared(parts: &[Part<'_>], flag: &str, of: fn(Reference) -> Option<String>) -> Result<Vec<String>> {
    let found = |part: &Part<'_>| Vec::from_iter(part.references().filter_map(of).collect::<BTreeSet<_>>());
    let first = found(&parts[0]);
    for part in parts {
        let (a, b, own) = (parts[0].location, part.location, found(part));
        ensure!(!own.is_empty(), "{b} has no {flag}", hint = "give --{flag}");
        ensure!(
            own == first,
            "the {flag}s differ: {a} has {}, and {b} has {}",
            first.join(", "),
            own.join(", "),
            hint = "if they belong together, give --{flag}"
        );
    }
    Ok(first)
}
