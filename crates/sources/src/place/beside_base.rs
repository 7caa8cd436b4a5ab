//! Debian packages on a base that has packages of its own. As with apt, those stay if they do for the new ones.

use super::records::Release;
use crate::base::BaseFiles;
use crate::source::Packages;
use scratchkit_common::{Result, bail, ensure};
use scratchkit_packages::{Database, Installed, Unmet, compare_versions};
use scratchkit_tree::{ImagePath, Tree};
use std::collections::{BTreeSet, HashMap};

const UPDATE_BASE: &str = "build on a newer base; no layer above it can update its packages and their records";

/// Takes out of `chosen` what the base has already, and refuses packages that do not fit it.
pub(super) fn leave_out(
    base: &BaseFiles,
    source: &Tree,
    fresh: &Packages,
    may_overwrite: bool,
    chosen: &mut BTreeSet<ImagePath>,
) -> Result<()> {
    // The entry for `[system] locales` has none, and goes by the version of the C library.
    if fresh.installed.is_empty() {
        return Ok(());
    }
    refuse_other_release(base, fresh)?;
    let theirs = base.packages()?.iter().filter(|(database, _)| *database == Database::Dpkg);
    let theirs: HashMap<&str, &Installed> = theirs.map(|(_, package)| (&*package.name, package)).collect();
    let place_in_base = |path: &ImagePath| base.tree.real_path(path).filter(|place| base.tree.get(place).is_some());

    let mut added = Vec::new();
    for package @ Installed { name, version, files, .. } in &fresh.installed {
        if !files.keys().any(|path| chosen.contains(path)) {
            continue;
        }
        let Some(had) = theirs.get(name.as_str()) else {
            added.push(package);
            continue;
        };
        let (is_named, order) = (!fresh.dependencies.contains(name), compare_versions(&had.version, version));
        ensure!(
            !is_named || order.is_ge(),
            "this entry takes {name} {version}, and the base has {}",
            had.version,
            hint = "leave it out of `deb` to keep the base's, or {UPDATE_BASE}"
        );
        ensure!(
            !fresh.exact.contains(name) || order.is_eq(),
            "this entry asks for exactly {name} {version}, and the base has {}",
            had.version,
            hint = "leave out the version to keep the base's, or use a base that has that one"
        );
        // A distroless base may have only a part of a package, and naming it brings the rest.
        let completes = is_named && order.is_eq();
        for path in files.keys().chain(&package.generated).filter(|it| !completes || place_in_base(it).is_some()) {
            chosen.remove(path);
        }
    }

    let is_added = |name: &String| added.iter().any(|package| package.name == *name);
    let is_bases = |path: &ImagePath| {
        // Such as the links of a merged /usr, and /var/lock.
        let is_layout = || !fresh.installed.iter().any(|package| package.files.contains_key(path));
        let is_folder = source.get(path).is_some_and(|entry| entry.is_folder());
        let is_of_others = || fresh.folders.get(path).is_some_and(|listers| !listers.iter().any(is_added));
        place_in_base(path).is_some() && (is_folder || is_layout()) || is_folder && is_of_others()
    };
    chosen.retain(|path| !is_bases(path));

    let all = Vec::from_iter(theirs.values().chain(&added).copied());
    for Unmet { package, relation, present } in Unmet::of(added.iter().copied(), &all) {
        if let Some((name, version)) = present.filter(|(name, _)| theirs.contains_key(name.as_str())) {
            bail!("{package} needs {relation}, and the base has {name} {version}", hint = "{UPDATE_BASE}");
        }
    }
    for package in added.iter().filter(|_| !may_overwrite) {
        let taken = package.files.keys().filter(|path| chosen.contains(path) && !package.generated.contains(path));
        for place in taken.filter_map(place_in_base) {
            if let Some(owner) = theirs.values().filter(|it| it.files.contains_key(&place)).map(|it| &it.name).min() {
                bail!(
                    "{place} is in both {} and the base's package {owner}",
                    package.name,
                    hint = "keep the base's with `exclude = [\"{place}\"]`, or replace it with `overwrite = true`"
                );
            }
        }
    }
    Ok(())
}

fn refuse_other_release(base: &BaseFiles, fresh: &Packages) -> Result<()> {
    let (Some(theirs), Some(ours)) = (base.release()?, Release::of(&fresh.release)?) else { return Ok(()) };
    let cure = match &theirs.suite {
        Some(suite) => format!("write `suite = \"{suite}\"` under `[debian]`"),
        None => "use a base of that release, or put the packages apart with `to`".to_owned(),
    };
    ensure!(
        theirs.name == ours.name,
        "`deb` takes the packages of {}, and the base is {}",
        ours.name,
        theirs.name,
        hint = "{cure}"
    );
    Ok(())
}
