//! Makes the populated tree an image that can start: its user, its command, and the files that follow from them.

use super::dependencies::Dependencies;
use super::java::spring_boot;
use super::metadata::Metadata;
use super::on_base::{self, OnBase};
use super::populate::Populated;
use super::resolve::Variant;
use super::{bytecode, inherit, page_times, run_config, user, venv, volumes};
use scratchkit_analysis::{CACHE_PATH, PlainFiles, loader_cache};
use scratchkit_common::{Result, error};
use scratchkit_definition::{Config, Runtime};
use scratchkit_oci::{DEFAULT_PATH, Platform, RunConfig};
use scratchkit_sources::builtin::{accounts, launch, trust};
use scratchkit_sources::bytecode::Bytecode;
use scratchkit_sources::{Inherited, Placed, environment};
use scratchkit_tree::{Accounts, Builtin, Content, Entry, OnConflict, Origin, Tree};
use std::path::Path;

pub(crate) struct Configured<'a> {
    pub(crate) variant: &'a Variant<'a>,
    pub(crate) tree: Tree,
    pub(crate) on_base: Option<OnBase>,
    /// The tree's own, and then the definition's.
    pub(crate) accounts: Accounts,
    /// The definition's, with what it inherits.
    pub(crate) config: Config,
    pub(crate) run: RunConfig,
    pub(crate) metadata: Metadata,
    pub(crate) placed: Vec<Placed>,
    pub(super) dependencies: Dependencies,
}

/// Who runs what. The fields are those of [`Configured`].
pub(super) struct Settled {
    pub(super) accounts: Accounts,
    pub(super) config: Config,
    pub(super) run: RunConfig,
}

/// `scans` is a folder for remembering what was read from files, and `compile` makes Python's bytecode.
pub(crate) fn configure<'a>(
    mut populated: Populated<'a>,
    metadata: Metadata,
    scans: Option<&Path>,
    known: &mut PlainFiles,
    compile: impl FnOnce(&mut Tree, &RunConfig) -> Result<Option<Bytecode>>,
) -> Result<Configured<'a>> {
    let Settled { accounts, config, mut run } = match populated.on_base {
        Some(_) => on_base::settle(&mut populated)?,
        None => settle(&mut populated)?,
    };
    let Populated { variant, mut tree, mut on_base, placed, loaded_by_name, .. } = populated;
    run.labels.extend(metadata.labels.clone());
    on_base.iter_mut().for_each(|on_base| on_base.own.run.labels.extend(metadata.labels.clone()));

    spring_boot::cut(&mut tree, &run, &variant.entries)?;
    let dependencies = Dependencies::find(&tree, &run, &variant.entries)?;

    let stated = variant.entries.iter().flat_map(|add| &add.selection.dlopen).flat_map(|names| names.iter());
    let dlopen = Vec::from_iter(stated.chain(&loaded_by_name));
    match &mut on_base {
        Some(on_base) => on_base.finish(&mut tree, &run, &dlopen, &variant.entries)?,
        None => add_loader_cache(&mut tree, variant.platform, &run, &dlopen)?,
    }
    page_times::set(&mut tree, &variant.entries, &dependencies, metadata.created, scans, known)?;
    // The new files are valid as they are, and need not be read for that.
    let compiled = compile(&mut tree, &run)?;
    bytecode::keep_valid(&mut tree, &run)?;
    compiled.map_or(Ok(()), |compiled| compiled.add_to(&mut tree))?;
    Ok(Configured { variant, tree, on_base, accounts, config, run, metadata, placed, dependencies })
}

fn settle(populated: &mut Populated<'_>) -> Result<Settled> {
    let Populated { variant, tree, accounts: declared, placed, venv_programs, .. } = populated;
    let (keys, inherited) = (&variant.keys, inherited(placed)?);
    keys.removals.check(inherited.map(|it| &it.run))?;
    let kept = inherited.map(|it| Inherited { run: keys.removals.removed.strip(&it.run), ..it.clone() });
    let config = inherit::config(&keys.config, kept.as_ref())?;

    // A source with `overwrite` may have replaced the files that `users` and `extra-ca` are in.
    if let Some(inherited) = inherited.filter(|_| keys.config.user.is_none()) {
        accounts::ensure_present(tree, &inherit::account(inherited)?)?;
    }
    accounts::ensure_present(tree, &accounts::stated(&keys.system, declared))?;
    trust::restore(tree, &keys.system, variant.files)?;

    let accounts = Accounts::of(tree)?.or(declared);
    let (ids, user) = user::settle(tree, keys, &config, &accounts, inherited)?;
    let mut run = run_config::run_config(&config, user, environment::of(keys, inherited, tree)?)?;
    venv_programs.iter().for_each(|folder| venv::put_on_path(&mut run.env, folder));
    if let Some(keys) = &keys.launch {
        run.entrypoint.splice(0..0, launch::add(tree, keys, &config, &accounts, ids, variant.platform)?);
    }
    // A second init would only warn that it is not PID 1.
    if keys.runtime.init.unwrap_or(true)
        && !starts_with_init(config.entrypoint.as_ref().and_then(|words| words.first()), &run, tree)
    {
        run.entrypoint.splice(0..0, [Runtime::INIT_PATH.to_owned(), "--".to_owned()]);
    }

    let becomes = keys.launch.as_ref().and_then(|launch| launch.user.as_ref());
    let worker = becomes.map_or(Ok(ids), |user| accounts.resolve(user))?;
    let former = [inherit::volumes(inherited), keys.removals.former_volumes.clone()].concat();
    let folders = volumes::with_former(tree, &config.volumes, &former);
    volumes::add(tree, &folders, &accounts.login(worker), &variant.entries)?;
    Ok(Settled { accounts, config, run })
}

fn inherited(placed: &[Placed]) -> Result<Option<&Inherited>> {
    let mut all = placed.iter().filter_map(|entry| entry.inherited.as_ref());
    match (all.next(), all.next()) {
        (_, Some(second)) => {
            Err(error!("a config is inherited already", hint = "set `inherit-config` on one entry only")
                .at(second.span))
        }
        (first, None) => Ok(first),
    }
}

pub(super) fn starts_with_init(program: Option<&String>, run: &RunConfig, tree: &Tree) -> bool {
    let Some(program) = program else { return false };
    let folders = if program.contains('/') { "" } else { run.var("PATH").unwrap_or(DEFAULT_PATH) };
    let paths = folders.split(':').map(|folder| Path::new(&run.working_dir).join(folder).join(program));
    let found = paths.filter_map(|path| tree.resolve(path.as_os_str().as_encoded_bytes()).ok()).next();
    found.is_some_and(|found| found.path.to_string() == Runtime::INIT_PATH)
}

pub(super) fn add_loader_cache(tree: &mut Tree, platform: Platform, run: &RunConfig, dlopen: &[&String]) -> Result<()> {
    let Some(bytes) = loader_cache(tree, platform, run, dlopen) else { return Ok(()) };
    let file = Entry::file(Content::memory(bytes), 0o644, &Origin::builtin(Builtin::LoaderCache));
    tree.insert(&CACHE_PATH.parse()?, file, OnConflict::Replace).map(drop)
}
