//! Support packages: those that have files of the table or locales, and on which Debian declares no dependency.
//!
//! Each has a key of its own in the lock, so that a lock from before they existed stays valid.

use super::locale;
use super::table::ROWS;
use super::variables::Variables;
use crate::debian_suite::Suite;
use crate::source::{Add, Download, Input, Pinning};
use scratchkit_common::{Context, Result};
use scratchkit_definition::{Definition, Requirement};
use scratchkit_packages::Request;
use std::collections::BTreeSet;

const KEY: &str = "deb support ";
/// The value of [`Input::role`].
const ROLE: &str = "support";

/// What to do about a support package that the lock lacks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SupportUse {
    /// Resolve it.
    Pin,
    /// Do without, unless apt has been needed anyway. So a build from an older lock needs neither apt nor a network.
    AsLocked,
}

/// Appends each entry's support packages to its `inputs`. Returns, for each entry, those that were left unpinned.
pub fn pin_support(
    pinning: &mut Pinning<'_>,
    keys: &Definition,
    entries: &[&Add],
    inputs: &mut [Vec<Input>],
    usage: SupportUse,
) -> Result<Vec<Vec<String>>> {
    let platform = pinning.platform;
    let resolves = usage == SupportUse::Pin || pinning.lock.unlocked.iter().any(|key| key.starts_with("deb "));
    let is_older_lock = !pinning.lock.has(platform, |key| key.starts_with(KEY));
    let variables = Variables::of(keys, None);
    let by_key = Vec::from_iter(keys.system.locales.iter().filter_map(|name| locale::package_with(name)));
    let by_variable = locale::in_variables(&variables).filter_map(|(_, name)| locale::package_with(name));
    let for_locales = BTreeSet::from_iter(by_variable.chain(by_key.iter().copied()));
    let refused = entries.iter().filter_map(|add| add.source.debian()).flat_map(|debian| debian.without);
    let refused = BTreeSet::from_iter(refused.map(|name| name.as_str()));

    let mut unpinned = vec![Vec::new(); entries.len()];
    for ((add, inputs), unpinned) in entries.iter().zip(inputs).zip(&mut unpinned) {
        let Some(debian) = add.source.debian() else { continue };
        let has = |is_it: &dyn Fn(&str) -> bool| inputs.iter().any(|input| is_it(&input.pinned.name));
        let rows = ROWS.iter().filter_map(|row| row.debian.as_ref()).filter(|it| has(&|name| it.beside.has(name)));
        let mut names = BTreeSet::from_iter(rows.map(|debian| debian.package.as_str()));
        names.retain(|name| !refused.contains(name));
        if has(&|name| name == locale::GLIBC_PACKAGE) || locale::is_locales_entry(add) {
            names.extend(&for_locales);
        }
        if names.is_empty() {
            continue;
        }

        let suite = Suite::of_entry(pinning, debian.suite)?;
        for name in names {
            let key = format!("{KEY}{}: {name}", suite.scope);
            let is_required = by_key.contains(&name) || for_locales.contains(name) && !is_older_lock;
            let files = if let Some(own) = inputs.iter().find(|input| input.pinned.name == name) {
                // The entry may be leaving it out, as a package that only serves installation.
                vec![own.clone()]
            } else if resolves || is_required || pinning.lock.has(platform, |known| known == key) {
                pin(pinning, &suite, key, name).at(add.key.span)?
            } else {
                unpinned.push(name.to_owned());
                continue;
            };
            inputs.extend(files.into_iter().map(|input| Input { role: ROLE.to_owned(), ..input }));
        }
    }
    Ok(unpinned)
}

/// A repository that lacks the package gives no file, and the lock remembers that.
fn pin(pinning: &mut Pinning<'_>, suite: &Suite, key: String, name: &str) -> Result<Vec<Input>> {
    // Locales must be of the same build as the C library, and settings of the same as the library that reads them.
    let pinned = Vec::from_iter(pinning.lock.pinned(pinning.platform, &format!("deb {}:", suite.scope)).cloned());
    let preferred: Vec<Requirement> =
        pinned.iter().filter_map(|file| format!("{}={}", file.name, file.version.as_ref()?).parse().ok()).collect();
    let request = Request { packages: &[name.parse()?], preferred: &preferred, ..Request::default() };
    suite.pin(pinning, key, pinning.platform, |index| match index.has_package(name) {
        true => index.resolve(&request),
        false => Ok(Vec::new()),
    })
}

/// An entry's downloads as those that its source pinned, and its support packages.
pub fn split_support(downloads: &[Download]) -> (&[Download], &[Download]) {
    downloads.split_at(downloads.partition_point(|download| download.input.role != ROLE))
}
