//! Whether programs and libraries load. They are tried as root, since an image may keep some from its own user.

use super::binaries::Binaries;
use super::contents::File;
use super::plugins::{Host, Plugins};
use super::variants::Variants;
use crate::elf::{ArmVersion, Elf};
use crate::finding::{Checked, Finding};
use crate::loader::{Cause, Fault, Loader, PRELOAD_FILE, Preload, is_named_like_library};
use crate::mounts;
use crate::start::{self, Container, Loaded};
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

    let (started, all) = (container.started.borrow().clone(), Binaries::new(container.loader, binaries));
    let mut plugins = Plugins { container, binaries: &all, hosts: Vec::new(), loaded: BTreeSet::new() };
    let (mut libraries, mut preloads, mut failing, mut working) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (path, entry) in binaries.iter().filter(|(path, _)| !path.relative().starts_with(DEBUG_FOLDER)) {
        let mut check = || -> Checked {
            let Some(elf) = container.elf(path, entry)?.filter(|elf| elf.is_linked) else { return Ok(()) };
            findings.extend(of_arm_version(path, &elf, container.platform));
            if policy.static_only && !elf.is_static() && elf.is_for(container.platform) {
                let hint = "link it statically (CGO_ENABLED=0, -static, or a `cargo` source), or leave it out";
                findings.push(Finding::about(Check::StaticOnly, path, "is linked dynamically", hint).grave());
            }
            if elf.loader.is_none() || !elf.has_entry_point || entry.meta.mode & 0o111 == 0 {
                libraries.extend((!done.contains(path)).then_some((path, *entry, elf)));
                return Ok(());
            }
            container.check_architecture(path, &elf)?;
            let mut loaded = container.load(path, entry, elf.clone());
            plugins.loaded.extend(loaded.objects.iter().map(|object| object.path.clone()));
            preloads.append(&mut loaded.preloads);
            if elf.loader.as_ref().is_some_and(|loader| container.resolve(loader).is_ok()) {
                let lends_folders = elf.dynamic.rpath.is_some() || loaded.is_musl && elf.dynamic.runpath.is_some();
                plugins.hosts.push(Host { path, is_musl: loaded.is_musl, lends_folders });
            }
            if !done.contains(path) {
                container.check_found(&Resolved { path: path.clone(), entry, links: Vec::new() })?;
            }
            if !findings.iter().any(|finding| finding.is_fatal && finding.path.as_ref() == Some(path)) {
                findings.extend(of_lazy_calls(&loaded, &all, started.contains(path)));
            }
            Ok(())
        };
        match check() {
            Ok(()) => working.push(path),
            Err(finding) => failing.extend((!done.contains(path)).then_some((path, finding))),
        }
    }
    if !failing.is_empty() {
        let working = Variants::of(working.into_iter());
        failing.retain(|(path, _)| all.is_packaged(path) || !working.include(path));
    }
    findings.extend(failing.into_iter().map(|(path, finding)| finding.at_path(path)));
    findings.extend(plugins.check(&libraries));
    findings.extend(of_preloads(&container, &preloads));
    Ok(())
}

/// The functions that a program starts without, and ends at when it calls one.
fn of_lazy_calls(loaded: &Loaded, all: &Binaries<'_>, is_started: bool) -> Option<Finding> {
    let (objects, program) = (&loaded.objects, &loaded.objects.first().filter(|_| loaded.faults.is_empty())?.path);
    let mut unbound = loaded.unbound();
    // A library may leave a function to those programs that use it in a certain way, or to another library.
    unbound.retain(|(index, import)| {
        let is_distributions =
            || [index].into_iter().chain(&objects[*index].needs).all(|it| all.is_packaged(&objects[*it].path));
        *index == 0 || import.version.is_some() || !is_distributions() && !all.define(import, loaded.is_musl)
    });
    let mut finding = start::explain_unbound(objects, &unbound)?.at_path(program);
    finding.hint += &format!("; if it is never called, {}", finding.waiver(program));
    Some(if is_started { finding.grave() } else { finding })
}

/// A loader goes on without a library that it cannot preload, so the image would run without what it is there for.
fn of_preloads(container: &Container<'_>, preloads: &[Preload]) -> Vec<Finding> {
    let mut settled = BTreeSet::from_iter(preloads.iter().filter(|it| it.is_loaded).map(|it| &it.name));
    let is_mounted = |name: &str| {
        name.starts_with('/') && name.parse().is_ok_and(|path| mounts::covers(container.tree, container.run, &path))
    };
    let missing = preloads.iter().filter(|it| settled.insert(&it.name) && !is_mounted(&it.name));
    let finding = |Preload { name, is_in_file, .. }: &Preload| {
        let place = if *is_in_file { PRELOAD_FILE } else { "LD_PRELOAD" };
        let (whereabouts, cure) = start::whereabouts(container.loader, name);
        let hint =
            format!("{cure}; if it is mounted when the container starts, list its folder in `volumes` under [config]");
        let finding = Finding::new(Check::MissingLibrary, format!("{place} names {name}, which {whereabouts}"), hint);
        Finding { path: PRELOAD_FILE.parse().ok().filter(|_| *is_in_file), ..finding.grave() }
    };
    missing.map(finding).collect()
}

fn of_program_on_path(container: &Container<'_>, found: &Resolved<'_>) -> Option<Finding> {
    let mode = found.entry.meta.mode;
    if mode & 0o111 != 0 {
        let mut finding = container.check_found(found).err()?.at_path(&found.path);
        finding.hint += "; or leave the program out with `exclude`";
        return Some(if is_broken_as_packaged(container, found) { finding } else { finding.fatal() });
    }
    // A distribution means its modes. CI artifacts and zip files lose the executable bit.
    let is_suspect = found.entry.origin.package.is_none() && !is_named_like_library(&found.path);
    let what = format!("is a program on PATH that nobody can run: its mode is {mode:04o}");
    let hint = "give its [[add]] mode = \"0755\", or run `chmod +x` on the file";
    let finding = is_suspect.then(|| Finding::about(Check::NotExecutable, &found.path, &what, hint))?;
    Some(if matches!(found.entry.origin.provider, Provider::Add(_)) { finding.grave() } else { finding })
}

/// A distribution's private library may fail to find another beside it. No definition could mend that, and a program
/// that the image starts is checked anyway.
fn is_broken_as_packaged(container: &Container<'_>, found: &Resolved<'_>) -> bool {
    let Some(elf) = container.loader.native(found).filter(|_| found.entry.origin.package.is_some()) else {
        return false;
    };
    let faults = container.load(&found.path, found.entry, elf).faults;
    let lies_beside = |fault: &Fault| {
        let library = container.loader.anywhere(&fault.name).filter(|_| matches!(fault.cause, Cause::Missing));
        library.is_some_and(|library| library.path.parent() == fault.needed_by.parent())
    };
    !faults.is_empty() && faults.iter().all(lies_beside)
}

fn of_arm_version(path: &ImagePath, elf: &Elf, platform: Platform) -> Option<Finding> {
    let highest = match platform {
        Platform::ArmV5 => 5,
        Platform::ArmV6 => 6,
        _ => return None,
    };
    let ArmVersion { number, is_certain } = elf.arm_version.filter(|it| it.number > highest && elf.has_entry_point)?;
    let what = format!("is built for linux/arm/v{number}, and the image is for {platform}");
    let hint = "add the right build; {{arch}} is `arm` for both, and {{variant}} tells them apart";
    let finding = Finding::about(Check::WrongArchitecture, path, &what, hint);
    Some(if is_certain { finding.grave() } else { finding })
}

/// Folders on PATH also hold libraries, data, and text for a shell to read.
fn is_meant_to_run(loader: &Loader<'_>, found: &Resolved<'_>) -> Result<bool> {
    let Some(content) = found.entry.content() else { return Ok(false) };
    Ok(match Format::of(&content.head(8)?) {
        Format::Elf => loader.elf(&found.path, found.entry).map_or(true, |elf| {
            // Most amd64 kernels run these too, so they only get a warning.
            let is_386 = |elf: &Elf| loader.platform.family() == Platform::Amd64 && elf.is_for(Platform::I386);
            elf.is_some_and(|elf| elf.has_entry_point && !is_386(&elf))
        }),
        Format::Script | Format::MarkedScript | Format::MacOs => true,
        _ => false,
    })
}
