//! From a definition with a `base` to what the application sets itself.

use super::{OnBase, Own};
use crate::stages::configure::Settled;
use crate::stages::fetch::Fetched;
use crate::stages::populate::Populated;
use crate::stages::resolve::Variant;
use crate::stages::run_config::run_config;
use crate::stages::{record, venv, volumes};
use scratchkit_common::{Context, Result, error};
use scratchkit_definition::{At, Definition};
use scratchkit_oci::RunConfig;
use scratchkit_sources::base::{Additions, Base};
use scratchkit_sources::builtin::{accounts, launch, runtime, trust};
use scratchkit_sources::{Add, OwnFiles, SharedWork, environment, named_packages};
use scratchkit_tree::{Accounts, Provider, Tree};

impl OnBase {
    /// Also returns the definition's accounts, and the tree that its entries are added to.
    pub(in crate::stages) fn start(
        key: &At<String>,
        fetched: &Fetched<'_>,
        own_files: &OwnFiles,
        shared: &SharedWork,
    ) -> Result<(Accounts, Tree, Self)> {
        let &Variant { files, platform, ref keys, .. } = fetched.variant;
        let base = Base::open(key, files, &fetched.base, platform, own_files, shared).at(key.span)?;
        let declared = accounts::declared_beside(&keys.system, &Accounts::of(&base.files.tree)?)?;
        let certificates = trust::extra_certificates(&keys.system, files)?;
        let own = own(keys, Additions::new(keys, &declared, &certificates, platform)?)?;
        let mut on_base = Self { base, own, platform, certificates, first_accounts: Accounts::default() };
        let tree = on_base.first_tree()?;
        on_base.first_accounts = Accounts::of(&tree)?;
        Ok((declared, tree, on_base))
    }

    /// The last step of a build's configuration.
    pub(in crate::stages) fn finish(
        &mut self,
        tree: &mut Tree,
        run: &RunConfig,
        dlopen: &[&String],
        entries: &[Add],
    ) -> Result<()> {
        self.own.dlopen = dlopen.iter().copied().cloned().collect();
        for (path, entry) in tree.iter().filter(|(_, entry)| !entry.is_folder()) {
            let Provider::Add(add) = &entry.origin.provider else { continue };
            if self.base.files.tree.get(&path).is_some_and(|old| old.is_folder()) {
                let hint = "put files into that folder, or choose another place; a base's folder cannot be replaced";
                let error =
                    error!("{path} is a folder in the base, and a {} in this entry", entry.noun(), hint = "{hint}");
                return Err(error.at(entries[add.number].key.span));
            }
        }
        self.own.packages = record::declared_packages(tree, entries);
        self.own.named_packages = named_packages(entries).into_iter().map(str::to_owned).collect();
        self.add_loader_cache(tree, run)
    }
}

fn own(keys: &Definition, additions: Additions) -> Result<Own> {
    let (config, launch) = (&keys.config, keys.launch.as_ref());
    let user = config.user.as_ref().map(|user| user.value.clone()).unwrap_or_default();
    let mut run = run_config(config, user, Vec::new())?;
    let entrypoint = config.entrypoint.as_ref().map(|_| std::mem::take(&mut run.entrypoint));
    let cmd = config.cmd.as_ref().map(|_| std::mem::take(&mut run.cmd));
    if config.workdir.is_none() {
        run.working_dir.clear();
    }

    let removed = keys.removals.removed.clone();
    // A value that is overridden or taken away, and that nothing builds on, must not reach the image.
    let mut env: Vec<(String, String)> = Vec::new();
    for assignment in keys.assignments.iter().rev() {
        let (name, Ok(value)) = (&assignment.name, &assignment.value) else { continue };
        let next = env.iter().position(|(later, _)| later == name);
        let is_used = |(_, text): &(String, String)| {
            [format!("${name}"), format!("${{{name}")].iter().any(|it| text.contains(it))
        };
        let is_final = next.is_none() && !removed.has_variable(name);
        if is_final || env[..next.map_or(env.len(), |next| next + 1)].iter().any(is_used) {
            env.insert(0, (name.clone(), value.clone()));
        }
    }
    let settings = runtime::init_settings(&keys.runtime)?;
    let init = keys.runtime.init.or((!settings.is_empty() || launch.is_some()).then_some(true));
    env.splice(0..0, settings.into_iter().map(|(name, value)| (name.to_owned(), value)));

    let worker = launch.and_then(|launch| launch.user.as_ref()).map(|user| user.value.clone());
    let launcher_expands = launch.is_some_and(|launch| launch.expand);
    let tag_suffix = At::or_default(&keys.tag_suffix);
    Ok(Own {
        tag_suffix,
        run,
        entrypoint,
        cmd,
        env,
        removed,
        init,
        launcher_expands,
        worker,
        additions,
        ..Own::default()
    })
}

pub(in crate::stages) fn settle(populated: &mut Populated<'_>) -> Result<Settled> {
    let Populated { variant, tree, on_base, accounts: declared, placed, venv_programs, .. } = populated;
    let (keys, on_base) = (&variant.keys, on_base.as_mut().expect("the caller has looked"));
    if let Some(other) = placed.iter().find_map(|entry| entry.inherited.as_ref()) {
        return Err(error!("the base's config is inherited already", hint = "remove `inherit-config`").at(other.span));
    }
    keys.removals.check(Some(&on_base.base.image.config.config))?;
    // Unlike the composing, this knows the line of each variable.
    environment::of(keys, Some(&on_base.base.inherited()?), tree)?;
    on_base.own.additions.note_entries(tree, &on_base.first_accounts, variant.platform)?;
    let user = on_base.complete(tree, keys, declared)?;

    if let Some(folder) = venv_programs {
        let mut env = on_base.run_config(user.clone(), tree)?.env;
        let before = env.clone();
        venv::put_on_path(&mut env, folder);
        let value = format!("{}:$PATH", folder.to_string().replace('$', "\\$"));
        on_base.own.env.extend((env != before).then(|| ("PATH".to_owned(), value)));
    }

    // What is inherited is placed at `base`, so that an error can point there.
    let (mut config, span) = (keys.config.clone(), on_base.base.span);
    let (entrypoint, cmd) = on_base.command(keys.launch.is_some());
    config.entrypoint = config.entrypoint.or((!entrypoint.is_empty()).then_some(At { value: entrypoint, span }));
    config.cmd = config.cmd.or((!cmd.is_empty()).then_some(At { value: cmd, span }));

    let accounts = Accounts::of(tree)?.or(declared);
    if let Some(keys) = &keys.launch {
        let starter = accounts.run_as(&user).at(span)?.ids;
        on_base.own.launcher = launch::add(tree, keys, &config, &accounts, starter, variant.platform)?;
    }
    let run = on_base.run_config(user, tree)?;
    let folders = volumes::with_former(tree, &config.volumes, &keys.removals.former_volumes);
    on_base.own.former_volumes = folders[config.volumes.len()..].iter().map(|folder| folder.to_string()).collect();
    on_base.add_folders(tree, &run, &folders, &accounts, &variant.entries)?;
    Ok(Settled { accounts, config, run })
}
