//! The last step of a CI matrix in which each job built one platform.

use crate::built::Built;
use crate::names::{Names, StoredNames, refuse_shared_tags, tag_suffix, with_suffix};
use crate::open::{Need, images_in, local_path, open_image};
use crate::options::Outputs;
use crate::outputs::{Images, OpenOutputs, Staged};
use crate::push::refuse_default_name;
use crate::stages::on_base::names_base;
use scratchkit_attest::{PROVENANCE_MEDIA_TYPE, Record};
use scratchkit_common::{Context, Observer, Result, bail, ensure};
use scratchkit_definition::Naming;
use scratchkit_oci::{Compression, Image, ImageSet, ImageWriter, Layers, Platform, Repository, Staging, Tag};
use scratchkit_remote::{Options, Remote};
use std::collections::BTreeSet;

#[derive(Clone, Debug, Default)]
pub struct MergeOptions {
    pub outputs: Outputs,
    /// Default: the names and tags that the images share.
    pub names: Names,
    /// Those that the index must have. Default: all that the images' definition lists.
    pub platforms: Vec<Platform>,
}

struct Part {
    location: String,
    set: ImageSet,
    stored: StoredNames,
    /// The `platforms` of its definition, as far as they are known.
    declared: BTreeSet<String>,
}

/// Joins images for different platforms into one index, as if one build had written them. Each of `locations` is a layout
/// (`DIR` or `DIR:TAG`), an archive, or a reference. Layouts that hold several images give an index for each name and tag.
pub fn merge(locations: &[impl AsRef<str>], options: &MergeOptions, observer: &dyn Observer) -> Result<Vec<Built>> {
    ensure!(!locations.is_empty(), "there is no image to merge");
    let groups = groups(locations, observer)?;
    let images = groups.iter().map(|parts| by_platform(parts)).collect::<Result<Vec<_>>>()?;
    let own_names = Vec::from_iter(groups.iter().filter_map(|parts| parts[0].stored.names().into_iter().next()));
    let shares = match groups.len() {
        count if count == own_names.len() => options.names.shares(&own_names)?,
        count => vec![options.names.clone(); count],
    };
    let namings = groups.iter().zip(shares).map(|(parts, given)| given.apply(|name, tags| naming(parts, name, tags)));
    let namings = namings.collect::<Result<Vec<_>>>()?;
    groups.iter().try_for_each(|parts| refuse_missing_platforms(parts, &options.platforms))?;
    if options.outputs.push.is_some() {
        namings.iter().try_for_each(|namings| refuse_default_name(namings, "give --name REGISTRY/NAME"))?;
    }

    let outputs = OpenOutputs::open(&options.outputs, &Images::named(&namings))?;
    outputs.refuse_as_inputs(locations.iter().map(AsRef::as_ref))?;
    let staged = images.iter().zip(namings).map(|(images, namings)| stage(images, namings, &outputs.staging));
    let staged = staged.collect::<Result<Vec<_>>>()?;
    let named =
        groups.iter().zip(&staged).map(|(parts, it)| (parts[0].location.clone(), it.top.digest(), &it.namings[..]));
    refuse_shared_tags(named)?;
    outputs.publish(staged, observer)
}

/// The parts of each index.
fn groups(locations: &[impl AsRef<str>], observer: &dyn Observer) -> Result<Vec<Vec<Part>>> {
    let mut parts = Vec::new();
    for location in locations {
        for location in images_in(location.as_ref())? {
            parts.push(Part::open(location, observer)?);
        }
    }
    if parts.len() == locations.len() {
        return Ok(vec![parts]);
    }
    let mut groups: Vec<Vec<Part>> = Vec::new();
    for part in parts {
        let names = |part: &Part| BTreeSet::from_iter(part.set.names.iter().cloned());
        match groups.iter_mut().find(|group| !names(&group[0]).is_disjoint(&names(&part))) {
            Some(group) => group.push(part),
            None => groups.push(vec![part]),
        }
    }
    if let Some(group) = groups.iter().find(|group| group.len() < locations.len() && group[0].declared.is_empty()) {
        bail!(
            "{} is not in all of the layouts",
            group[0].location,
            hint = "build the same definitions with the same tags in every job, or choose images with DIR:NAME:TAG"
        );
    }
    Ok(groups)
}

impl Part {
    fn open(location: String, observer: &dyn Observer) -> Result<Self> {
        let set = open_image(&location, Need::Everything, observer)?;
        set.check_whole().with_context(|| format!("cannot merge {location}"))?;
        let declared = declared_platforms(&location, &set.images[0])?;
        Ok(Self { stored: StoredNames::of(&set), location, set, declared })
    }
}

/// By its layout's record, or by its provenance in a registry.
fn declared_platforms(location: &str, image: &Image) -> Result<BTreeSet<String>> {
    if local_path(location).is_some() {
        return Ok(Record::of(image)?.map(|(record, _)| record.platforms).unwrap_or_default());
    }
    let remote = Remote::new(Options { offline: false, vendor: Vec::new() })?;
    let statements = remote.attached(&location.parse()?, &image.digest, PROVENANCE_MEDIA_TYPE);
    scratchkit_attest::declared_platforms(
        &statements.with_context(|| format!("cannot read the provenance of {location}"))?,
    )
}

/// A job that failed or was forgotten would take its platform from all who pull the tag.
fn refuse_missing_platforms(parts: &[Part], asked: &[Platform]) -> Result<()> {
    let images = parts.iter().flat_map(|part| &part.set.images);
    let present = BTreeSet::from_iter(images.filter_map(|image| Some(image.config.platform()?.to_string())));
    let list =
        |names: &BTreeSet<String>, separator: &str| Vec::from_iter(names.iter().map(String::as_str)).join(separator);
    let first = &parts[0].location;
    if !asked.is_empty() {
        let asked = BTreeSet::from_iter(asked.iter().map(Platform::to_string));
        ensure!(
            present == asked,
            "--platform lists {}, but {first} and the others are for {}",
            list(&asked, ", "),
            list(&present, ", "),
            hint = "give one image for each of those platforms"
        );
        return Ok(());
    }
    let declared = parts.iter().flat_map(|part| &part.declared);
    let missing = BTreeSet::from_iter(declared.filter(|platform| !present.contains(*platform)).cloned());
    ensure!(
        missing.is_empty(),
        "there is no image for {}, which the definition of {first} lists",
        list(&missing, ", "),
        hint = "add what that job built; to do without it, give --platform {}",
        list(&present, ",")
    );
    Ok(())
}

fn stage(images: &[(&str, &Image)], namings: Vec<Naming>, staging: &Staging) -> Result<Staged> {
    let copy =
        |(from, image): &(&str, &Image)| staging.copy_image(image).with_context(|| format!("cannot merge {from}"));
    let written = images.iter().map(copy).collect::<Result<Vec<_>>>()?;
    let mut of_index = images[0].1.annotations.clone();
    of_index.retain(|key, _| !names_base(key));
    let layers = &Layers::new(staging, Compression::default(), None);
    let top = ImageWriter { layers, advance: &|_| {} }.top(&written, &of_index)?;
    Ok(Staged { namings, top, findings: vec![Vec::new(); written.len()], images: written, tests: Vec::new() })
}

/// Each image with its location, in the order in which one build lists them.
fn by_platform(parts: &[Part]) -> Result<Vec<(&str, &Image)>> {
    let mut images =
        Vec::from_iter(parts.iter().flat_map(|part| part.set.images.iter().map(|one| (&*part.location, one))));
    images.sort_by_key(|(_, image)| image.config.platform());
    for ((a, one), (b, other)) in images.iter().zip(&images[1..]) {
        let platform = one.config.platform_name();
        ensure!(
            one.config.platform().is_none() || one.config.platform() != other.config.platform(),
            "{a} and {b} both hold an image for {platform}",
            hint = "give each job a --platform of its own"
        );
        ensure!(
            tag_suffix(one) == tag_suffix(other),
            "{a} and {b} are different variants, with the `tag-suffix` {:?} and {:?}",
            tag_suffix(one),
            tag_suffix(other),
            hint = "merge the platforms of one definition"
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

/// What is not given is what the parts share.
fn naming(parts: &[Part], name: Option<&Repository>, given: &[Tag]) -> Result<Vec<Naming>> {
    let names = name.map_or_else(|| shared(parts, "name", StoredNames::names), |name| Ok(vec![name.clone()]))?;
    let with_tags = |name: Repository| {
        let tags = match given {
            [] => shared(parts, "tag", |stored| stored.tags(Some(&name)))?,
            _ => with_suffix(given, &parts[0].set.images[0])?,
        };
        Ok(Naming { name, tags })
    };
    names.into_iter().map(with_tags).collect()
}

/// What `of` finds for every part. `flag` names it, and replaces it.
fn shared<T: ToString>(parts: &[Part], flag: &str, of: impl Fn(&StoredNames) -> Vec<T>) -> Result<Vec<T>> {
    let found = |part: &Part| Vec::from_iter(BTreeSet::from_iter(of(&part.stored).iter().map(T::to_string)));
    let first = found(&parts[0]);
    for part in parts {
        let (a, b, own) = (&parts[0].location, &part.location, found(part));
        ensure!(!own.is_empty(), "{b} has no {flag}", hint = "give --{flag}");
        ensure!(
            own == first,
            "the {flag}s differ: {a} has {}, and {b} has {}",
            first.join(", "),
            own.join(", "),
            hint = "if they belong together, give --{flag}"
        );
    }
    Ok(of(&parts[0].stored))
}
