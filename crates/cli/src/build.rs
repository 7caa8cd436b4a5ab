use crate::annotations::Annotations;
use crate::choice::Choice;
use crate::digest_file::DigestFile;
use crate::documents::{self, Documents};
use crate::{push, terminal};
use anyhow::Result;
use indicatif::HumanBytes;
use scratchkit_build::Plan;
use scratchkit_oci::{Descriptor, ImageWriter, NewImage, StagedArchive, Staging, Tag, WrittenImage};
use serde_json::json;
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// Compression outruns hashing well before this, and each thread costs memory.
const MAX_JOBS: NonZeroUsize = NonZeroUsize::new(64).unwrap();

#[derive(clap::Args)]
#[command(mut_arg("no_attach", |flag| flag.requires("push")))]
#[command(mut_arg("mount_from", |flag| flag.requires("push")), mut_arg("plain_http", |flag| flag.requires("push")))]
pub struct Arguments {
    #[command(flatten)]
    choice: Choice,
    /// Write an OCI layout into this folder
    #[arg(short, long, value_name = "DIR", required_unless_present_any = ["archive", "push", "sbom", "provenance"], overrides_with = "out")]
    out: Option<PathBuf>,
    /// Write one file for `docker load`, `podman load` and `ctr image import`
    #[arg(long, value_name = "FILE")]
    archive: Option<PathBuf>,
    /// Use these tags instead of the definition's
    #[arg(short, long = "tag", value_name = "TAG", value_delimiter = ',')]
    tags: Vec<Tag>,
    /// Compress on this many threads; the result is the same [default: all cores]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    annotations: Annotations,
    #[command(flatten)]
    documents: Documents,
    /// Upload the image under its name and all its tags
    #[arg(long, conflicts_with = "offline")]
    push: bool,
    #[command(flatten)]
    push_flags: push::Flags,
    #[command(flatten)]
    digest_file: DigestFile,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    // The outputs come first, so that a wrong one fails early, and one inside an input is seen there.
    let scratch;
    let layout = match &arguments.out {
        Some(out) => out,
        None => {
            scratch = tempfile::tempdir()?;
            scratch.path()
        }
    };
    let staging = Staging::open(layout)?;
    arguments.digest_file.prepare()?;
    arguments.documents.prepare()?;
    let archive = arguments.archive.as_deref().map(StagedArchive::create).transpose()?;
    let outputs = arguments.out.iter().cloned().chain(archive.iter().map(StagedArchive::temporary_path));
    let outputs = outputs.chain(arguments.documents.files()).collect();
    let mut plan = arguments.choice.plan(arguments.tags.clone(), outputs)?;
    arguments.annotations.apply(&mut plan)?;
    if arguments.push {
        push::check_name(&plan.name)?;
    }
    let survey = arguments.documents.files().next().is_some() || arguments.push && arguments.push_flags.attaches();
    let (top, images) = write(&plan, staging, archive, arguments.jobs, survey)?;
    arguments.documents.write(layout, top.digest(), &plan.tags[0], arguments.push_flags.sbom_format)?;
    let push = || arguments.push_flags.push_built(layout, top.digest(), &plan.name, &plan.tags);
    let pushed = arguments.push.then(push).transpose()?;
    arguments.digest_file.write(top.digest())?;
    if arguments.json {
        let mut result = describe(&plan, &top, &images);
        result["pushed"] = pushed.as_ref().map(push::describe).into();
        return terminal::print_json(&result);
    }
    for image in &images {
        let size = HumanBytes(image.layers.iter().map(|(_, layer)| layer.size()).sum());
        terminal::note(&format!("built {}:{} for {}, {size} compressed", plan.name, plan.tags[0], image.platform));
    }
    if let Some(pushed) = &pushed {
        push::note(pushed, &plan.name, &plan.tags);
    }
    terminal::print(format!("{}\n", top.digest()))
}

pub fn write(
    plan: &Plan,
    staging: Staging,
    mut archive: Option<StagedArchive>,
    jobs: Option<NonZeroUsize>,
    survey: bool,
) -> Result<(Descriptor, Vec<WrittenImage>)> {
    let progress = terminal::progress("compressing", plan.images.iter().map(NewImage::content_size).sum());
    let jobs = jobs.map_or_else(std::thread::available_parallelism, Ok)?.min(MAX_JOBS);
    let writer = ImageWriter { staging: &staging, jobs, advance: &|bytes| progress.inc(bytes) };
    let images = plan.images.iter().map(|image| writer.write(image)).collect::<Result<Vec<_>>>()?;
    documents::stage(&staging, plan, &images, survey)?;
    let top = writer.top(&images, &plan.images[0].annotations)?;
    if let Some(archive) = &mut archive {
        archive.write(&staging, &top, &images, &plan.name, &plan.tags)?;
    }
    // Both outputs are complete before either replaces an earlier one.
    staging.commit(&top, &plan.name, &plan.tags)?;
    archive.map(StagedArchive::commit).transpose()?;
    Ok((top, images))
}

fn describe(plan: &Plan, top: &Descriptor, images: &[WrittenImage]) -> serde_json::Value {
    let layer =
        |(name, layer): &(String, Descriptor)| json!({ "name": name, "digest": layer.digest(), "size": layer.size() });
    let image = |image: &WrittenImage| {
        json!({
            "platform": image.platform.to_string(),
            "digest": image.manifest.digest(),
            "size": image.layers.iter().map(|(_, layer)| layer.size()).sum::<u64>(),
            "layers": image.layers.iter().map(layer).collect::<Vec<_>>(),
        })
    };
    json!({
        "digest": top.digest(),
        "name": plan.name.to_string(),
        "tags": plan.tags.iter().map(Tag::to_string).collect::<Vec<_>>(),
        "images": images.iter().map(image).collect::<Vec<_>>(),
    })
}
