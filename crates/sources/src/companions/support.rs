//! Support packages: those that have files of the table or locales, and on which Debian declares no dependency.
//!
//! Each has a key of its own in the lock, so that a lock from before they existed stays valid.

use super::locale;
use super::table::{ROWS, completes_its_libraries};
use super::variables::Variables;
use crate::debian_suite::{Suite, exactly};
use crate::source::{Add, Download, Input, Pinning};
use scratchkit_common::{Context, Result};
use scratchkit_definition::Definition;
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
        names.retain(|name| completes_its_libraries(add) && !refused.contains(name));
        if has(&|name| name == locale::GLIBC_PACKAGE) || locale::is_locales_entry(add) {
            names.extend(&for_locales);
        }
        if names.is_empty() {
            continue;
        }

        let (suite, mut asked) = (Suite::of_entry(pinning, debian.suite)?, Vec::new());
        let mut support = Vec::new();
        for name in names {
            let is_required = by_key.contains(&name) || for_locales.contains(name) && !is_older_lock;
            if let Some(own) = inputs.iter().find(|input| input.pinned.name == name) {
                // The entry may be leaving it out, as a package that only serves installation.
                support.push(own.clone());
            } else if resolves || is_required || pinning.lock.has(platform, |known| known == key(&suite, name)) {
                asked.push(name);
            } else {
                unpinned.push(name.to_owned());
            }
        }
        support.extend(pin(pinning, &suite, &asked).at(add.key.span)?);
        inputs.extend(support.into_iter().map(|input| Input { role: ROLE.to_owned(), ..input }));
    }
    Ok(unpinned)
}

fn key(suite: &Suite, name: &str) -> String {
    format!("{KEY}{}: {name}", suite.scope)
}

/// A repository that lacks a package gives no file for it, and the lock remembers that.
fn pin(pinning: &mut Pinning<'_>, suite: &Suite, names: &[&str]) -> Result<Vec<Input>> {
    // Locales must be of the same build as the C library, and settings of the same as the library that reads them.
    let prefix = format!("deb {}:", suite.scope);
    let preferred = Vec::from_iter(pinning.lock.pinned(pinning.platform, &prefix).filter_map(exactly));
    // apt is asked once, for all of them.
    let (mut resolved, mut inputs) = (None, Vec::new());
    for name in names {
        inputs.extend(suite.pin(pinning, key(suite, name), pinning.platform, |index| {
            let offered = names.iter().filter(|name| index.has_package(name));
            let packages = offered.map(|name| name.parse()).collect::<Result<Vec<_>>>()?;
            if resolved.is_none() && !packages.is_empty() {
                resolved = Some(index.resolve(&Request {
                    packages: &packages,
                    preferred: &preferred,
                    ..Request::default()
                })?);
            }
            Ok(resolved.iter().flatten().filter(|file| file.name == *name).cloned().collect())
        })?);
    }
    Ok(inputs)
}

/// An entry's downloads as those that its source pinned, and its support packages.
pub fn split_support(downloads: &[Download]) -> (&[Download], &[Download]) {
    downloads.split_at(downloads.partition_point(|download| download.input.role != ROLE))
}
