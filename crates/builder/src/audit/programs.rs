//! Whether programs and libraries load. They are tried as root, since an image may keep some from its own user.

use super::sample::File;
use super::{Check, Finding, Policy};
use crate::accounts::Ids;
use crate::checks::{self, Container};
use crate::closure::{Cause, Loader};
use scratchkit_common::{Result, error};
use scratchkit_oci::{Platform, RunConfig};
use scratchkit_tree::{ImagePath, Resolved};
use std::collections::BTreeSet;

/// Files of symbols, which keep the headers of their programs and nothing to load.
const DEBUG_FOLDER: &[u8] = b"usr/lib/debug/";

pub(super) fn check(
    run: &RunConfig,
    loader: &Loader<'_>,
    policy: &Policy,
    on_path: &BTreeSet<ImagePath>,
    binaries: &[File<'_>],
    findings: &mut Vec<Finding>,
) -> Result<()> {
    let (tree, platform, user) = (loader.tree, loader.platform, Ids { uid: 0, gid: 0 });
    let container = Container { tree, platform, loader, user, groups: &[], run, launcher: None };
    let is_of_start = |finding: &&Finding| finding.severity == super::Severity::Error;
    let mut done: BTreeSet<ImagePath> = findings.iter().filter(is_of_start).filter_map(|it| it.path.clone()).collect();
    for folder in on_path {
        for (name, _) in tree.children(folder) {
            let Ok(found) = tree.resolve(folder.join(name)?.relative()) else { continue };
            if is_meant_to_run(loader, &found)?
                && done.insert(found.path.clone())
                && let Err(error) = container.check_found(&found)
            {
                let mut finding = Finding::of_error(Check::CannotLoad, Some(&found.path), &error).fatal();
                finding.hint += "; or leave the program out with `exclude`";
                findings.push(finding);
            }
        }
    }
    let binaries = binaries.iter().filter(|(path, _)| !path.relative().starts_with(DEBUG_FOLDER));
    let (mut libraries, mut loaded) = (Vec::new(), BTreeSet::new());
    for (path, entry) in binaries {
        let outcome = match loader.elf(path, entry) {
            Err(cause) => Err(error!("{path} {cause}", hint = "build or download it again")),
            Ok(Some(elf)) if elf.is_linked => container.check_architecture(path, &elf).and_then(|()| {
                if policy.static_only && !elf.is_static() {
                    let hint = "link it statically (CGO_ENABLED=0, -static, or a `cargo` source), or leave it out";
                    findings.push(Finding::about(Check::StaticOnly, path, "is linked dynamically", hint));
                }
                if elf.loader.is_none() || !elf.has_entry_point || entry.meta.mode & 0o111 == 0 {
                    libraries.push((path, entry, elf));
                    return Ok(());
                }
                loaded.extend(container.load(path, entry, elf).0);
                let found = Resolved { path: path.clone(), entry, links: Vec::new() };
                if done.contains(path) { Ok(()) } else { container.check_found(&found) }
            }),
            Ok(_) => Ok(()),
        };
        if let Some(error) = outcome.err().filter(|_| !done.contains(path)) {
            findings.push(Finding::of_error(Check::CannotLoad, Some(path), &error));
        }
    }
    for (path, entry, elf) in libraries.into_iter().filter(|(path, _, elf)| !loaded.contains(path) && !elf.is_static())
    {
        let (_, mut faults) = container.load(path, entry, elf);
        // The program that opens a plug-in may have loaded its libraries already, from anywhere.
        faults.retain(|fault| !matches!(fault.cause, Cause::Missing) || loader.anywhere(&fault.name).is_none());
        if !faults.is_empty() {
            findings.push(Finding::of_error(Check::CannotLoad, Some(path), &checks::explain(loader, path, &faults)));
        }
    }
    Ok(())
}

/// Folders on PATH also hold libraries, data, and text for a shell to read.
fn is_meant_to_run(loader: &Loader<'_>, found: &Resolved<'_>) -> Result<bool> {
    let Some(content) = found.entry.content().filter(|_| found.entry.meta.mode & 0o111 != 0) else { return Ok(false) };
    Ok(match content.head(5)?[..] {
        [0x7f, b'E', b'L', b'F', ..] => loader.elf(&found.path, found.entry).map_or(true, |elf| {
            // Most amd64 kernels run these too, so they only get a warning.
            let is_386 = |architecture: String| loader.platform == Platform::Amd64 && architecture == "linux/386";
            elf.is_some_and(|elf| elf.has_entry_point && !is_386(elf.architecture()))
        }),
        [b'#', b'!', ..] | [0xef, 0xbb, 0xbf, b'#', b'!'] | [0xcf, 0xfa, 0xed, 0xfe, ..] => true,
        _ => false,
    })
}
