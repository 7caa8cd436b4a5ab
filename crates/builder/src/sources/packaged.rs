//! Places files that belong to packages, from `deb` or from an image, and tells the records of them.

use super::placement::Placement;
use super::records::Database;
use super::{Input, Sources, choose};
use scratchkit_common::{Context, Result};
use scratchkit_debian::{Installed, Root};
use scratchkit_tree::{Entry, ImagePath, Kind, Tree};
use std::collections::BTreeSet;

impl Sources<'_> {
    pub(super) fn place_debs(&mut self, placement: &mut Placement<'_>, inputs: &[Input]) -> Result<()> {
        let add = placement.add;
        let (identity, packages) = inputs.split_last().context("the lock lists no file for it")?;
        let identity = self.shared.packages(std::slice::from_ref(identity))?.tree;
        let mut root = self.shared.packages(packages)?;
        if !add.docs.as_ref().is_some_and(|docs| docs.value) {
            root.drop_docs();
        }
        let mut chosen = choose::choose(&root.tree, add, self.platform, None)?;
        let taken = take(&root.tree, root.packages, &mut chosen, placement)?;
        let to = placement.or_to("/").to()?;
        for package in &taken {
            if Root::copyright(&root.tree, &package.name).is_empty() {
                self.records.lacks_copyright(&package.name);
            }
            // A shared dependency stays as the first entry made it, whatever `owner` or `mode` this one has.
            let is_named = add.deb.iter().flat_map(|named| named.iter()).any(|it| it.name.as_str() == package.name);
            for path in package.files.keys().filter(|_| !is_named && !add.overwrite) {
                if placement.find(&to.join(path.relative())?).is_some_and(|(at, _)| self.records.has(package, &at)) {
                    chosen.remove(path);
                }
            }
        }
        for path in chosen.clone() {
            let place = to.join(path.relative())?;
            placement.displace_system_file(&place);
            // Such as `/bin`, which is the image's and takes no `owner` from this entry.
            let is_link = |entry: &Entry| matches!(entry.kind, Kind::Symlink(_));
            let is_merged_folder = path.parent().is_root() && root.tree.get(&path).is_some_and(is_link);
            if is_merged_folder && placement.find(&place).is_some_and(|(_, entry)| is_link(entry)) {
                chosen.remove(&path);
            }
        }
        choose::place(placement, &root.tree, &chosen)?;
        self.records.add(Database::Dpkg, taken, &chosen, &identity, placement)
    }

    pub(super) fn place_with_records(
        &mut self,
        placement: &mut Placement<'_>,
        source: &Tree,
        mut chosen: BTreeSet<ImagePath>,
    ) -> Result<()> {
        let mut found = Vec::new();
        for database in [Database::Dpkg, Database::Apk] {
            let mut packages = database.read(source)?;
            // A database that is taken as a file speaks for itself.
            packages.retain(|package| package.database.as_ref().is_none_or(|file| !chosen.contains(file)));
            found.push((database, take(source, packages, &mut chosen, placement)?));
        }
        choose::place(placement.or_to("/"), source, &chosen)?;
        found
            .into_iter()
            .try_for_each(|(database, taken)| self.records.add(database, taken, &chosen, source, placement))
    }
}

/// The packages that own a chosen file. Their copyright files are chosen too.
fn take(
    source: &Tree,
    mut packages: Vec<Installed>,
    chosen: &mut BTreeSet<ImagePath>,
    placement: &Placement<'_>,
) -> Result<Vec<Installed>> {
    packages.retain(|package| package.files.keys().any(|path| chosen.contains(path)));
    let copyrights = packages.iter().map(|package| Root::copyright(source, &package.name));
    chosen.extend(choose::unless_excluded(source, placement.add, copyrights)?);
    Ok(packages)
}
