//! `merge`: the last step of a CI matrix in which each job built one platform.

use crate::documents::Documents;
use crate::outputs::Outputs;
use crate::{push, terminal};
use scratchkit_builder::Need;
use scratchkit_common::{Context, Result, bail, ensure};
use scratchkit_oci::{Image, ImageSet, ImageWriter, Layers, Reference, Repository, StagedArchive, Tag};
use serde_json::json;
use std::collections::BTreeSet;

#[derive(clap::Args)]
#[command(mut_arg("out", |flag| flag.required_unless_present_any(["archive", "push"])))]
pub struct Arguments {
    /// Layouts (DIR or DIR:TAG), archives, or registry references, in any order
    #[arg(value_name = "IMAGE", required = true)]
    images: Vec<String>,
    #[command(flatten)]
    outputs: Outputs,
    #[command(flatten)]
    documents: Documents,
    /// Use this name instead of the one that the images share
    #[arg(long, value_name = "REGISTRY/NAME")]
    name: Option<Repository>,
    /// Use these tags instead of those that the images share
    #[arg(short, long = "tag", value_name = "TAG", value_delimiter = ',')]
    tags: Vec<Tag>,
}

struct Part<'a> {
    /// As the user wrote it.
    location: &'a str,
    set: ImageSet,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let outputs = &arguments.outputs;
    let (layout, _scratch) = outputs.folders()?;
    let parts = arguments.images.iter().map(|location| Part::open(location)).collect::<Result<Vec<_>>>()?;
    let images = by_platform(&parts)?;
    let name = arguments.name.clone().map_or_else(|| shared_name(&parts), Ok)?;
    let tags = if arguments.tags.is_empty() { shared_tags(&parts)? } else { arguments.tags.clone() };
    ensure!(
        !outputs.push || name.host() != "localhost",
        "{name} names no registry",
        hint = "give --name REGISTRY/NAME"
    );

    let (staging, archive) = outputs.open(&layout)?;
    arguments.documents.prepare()?;
    let copy =
        |(from, image): &(&str, &Image)| staging.copy_image(image).with_context(|| format!("cannot merge {from}"));
    let written = images.iter().map(copy).collect::<Result<Vec<_>>>()?;
    let layers = Layers::new(&staging, Default::default(), None);
    let writer = ImageWriter { layers: &layers, advance: &|_| {} };
    let top = writer.top(&written, &images[0].1.annotations)?;
    archive.as_ref().map(|archive| archive.write(&staging, &top, &written, &name, &tags)).transpose()?;
    staging.commit(&top, &name, &tags)?;
    archive.map(StagedArchive::commit).transpose()?;

    let digest = top.digest();
    arguments.documents.write(&layout, digest, &name, &tags[0], outputs.push_flags.sbom_format)?;
    let pushed = outputs.publish(&layout, digest, &name, &tags)?;
    if outputs.json {
        let images =
            written.iter().map(|one| json!({ "platform": one.platform.to_string(), "digest": one.manifest.digest() }));
        return terminal::print_json(&json!({
            "digest": digest,
            "name": name.to_string(),
            "tags": Vec::from_iter(tags.iter().map(Tag::to_string)),
            "images": Vec::from_iter(images),
            "pushed": pushed.as_ref().map(push::describe),
        }));
    }
    let platforms: Vec<String> = written.iter().map(|image| image.platform.to_string()).collect();
    terminal::note(&format!("merged {name}:{} for {}", tags[0], platforms.join(", ")));
    pushed.inspect(|pushed| push::note(pushed, &name, &tags));
    terminal::print(format!("{digest}\n"))
}

impl<'a> Part<'a> {
    fn open(location: &'a str) -> Result<Self> {
        let set = terminal::open_image(location, Need::Everything)?;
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
        let mut keys = one.annotations.keys().chain(other.annotations.keys());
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
