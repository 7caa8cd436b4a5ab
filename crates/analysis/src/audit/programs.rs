//! Whether programs and libraries load. They are tried as root, since an image may keep some from its own user.

use super::contents::File;
use crate::finding::{Checked, Finding};
use crate::loader::{Cause, Loader, is_named_like_library};
use crate::start::{self, Container};
use scratchkit_common::Result;
use scratchkit_definition::{Check, Policy};
use scratchkit_oci::Platform;
use scratchkit_syntax::format::Format;
use scratchkit_tree::{Ids, ImagePath, Provider, Resolved, RunAs};
use std::collections::BTreeSet;

/// Files of symbols, which keep the headers of their programs and nothing to load.
const DEBUG_FOLDER: &[u8] = b"usr/lib/debug/";

pub(crate) fn check(
    container: Container<'_>,
    policy: &Policy,
    on_path: &BTreeSet<ImagePath>,
    binaries: &[File<'_>],
    findings: &mut Vec<Finding>,
) -> Result<()> {
    let container = Container { user: &RunAs::only(Ids::ROOT), ..container };
    let mut done: BTreeSet<ImagePath> =
        findings.iter().filter(|it| it.setting.is_some()).filter_map(|it| it.path.clone()).collect();
    for folder in on_path {
        for (name, _) in container.tree.children(folder) {
            let Ok(found) = container.tree.resolve(folder.join(name)?.relative()) else { continue };
            if is_meant_to_run(container.loader, &found)? && done.insert(found.path.clone()) {
                findings.extend(of_program_on_path(&container, &found));
            }
        }
    }

    let (mut libraries, mut loaded) = (Vec::new(), BTreeSet::new());
    for (path, entry) in binaries.iter().filter(|(path, _)| !path.relative().starts_with(DEBUG_FOLDER)) {
        let mut check = || -> Checked {
            let Some(elf) = container.elf(path, entry)?.filter(|elf| elf.is_linked) else { return Ok(()) };
            container.check_architecture(path, &elf)?;
            if policy.static_only && !elf.is_static() {
                let hint = "link it statically (CGO_ENABLED=0, -static, or a `cargo` source), or leave it out";
                findings.push(Finding::about(Check::StaticOnly, path, "is linked dynamically", hint).grave());
            }
            if elf.loader.is_none() || !elf.has_entry_point || entry.meta.mode & 0o111 == 0 {
                libraries.push((path, entry, elf));
                return Ok(());
            }
            loaded.extend(container.load(path, entry, elf).0);
            let found = Resolved { path: path.clone(), entry, links: Vec::new() };
            if done.contains(path) { Ok(()) } else { container.check_found(&found) }
        };
        let finding = check().err().filter(|_| !done.contains(path));
        findings.extend(finding.map(|finding| finding.at_path(path)));
    }

    let loader = container.loader;
    for (path, entry, elf) in libraries.into_iter().filter(|(path, _, elf)| !loaded.contains(path) && !elf.is_static())
    {
        let (_, mut faults) = container.load(path, entry, elf);
        // The program that opens a plug-in may have loaded its libraries already, from anywhere.
        faults.retain(|fault| !matches!(fault.cause, Cause::Missing) || loader.anywhere(&fault.name).is_none());
        if !faults.is_empty() {
            findings.push(start::explain(loader, path, &faults).at_path(path));
        }
    }
    Ok(())
}

fn of_program_on_path(container: &Container<'_>, found: &Resolved<'_>) -> Option<Finding> {
    let mode = found.entry.meta.mode;
    if mode & 0o111 != 0 {
        let mut finding = container.check_found(found).err()?.at_path(&found.path).fatal();
        finding.hint += "; or leave the program out with `exclude`";
        return Some(finding);
    }
    // A distribution means its modes. CI artifacts and zip files lose the executable bit.
    let is_suspect = found.entry.origin.package.is_none() && !is_named_like_library(&found.path);
    let what = format!("is a program on PATH that nobody can run: its mode is {mode:04o}");
    let hint = "give its [[add]] mode = \"0755\", or run `chmod +x` on the file";
    let finding = is_suspect.then(|| Finding::about(Check::NotExecutable, &found.path, &what, hint))?;
    Some(if matches!(found.entry.origin.provider, Provider::Add(_)) { finding.grave() } else { finding })
}

/// Folders on PATH also hold libraries, data, and text for a shell to read.
fn is_meant_to_run(loader: &Loader<'_>, found: &Resolved<'_>) -> Result<bool> {
    let Some(content) = found.entry.content() else { return Ok(false) };
    Ok(match Format::of(&content.head(8)?) {
        Format::Elf => loader.elf(&found.path, found.entry).map_or(true, |elf| {
            // Most amd64 kernels run these too, so they only get a warning.
            let is_386 = |architecture: String| loader.platform == Platform::Amd64 && architecture == "linux/386";
            elf.is_some_and(|elf| elf.has_entry_point && !is_386(elf.architecture()))
        }),
        Format::Script | Format::MarkedScript | Format::MacOs => true,
        _ => false,
    })
}
