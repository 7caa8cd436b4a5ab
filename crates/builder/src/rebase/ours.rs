//! Rebasing an image that we built on a base. It repeats the build, with the application's layers for its entries.

use super::Job;
use super::fit::{self, Side};
use crate::stages::on_base::{ADDITIONS_LAYER, Boundary, OnBase, layer_of_paths, stack};
use scratchkit_analysis::Finding;
use scratchkit_common::{Result, bail, ensure};
use scratchkit_definition::{At, Definition, Parsed, System};
use scratchkit_oci::WrittenImage;
use scratchkit_sources::base::{Base, BaseFiles, extra_certificates_in};
use scratchkit_sources::builtin::accounts;
use scratchkit_tree::{Accounts, Claim, Entry, ImagePath, Kind, Meta, OnConflict, Spool, Tree};
use std::collections::{BTreeSet, HashSet};

impl Job<'_> {
    pub(super) fn rebase_ours(&self, boundary: Boundary, base: Base) -> Result<(WrittenImage, Vec<Finding>)> {
        let (Boundary { below, above, own }, image, platform) = (boundary, self.image, self.platform);
        let (old_base, spool) = (BaseFiles::of(image, below, self.shared)?, &mut Spool::temporary()?);
        let (mut old_tree, mut layers) = (old_base.tree.clone(), Vec::new());
        for (name, index) in above.into_iter().zip(below..) {
            let files = image.lay_over(Tree::default(), index..index + 1, spool)?;
            for (path, entry) in files.iter() {
                old_tree.insert(&path, entry.clone(), OnConflict::Unpack)?;
            }
            layers.extend((name != ADDITIONS_LAYER).then_some((name, index, files)));
        }

        let certificates = own.additions.own_certificates(extra_certificates_in(&old_tree)?);
        let old_start = own.additions.on(&old_base.tree, &certificates, false, platform)?;
        let on_base = OnBase { base, own, platform, certificates, first_accounts: Accounts::default() };
        let (own, new_base) = (&on_base.own, &*on_base.base.files);
        refuse_rival_accounts(&own.additions.accounts(), &old_base.tree, &new_base.tree)?;

        let mut tree = on_base.first_tree()?;
        let places =
            layers.iter().map(|(.., files)| lay_over(&mut tree, files, &old_start)).collect::<Result<Vec<_>>>()?;
        let standard = accounts::declared(&System::default())?;
        if let Err(unknown) = Accounts::of(&tree)?.or(&own.additions.accounts()).or(&standard).resolve(&own.run.user) {
            let hint = "use a base that has the account, or build the image again with it under [system]";
            ensure!(own.run.user.is_empty(), unknown.context("the image could not start").with_hint(hint));
        }
        let user = on_base.complete(&mut tree, &Definition::default(), &standard)?;
        let run = on_base.run_config(user, &tree)?;
        let volume = |path: &String| Ok(At { value: Parsed(path.parse()?), span: on_base.base.span });
        let volumes = own.run.volumes.keys().chain(&own.former_volumes).map(volume).collect::<Result<Vec<_>>>()?;
        let accounts = Accounts::of(&tree)?.or(&standard);
        on_base.add_folders(&mut tree, &run, &volumes, &accounts, &[])?;
        on_base.add_loader_cache(&mut tree, &run)?;

        let old = Side { base: &old_base, tree: &old_tree, run: &image.config.config };
        let new = Side { base: new_base, tree: &tree, run: &run };
        let findings = self.check(&old, &new)?;
        fit::refuse_misfits(&old, &new, self.observer)?;
        fit::refuse_lost_packages(&own.named_packages, &old, &new)?;
        fit::refuse_stale_copies_of_roots(&old, &new)?;

        let (mut staged, mut written) = (Vec::new(), HashSet::new());
        for ((name, index, files), places) in layers.iter().zip(places) {
            let mut layer = layer_of_paths(name, &tree, places);
            // A variant's layer may cover a file of its parent's.
            for (path, entry) in layer.entries.iter_mut().filter(|(_, entry)| !entry.is_folder()) {
                *entry = files.get(path).filter(|own| !own.is_folder()).unwrap_or(entry);
            }
            let wanted = layer.entries.iter().map(|(path, entry)| (path.clone(), &entry.meta));
            written.extend(layer.entries.iter().filter(|(_, entry)| entry.is_folder()).map(|(path, _)| path.clone()));
            if wanted.eq(files.iter().map(|(path, entry)| (path, &entry.meta))) {
                staged.push(self.staging.keep_layer(image, *index, name, self.memory)?);
            } else if !layer.entries.is_empty() {
                staged.extend(self.writer.stage(&[layer])?);
            }
        }
        staged.extend(self.writer.stage(OnBase::additions_layer(&tree, |path| written.contains(path)).as_slice())?);
        let config = on_base.config(&run, image.config.created.clone(), &staged);
        let output = (self.writer, self.staging, self.memory);
        let written = stack(&on_base.base, platform, config, staged, &image.annotations, output)?;
        self.record(&written, &tree, &on_base.base, Some(own))?;
        Ok((written, findings))
    }
}

/// Adds one layer's files as an entry's would be, and returns where they landed. `old_start` is the tree that the build
/// added them to, from which the layer has the metadata of its parent folders.
fn lay_over(tree: &mut Tree, files: &Tree, old_start: &Tree) -> Result<BTreeSet<ImagePath>> {
    let (mut places, plain) = (BTreeSet::new(), Meta::with_mode(0o755));
    for (path, entry) in files.iter() {
        let mut entry = entry.clone();
        if entry.is_folder() {
            let inherited = old_start.get(&path).filter(|old| old.is_folder()).map_or(&plain, |old| &old.meta);
            if entry.meta == *inherited {
                entry = Entry::folder(Claim::Exists, plain.mode, &entry.origin);
            } else {
                entry.kind = Kind::Folder(Claim::Stated);
            }
        }
        let place = tree.insert(&path, entry, OnConflict::Replace)?;
        // A parent folder comes back with what it holds, unless a link of the new base leads elsewhere.
        if files.children(&path).next().is_none() || tree.get(&place).is_some_and(|it| !it.origin.is_base()) {
            places.insert(place);
        }
    }
    Ok(places)
}

/// An account of the application would take the place of one that the new base's own files and programs go by.
fn refuse_rival_accounts(own: &Accounts, old_base: &Tree, new_base: &Tree) -> Result<()> {
    let numbers = |accounts: &Accounts| {
        let users = accounts.users.iter().map(|user| ("user", user.name.clone(), user.ids.uid));
        Vec::from_iter(users.chain(accounts.groups.iter().map(|group| ("group", group.name.clone(), group.gid))))
    };
    let (old, new) = (numbers(&Accounts::of(old_base)?), numbers(&Accounts::of(new_base)?));
    for (kind, name, id) in numbers(own) {
        let is_rival = |it: &&(&str, String, u32)| it.0 == kind && (it.1 == name) != (it.2 == id) && !old.contains(it);
        if let Some((_, other, other_id)) = new.iter().find(is_rival) {
            bail!(
                "it adds the {kind} {name} as number {id}, and the new base has {other} as {other_id}",
                hint = "{}",
                fit::BUILD_AGAIN
            );
        }
    }
    Ok(())
}
