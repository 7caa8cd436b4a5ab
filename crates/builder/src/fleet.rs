//! Building one definition, or many that share their work and their layout.

use crate::built::Built;
use crate::cache;
use crate::definition::Definition;
use crate::options::BuildOptions;
use crate::outputs::{OpenOutputs, Staged};
use crate::pipeline::Pipeline;
use crate::push::refuse_default_name;
use crate::stages::lookups::Lookups;
use crate::stages::metadata::{Metadata, creation_time};
use crate::stages::resolve::{Resolved, resolve_quickly};
use crate::stages::write::Writer;
use crate::test::cases;
use scratchkit_attest::Record;
use scratchkit_common::{Error, Observer, Result, Task, bail, ensure, error, threads};
use scratchkit_definition::Naming;
use scratchkit_oci::{ImageSet, LayerCache, Layers};
use scratchkit_sources::{OwnFiles, SharedWork};
use scratchkit_tree::Unpacked;
use std::collections::HashMap;
use std::path::Path;

/// Each holds its tree in memory, and its unpacked sources open.
const AT_ONCE: usize = 8;
/// A broken base fails every definition alike.
const EXPLAINED: usize = 5;

/// Builds an image, and writes it to `options.outputs`. It fails, and writes nothing, if the image could not start.
pub fn build(definition: &Definition, options: &BuildOptions, observer: &dyn Observer) -> Result<Built> {
    Ok(build_all(std::slice::from_ref(definition), options, observer)?.remove(0))
}

/// The same for several images, in their order. If any fails, none is written.
pub fn build_all(definitions: &[Definition], options: &BuildOptions, observer: &dyn Observer) -> Result<Vec<Built>> {
    if let Some((flag, _)) = options.outputs.files().next().filter(|_| definitions.len() != 1) {
        bail!("{flag} names one file, but there are {} images", definitions.len(), hint = "build them one by one");
    }
    let outputs = OpenOutputs::open(&options.outputs)?;
    let cache_folder = cache::folder().ok();
    let usable_cache = cache_folder.as_deref().filter(|_| !options.no_cache);
    let layer_cache = usable_cache.map(LayerCache::open);

    let (staging, compression) = (&outputs.staging, options.compression);
    let layers = Layers::new(staging, compression, layer_cache.as_ref());
    let vendor_folders = definitions.iter().filter_map(|definition| definition.vendor.as_deref());
    let pipeline = Pipeline {
        writer: Writer {
            staging,
            layers,
            compression,
            with_inventory: options.outputs.has_documents(),
            memory: usable_cache.and_then(cache::scans_folder),
        },
        scans: usable_cache.and_then(cache::scans_folder),
        own_files: OwnFiles::new(outputs.paths().chain(cache_folder.as_deref()).chain(vendor_folders)),
        shared: SharedWork::new(usable_cache.map(Unpacked::open).unwrap_or_default()),
    };
    let lookups = &Lookups::new(usable_cache);
    let staged = match definitions {
        [only] => vec![stage(only, options, &pipeline, lookups, observer)?],
        _ => stage_side_by_side(definitions, options, &pipeline, lookups, observer)?,
    };
    // Nobody needs to wait until the unpacked sources are freed.
    let shared = pipeline.shared;
    threads::spawn(|| drop(shared));
    drop(pipeline.writer);

    if let Some(trouble) = layer_cache.as_ref().and_then(LayerCache::trouble) {
        observer.warn(&format!("{trouble}; set SCRATCHKIT_CACHE to another folder, or pass --no-cache"));
    } else if let Some(folder) = usable_cache {
        cache::trim_layers(folder);
    }
    outputs.publish(staged, observer)
}

fn stage(
    definition: &Definition,
    options: &BuildOptions,
    pipeline: &Pipeline<'_>,
    lookups: &Lookups,
    observer: &dyn Observer,
) -> Result<Staged> {
    definition.with_files(|files| {
        // What is published must have the fixes of this very moment.
        let memory = pipeline.scans.as_deref().filter(|_| options.outputs.push.is_none());
        let resolved = resolve_quickly(definition, files, memory, lookups, observer)?;
        let naming = resolved.naming(&options.tags)?;
        refuse_wrong_destination(&resolved, &naming, options)?;
        let (created, has_index) = (creation_time(options.created)?, resolved.variants.len() > 1);
        let checked = pipeline.prepare(
            &resolved,
            &|variant| Metadata::new(variant, has_index, created, &options.annotations),
            observer,
        )?;
        // A mistake in a [[test]] should not wait for the day that someone runs it.
        checked.iter().try_for_each(|image| cases::of(&image.image).map(drop))?;
        pipeline.stage(naming, checked, observer)
    })
}

/// A push needs a registry, and a variant must not take the place of the image that it extends.
fn refuse_wrong_destination(resolved: &Resolved<'_>, naming: &Naming, options: &BuildOptions) -> Result<()> {
    let (files, variant, outputs) = (resolved.files, &resolved.variants[0], &options.outputs);
    if outputs.push.is_some() {
        refuse_default_name(&naming.name, "set `name` in the definition to REGISTRY/NAME")?;
    }
    let Some((name, parent)) = files.parent_with_tag(naming, &options.tags, variant.vars, variant.platform) else {
        return Ok(());
    };
    let layout_has_parent = || -> Option<bool> {
        let (record, _) =
            Record::of(ImageSet::open(outputs.layout.as_ref()?, Some(&name)).ok()?.images.first()?).ok()??;
        let top = record.definitions.first()?;
        let is_parent = files.digests().ok()?[1..].iter().any(|(_, digest)| top.sha256 == digest.digest());
        // The parent may have been edited since.
        let depth = record.definitions.iter().filter(|file| !file.name.ends_with(".lock")).count();
        Some(is_parent || depth < files.paths().count() && Path::new(&top.name).file_name() == parent.file_name())
    };
    ensure!(
        outputs.push.is_none() && layout_has_parent() != Some(true),
        "{} would take the place of {name}, which is the image of {}",
        files.path().display(),
        parent.display(),
        hint = "give it a `tag-suffix` such as \"-debug\", or its own `name` or `tags`"
    );
    Ok(())
}

fn stage_side_by_side(
    definitions: &[Definition],
    options: &BuildOptions,
    pipeline: &Pipeline<'_>,
    lookups: &Lookups,
    observer: &dyn Observer,
) -> Result<Vec<Staged>> {
    let stage =
        |definition: &Definition| Ok(stage(definition, options, pipeline, lookups, &About { definition, observer }));
    // The first is built alone, since it fetches and compresses what the others share.
    let (first, others) = definitions.split_at(definitions.len().min(1));
    let mut results = threads::map_waiting(first, 1, stage)?;
    results.extend(threads::map_waiting(others, threads::budget().min(AT_ONCE), stage)?);

    let failures = definitions
        .iter()
        .zip(&results)
        .filter_map(|(definition, result)| Some((definition.path().display(), result.as_ref().err()?)));
    let failures = Vec::from_iter(failures);
    if !failures.is_empty() {
        let (count, total, names) =
            (failures.len(), definitions.len(), Vec::from_iter(failures.iter().map(|(path, _)| path.to_string())));
        let explained = failures
            .iter()
            .take(EXPLAINED)
            .map(|(path, error)| Error::clone(error).context(format!("cannot build {path}")));
        let error = error!("{count} of {total} definitions failed, so nothing was written: {}", names.join(", "));
        return Err(error.with_details(explained.flat_map(|error| error.lines())));
    }
    let staged = Vec::from_iter(results.into_iter().flatten());
    refuse_shared_names(definitions, &staged).map(|()| staged)
}

fn refuse_shared_names(definitions: &[Definition], staged: &[Staged]) -> Result<()> {
    let mut owners = HashMap::new();
    for (definition, Staged { naming, top, .. }) in definitions.iter().zip(staged) {
        for name in naming.tags.iter().map(|tag| format!("{}:{tag}", naming.name)) {
            let (first, digest) = *owners.entry(name.clone()).or_insert((definition, top.digest()));
            let (first, second) = (first.path().display(), definition.path().display());
            ensure!(
                digest == top.digest(),
                "both {first} and {second} are {name}",
                hint = "give each its own `name` or `tags`, or a `tag-suffix`"
            );
        }
    }
    Ok(())
}

/// Starts each line with the definition that it is about.
pub(crate) struct About<'a> {
    pub(crate) definition: &'a Definition,
    pub(crate) observer: &'a dyn Observer,
}

impl Observer for About<'_> {
    fn note(&self, text: &str) {
        self.observer.note(&format!("{}: {text}", self.definition.path().display()));
    }

    fn warn(&self, text: &str) {
        self.observer.warn(&format!("{}: {text}", self.definition.path().display()));
    }

    fn expect(&self, task: Task, bytes: u64) {
        self.observer.expect(task, bytes);
    }

    fn advance(&self, task: Task, bytes: u64) {
        self.observer.advance(task, bytes);
    }

    fn compiler_output(&self, line: &str) {
        self.observer.compiler_output(line);
    }
}
