//! `scratchkit build`: from definitions to a layout, an archive or a registry.

mod fleet;
mod report;

use crate::annotations::Annotations;
use crate::choice::Choice;
use crate::documents::{self, Documents};
use crate::outputs::Outputs;
use crate::terminal::Watcher;
use crate::{push, terminal};
use clap::error::ErrorKind;
use indicatif::ProgressBar;
use scratchkit_builder::{Observer, Plan, Shared};
use scratchkit_common::Result;
use scratchkit_oci::{
    Compression, Descriptor, ImageWriter, LayerCache, Layers, NewImage, StagedArchive, Staging, Tag, Tagging,
    WrittenImage,
};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

/// Compression outruns hashing well before this, and each thread costs memory.
const MAX_JOBS: NonZeroUsize = NonZeroUsize::new(64).unwrap();

#[derive(clap::Args)]
#[command(mut_arg("out", |flag| flag.required_unless_present_any(["archive", "push", "sbom", "provenance"])))]
#[command(mut_arg("push", |flag| flag.conflicts_with("offline")))]
pub struct Arguments {
    #[command(flatten)]
    choice: Choice,
    /// More definitions, which share work and go into the same layout
    #[arg(value_name = "MORE", conflicts_with_all = ["archive", "digest_file", "sbom", "provenance"])]
    more: Vec<PathBuf>,
    #[command(flatten)]
    outputs: Outputs,
    /// Use these tags instead of the definition's
    #[arg(short, long = "tag", value_name = "TAG", value_delimiter = ',')]
    tags: Vec<Tag>,
    /// Compress on this many threads; the result is the same [default: all cores]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Docker before version 23 cannot read zstd
    #[arg(long, value_name = "FORMAT", default_value = "gzip", value_parser = Compression::FORMATS)]
    compression: String,
    /// 1 to 12 for gzip, and 1 to 19 for zstd; a higher one is smaller and slower
    #[arg(long, value_name = "N")]
    compression_level: Option<u8>,
    /// Compress every layer again, and keep none in the cache
    #[arg(long)]
    no_cache: bool,
    #[command(flatten)]
    annotations: Annotations,
    #[command(flatten)]
    documents: Documents,
}

/// An image whose blobs are staged.
struct Built {
    /// Without its trees, of which a fleet would have too many.
    plan: Plan,
    top: Descriptor,
    images: Vec<WrittenImage>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let compression = Compression::new(&arguments.compression, arguments.compression_level)
        .unwrap_or_else(|error| clap::Error::raw(ErrorKind::InvalidValue, format!("{error}\n")).exit());
    let outputs = &arguments.outputs;
    let (layout, scratch) = outputs.folders()?;
    let built = build(arguments, &layout, compression, scratch.as_ref().map(|scratch| scratch.path()))?;

    let mut results = Vec::new();
    for image @ Built { plan, top, .. } in &built {
        if !outputs.json {
            report::note(image);
        }
        arguments.documents.write(&layout, top.digest(), &plan.name, &plan.tags[0], outputs.push_flags.sbom_format)?;
        let pushed = outputs.publish(&layout, top.digest(), &plan.name, &plan.tags)?;
        if outputs.json {
            let mut result = report::describe(image);
            result["pushed"] = pushed.as_ref().map(push::describe).into();
            results.push(result);
        } else if let Some(pushed) = &pushed {
            push::note(pushed, &plan.name, &plan.tags);
        }
    }
    match &results[..] {
        [] => terminal::print(built.iter().map(|image| format!("{}\n", image.top.digest())).collect::<String>()),
        [only] => terminal::print_json(only),
        _ => terminal::print_json(&results.into()),
    }
}

/// Writes the layout and the archive.
fn build(arguments: &Arguments, layout: &Path, compression: Compression, scratch: Option<&Path>) -> Result<Vec<Built>> {
    // The outputs come first, so that a wrong one fails early, and one inside an input is seen there.
    let (staging, archive) = arguments.outputs.open(layout)?;
    arguments.documents.prepare()?;
    let cache_folder = scratchkit_remote::cache_folder().ok();
    let cache = cache_folder.as_deref().filter(|_| !arguments.no_cache).map(LayerCache::open);
    let mut outputs = vec![layout.to_owned()];
    outputs.extend(archive.iter().map(StagedArchive::temporary_path).chain(arguments.documents.files()));
    outputs.extend(arguments.outputs.files());
    let survey = arguments.documents.files().next().is_some()
        || arguments.outputs.push && arguments.outputs.push_flags.attaches();
    outputs.extend(cache_folder.iter().cloned().chain(scratch.map(Path::to_owned)));

    let (layers, shared) = (Layers::new(&staging, compression, cache.as_ref()), Shared::default());
    let definitions: Vec<&Path> =
        [arguments.choice.path()].into_iter().chain(arguments.more.iter().map(PathBuf::as_path)).collect();
    arguments.jobs.map(scratchkit_common::threads::limit);
    let progress = terminal::progress("compressing", 0);
    let built = fleet::build_all(&definitions, jobs(arguments.jobs)?, |definition, jobs| {
        let watcher = Watcher::beside(&progress, (definitions.len() > 1).then_some(definition));
        let mut plan =
            arguments.choice.plan_of(definition, arguments.tags.clone(), outputs.clone(), &shared, &watcher)?;
        drop(watcher);
        arguments.annotations.apply(&mut plan)?;
        if arguments.outputs.push {
            push::check_name(&plan.name)?;
        }
        let (top, images) = stage(&plan, &layers, jobs, &progress)?;
        plan.records.iter_mut().for_each(|record| record.compression_level = arguments.compression_level);
        documents::stage(&staging, &plan, &images, survey)?;
        // Freeing a large tree takes a tenth of a rebuild's time.
        let trees = std::mem::take(&mut plan.images);
        std::thread::spawn(|| drop(trees));
        plan.records.clear();
        Ok(Built { plan, top, images })
    });
    drop(progress);
    let built = built?;

    if let (Some(archive), [Built { plan, top, images }]) = (&archive, &built[..]) {
        archive.write(&staging, top, images, &plan.name, &plan.tags)?;
    }
    // Both outputs are complete before either replaces an earlier one.
    let taggings = built.iter().map(|Built { plan, top, .. }| Tagging { top, name: &plan.name, tags: &plan.tags });
    staging.commit_all(&Vec::from_iter(taggings))?;
    archive.map(StagedArchive::commit).transpose()?;
    if let Some(trouble) = cache.as_ref().and_then(LayerCache::trouble) {
        Watcher::default().warn(&format!("{trouble}; set SCRATCHKIT_CACHE to another folder, or pass --no-cache"));
    } else if let Some(folder) = cache_folder.filter(|_| cache.is_some()) {
        scratchkit_builder::cache::trim_layers(&folder);
    }
    Ok(built)
}

/// Writes one image from its sources alone: the layer cache is neither read nor filled.
pub fn write(plan: &Plan, staging: Staging, compression: Compression) -> Result<(Descriptor, Vec<WrittenImage>)> {
    let layers = Layers::new(&staging, compression, None);
    let (top, images) = stage(plan, &layers, jobs(None)?, &terminal::progress("compressing", 0))?;
    documents::stage(&staging, plan, &images, false)?;
    staging.commit(&top, &plan.name, &plan.tags)?;
    Ok((top, images))
}

fn jobs(stated: Option<NonZeroUsize>) -> Result<NonZeroUsize> {
    Ok(stated.map_or_else(std::thread::available_parallelism, Ok)?.min(MAX_JOBS))
}

fn stage(
    plan: &Plan,
    layers: &Layers<'_>,
    _jobs: NonZeroUsize,
    progress: &ProgressBar,
) -> Result<(Descriptor, Vec<WrittenImage>)> {
    // The bar shows itself from here on. A hidden one would still cost time for every file.
    let is_shown = !progress.is_hidden();
    if is_shown {
        progress.inc_length(plan.images.iter().map(NewImage::content_size).sum());
    }
    let advance = |bytes| {
        if is_shown {
            progress.inc(bytes);
        }
    };
    let writer = ImageWriter { layers, advance: &advance };
    let images = plan.images.iter().map(|image| writer.write(image)).collect::<Result<Vec<_>>>()?;
    Ok((writer.top(&images, &plan.images[0].annotations)?, images))
}
