//! Building one definition, or many that share their work and their layout.

use crate::built::Built;
use crate::cache;
use crate::definition::Definition;
use crate::names::{Names, refuse_shared_tags};
use crate::options::BuildOptions;
use crate::outputs::{Images, OpenOutputs, Staged};
use crate::pipeline::Pipeline;
use crate::push::refuse_default_name;
use crate::several::{About, any_platform, with_own_vars};
use crate::stages::lookups::Lookups;
use crate::stages::metadata::{Metadata, creation_time};
use crate::stages::resolve::{Resolved, Variant, resolve_quickly};
use crate::stages::write::Writer;
use scratchkit_attest::Record;
use scratchkit_common::{Error, Observer, Result, ensure, error, threads};
use scratchkit_definition::Naming;
use scratchkit_oci::{ImageSet, LayerCache, Layers, Repository, Tag};
use scratchkit_sources::{OwnFiles, SharedWork};
use scratchkit_tree::Unpacked;
use std::path::Path;

/// Each holds its tree in memory, and its unpacked sources open.
const AT_ONCE: usize = 8;
/// A broken base fails every definition alike.
const EXPLAINED: usize = 5;

/// Builds an image, and writes it to `options.outputs`. It fails, and writes nothing, if the image could not start.
pub fn build(definition: &Definition, options: &BuildOptions, observer: &dyn Observer) -> Result<Built> {
    Ok(build_all(std::slice::from_ref(definition), options, observer)?.remove(0))
}

/// The same for several images, in their order. If any fails, none is written, and no tag moves until all are uploaded.
pub fn build_all(definitions: &[Definition], options: &BuildOptions, observer: &dyn Observer) -> Result<Vec<Built>> {
    let definitions = &with_own_vars(definitions)?;
    let (outputs, staged) = stage_all(definitions, options, &[], observer)?;
    refuse_shared_names(definitions, &staged)?;
    outputs.publish(staged, observer)
}

pub(crate) fn refuse_shared_names(definitions: &[Definition], staged: &[Staged]) -> Result<()> {
    let named = definitions.iter().zip(staged);
    refuse_shared_tags(named.map(|(from, it)| (from.path().display().to_string(), it.top.digest(), &it.namings[..])))
}

/// All of a build but its last step, for definitions that have only their own variables.
/// `others` are the files that the caller will write.
pub(crate) fn stage_all<'a>(
    definitions: &[Definition],
    options: &'a BuildOptions,
    others: &[&Path],
    observer: &dyn Observer,
) -> Result<(OpenOutputs<'a>, Vec<Staged>)> {
    let (shares, images) = name_early(definitions, options)?;
    let outputs = OpenOutputs::open(&options.outputs, &images)?;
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
        own_files: OwnFiles::new(
            outputs.paths().chain(cache_folder.as_deref()).chain(vendor_folders).chain(others.iter().copied()),
        ),
        shared: SharedWork::new(usable_cache.map(Unpacked::open).unwrap_or_default()),
    };
    let lookups = &Lookups::new(usable_cache);
    let stage = |(definition, names): &(&Definition, &Names)| {
        Ok(stage(definition, names, options, &pipeline, lookups, &About::new(definition, definitions, observer)))
    };
    // The first is built alone, since it fetches and compresses what the others share.
    let jobs = Vec::from_iter(definitions.iter().zip(&shares));
    let (first, others) = jobs.split_at(jobs.len().min(1));
    let mut results = first.iter().map(stage).collect::<Result<Vec<_>>>()?;
    results.extend(threads::map_waiting(others, threads::budget().min(AT_ONCE), stage)?);
    let staged = all_built(definitions, results)?;
    // Nobody needs to wait until the unpacked sources are freed.
    let shared = pipeline.shared;
    threads::spawn(|| drop(shared));
    drop(pipeline.writer);

    if let Some(trouble) = layer_cache.as_ref().and_then(LayerCache::trouble) {
        observer.warn(&format!("{trouble}; set SCRATCHKIT_CACHE to another folder, or pass --no-cache"));
    } else if let Some(folder) = usable_cache {
        cache::trim_layers(folder);
    }
    Ok((outputs, staged))
}

/// All values, or an error that names each definition that failed.
fn all_built<T>(definitions: &[Definition], results: Vec<Result<T>>) -> Result<Vec<T>> {
    let failures = definitions.iter().zip(&results);
    let failures =
        Vec::from_iter(failures.filter_map(|(it, result)| Some((it.path().display(), result.as_ref().err()?))));
    if failures.is_empty() || definitions.len() == 1 {
        return results.into_iter().collect();
    }
    let (count, total) = (failures.len(), definitions.len());
    let names = Vec::from_iter(failures.iter().map(|(path, _)| path.to_string())).join(", ");
    let explained = failures.iter().take(EXPLAINED);
    let explained =
        explained.flat_map(|(path, error)| Error::clone(error).context(format!("cannot build {path}")).lines());
    Err(error!("{count} of {total} definitions failed, so nothing was written: {names}").with_details(explained))
}

/// Each definition's share of the given names. They are read for it only where their own names decide something.
fn name_early(definitions: &[Definition], options: &BuildOptions) -> Result<(Vec<Names>, Images)> {
    let (names, count) = (&options.names, definitions.len());
    if !options.outputs.has_patterns() && (count == 1 || names.references.is_empty()) {
        return Ok((vec![names.clone(); count], Images::unnamed(count)));
    }
    let read = |definition: &Definition, names: &Names| {
        definition.with_files(|files| {
            let keys = files.names(&definition.vars, any_platform(definition, files)?)?;
            names.apply(|name, tags| Ok(vec![renamed(files.naming(&keys, tags)?, name)]))
        })
    };
    let own = definitions.iter().map(|definition| Ok(read(definition, &Names::default())?.remove(0).name));
    let shares = names.shares(&all_built(definitions, own.collect())?)?;
    let namings = definitions.iter().zip(&shares).map(|(definition, share)| read(definition, share));
    let images = Images::named(&all_built(definitions, namings.collect())?);
    Ok((shares, images))
}

fn renamed(own: Naming, name: Option<&Repository>) -> Naming {
    Naming { name: name.cloned().unwrap_or(own.name), ..own }
}

fn stage(
    definition: &Definition,
    names: &Names,
    options: &BuildOptions,
    pipeline: &Pipeline<'_>,
    lookups: &Lookups,
    observer: &dyn Observer,
) -> Result<Staged> {
    definition.with_files(|files| {
        // What is published must have the fixes of this very moment.
        let memory = pipeline.scans.as_deref().filter(|_| options.outputs.push.is_none());
        let resolved = resolve_quickly(definition, files, memory, lookups, observer)?;
        let namings = names.apply(|name, tags| {
            let naming = renamed(resolved.naming(tags)?, name);
            refuse_wrong_destination(&resolved, &naming, tags, options).map(|()| vec![naming])
        })?;
        let (created, has_index) = (creation_time(options.created)?, resolved.variants.len() > 1);
        let name = (names.name.is_some() || !names.references.is_empty()).then(|| &namings[0].name);
        let describe = |variant: &Variant<'_>| {
            let metadata = Metadata::new(variant, has_index, created, &options.annotations)?;
            Metadata { name: name.cloned(), ..metadata }.with_labels(options.labels.clone())
        };
        let checked = pipeline.prepare(&resolved, &describe, observer)?;
        pipeline.stage(namings, checked, observer)
    })
}

/// A push needs a registry, and a variant must not take the place of the image that it extends.
fn refuse_wrong_destination(
    resolved: &Resolved<'_>,
    naming: &Naming,
    given: &[Tag],
    options: &BuildOptions,
) -> Result<()> {
    let (files, variant, outputs) = (resolved.files, &resolved.variants[0], &options.outputs);
    if outputs.push.is_some() {
        refuse_default_name(
            std::slice::from_ref(naming),
            "set `name` in the definition to REGISTRY/NAME, or give --name",
        )?;
    }
    let Some((name, parent)) = files.parent_with_tag(naming, given, variant.vars, variant.platform) else {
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
