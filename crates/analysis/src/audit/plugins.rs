//! Libraries that no program is linked with. Some program may open them, and which one cannot be told.

use super::binaries::Binaries;
use super::contents::is_users_own;
use super::variants::Variants;
use super::{known_plugins, node_addons};
use crate::elf::Elf;
use crate::elf::imports::Import;
use crate::finding::Finding;
use crate::loader::{Cause, Fault, is_named_like_library, unbound};
use crate::start::{self, Container, Loaded};
use scratchkit_definition::Check;
use scratchkit_tree::{Entry, ImagePath, Provider};
use std::collections::BTreeSet;
use std::sync::Arc;

pub(super) type Binary<'a> = (&'a ImagePath, &'a Entry, Arc<Elf>);

/// A dynamically linked program that can be started.
pub(super) struct Host<'a> {
    pub(super) path: &'a ImagePath,
    pub(super) is_musl: bool,
    /// The folders of its RPATH also serve what it opens.
    pub(super) lends_folders: bool,
}

pub(super) struct Plugins<'a> {
    pub(super) container: Container<'a>,
    pub(super) binaries: &'a Binaries<'a>,
    pub(super) hosts: Vec<Host<'a>>,
    /// The programs, and all that they load.
    pub(super) loaded: BTreeSet<ImagePath>,
}

impl Plugins<'_> {
    /// `libraries` are the image's, for any platform.
    pub(super) fn check(&self, libraries: &[Binary<'_>]) -> Vec<Finding> {
        let plugins = libraries.iter().filter(|(path, ..)| !self.loaded.contains(*path));
        let (mut misfits, mut fitting) = (Vec::new(), Vec::new());
        for plugin in plugins {
            match self.misfit(plugin) {
                Some(finding) => misfits.push((plugin, finding)),
                None => fitting.push((
                    plugin,
                    (!plugin.2.is_static() || is_named_like_library(plugin.0)).then(|| self.load(plugin)),
                )),
            }
        }
        let below = fitting.iter().filter_map(|(_, loaded)| loaded.as_ref()).flat_map(|it| it.objects.iter().skip(1));
        let reached: BTreeSet<&ImagePath> = below.map(|object| &object.path).chain(&self.loaded).collect();
        let (mut faulty, mut sound) = (Vec::new(), Vec::from_iter(&self.loaded));
        for (plugin, loaded) in &fitting {
            match loaded.as_ref().and_then(|loaded| self.fault(plugin, loaded, &reached)) {
                Some(finding) => faulty.push((*plugin, finding)),
                None => sound.push(plugin.0),
            }
        }

        if !misfits.is_empty() {
            let usable = Variants::of(fitting.iter().map(|(plugin, _)| plugin.0).chain(&self.loaded));
            let spares = Vec::from_iter(misfits.extract_if(.., |((path, ..), _)| usable.include(path)));
            // A spare build may bring libraries of its own.
            let needed = BTreeSet::from_iter(spares.iter().flat_map(|((.., elf), _)| &elf.dynamic.needed));
            misfits.retain(|((path, ..), _)| !needed.iter().any(|name| path.name() == Some(name.as_bytes())));
        }
        if faulty.iter().any(|((path, ..), _)| !self.binaries.is_packaged(path)) {
            let sound = Variants::of(sound.into_iter());
            faulty.retain(|((path, ..), _)| self.binaries.is_packaged(path) || !sound.include(path));
        }
        misfits.into_iter().chain(faulty).map(|((path, ..), finding)| finding.at_path(path)).collect()
    }

    fn load(&self, (path, entry, elf): &Binary<'_>) -> Loaded {
        self.container.load(path, entry, elf.clone())
    }

    /// It is for another machine, or for another C library than the programs that could open it.
    fn misfit(&self, (path, entry, elf): &Binary<'_>) -> Option<Finding> {
        let extension = known_plugins::extension(path);
        if let Err(finding) = self.container.check_architecture(path, elf) {
            return Some(self.judge(*finding, path, extension.is_some() && is_local(entry)));
        }
        let is_tagged = extension.is_some() && text(path).contains(known_plugins::PYTHON_FOR_MUSL);
        let libc = libc_of(elf).or(is_tagged.then_some(MUSL))?;
        let is_named = |host: &&Host<'_>| extension.is_some_and(|kind| text(host.path).starts_with(kind.host));
        let mut hosts = Vec::from_iter(self.hosts.iter().filter(is_named));
        if hosts.is_empty() {
            hosts.extend(&self.hosts);
        }
        let libc_of_host = |host: &Host<'_>| if host.is_musl { MUSL } else { GLIBC };
        let host = hosts.first().filter(|_| hosts.iter().all(|host| libc_of_host(host) != libc))?;
        let (wanted, wheels) = (libc_of_host(host), if host.is_musl { "musllinux" } else { "manylinux" });
        let what =
            format!("is built for {libc}, and the programs that could load it, such as {}, use {wanted}", host.path);
        let hint = format!("install or build it on a system with {wanted} (for Python, take {wheels} wheels)");
        let finding = Finding::about(Check::WrongLibc, path, &what, &hint);
        (!self.binaries.is_packaged(path)).then(|| self.judge(finding, path, true))
    }

    /// `reached` has the libraries that some program or plug-in finds.
    fn fault(
        &self,
        (path, entry, elf): &Binary<'_>,
        loaded: &Loaded,
        reached: &BTreeSet<&ImagePath>,
    ) -> Option<Finding> {
        let (loader, is_own) = (self.container.loader, is_users_own(path, entry));
        let extension = known_plugins::extension(path).filter(|_| is_local(entry));
        // The program that opens a plug-in may have loaded its libraries already, from anywhere.
        let elsewhere = |fault: &Fault| loader.anywhere(&fault.name).filter(|_| matches!(fault.cause, Cause::Missing));
        let (mut doubtful, mut certain): (Vec<_>, Vec<_>) =
            loaded.faults.iter().cloned().partition(|fault| elsewhere(fault).is_some());
        certain.retain(|fault| {
            let is_missing = matches!(fault.cause, Cause::Missing) && self.binaries.is_packaged(path);
            !(is_missing && self.binaries.is_left_out_by_package(&fault.needed_by, &fault.name))
        });
        if !certain.is_empty() {
            return Some(self.judge(*start::explain(loader, path, &certain), path, is_own || extension.is_some()));
        }
        doubtful.retain(|fault| {
            !known_plugins::is_opened_first(&fault.name)
                && elsewhere(fault).is_some_and(|it| !reached.contains(&it.path))
        });
        if is_own && !doubtful.is_empty() && !self.hosts.iter().any(|host| host.lends_folders) {
            return Some(*start::explain(loader, path, &doubtful));
        }

        // A distribution's plug-in is built for the distribution's programs, and may be there without its own.
        if self.hosts.is_empty() || self.binaries.is_packaged(path) {
            return None;
        }
        let is_addon = extension.is_some_and(|kind| kind.host == "node");
        if let Some(finding) = is_addon.then(|| node_addons::for_other_release(loader, path, elf)).flatten() {
            return Some(self.judge(finding, path, true));
        }
        let all = (0..loaded.objects.len()).filter(|index| !self.binaries.is_packaged(&loaded.objects[*index].path));
        let all = all
            .flat_map(|index| unbound(&loaded.objects, index, loaded.is_musl).into_iter().map(move |it| (index, it)));
        let missing = Vec::from_iter(all.filter(|(_, import)| {
            !known_plugins::comes_from_outside(&import.name) && !self.binaries.define(import, loaded.is_musl)
        }));
        let mut finding = start::explain_unbound(&loaded.objects, &missing)?;
        finding.hint += ", and with the program that loads it";
        let is_needed = |import: &Import| !import.is_lazy || node_addons::is_of_one_release(&import.name);
        let fails_to_open = extension.is_some_and(|kind| kind.binds_now || missing.iter().any(|(_, it)| is_needed(it)));
        Some(self.judge(finding, path, is_own || fails_to_open))
    }

    /// A plug-in that is meant to be used fails the build. An image with no host can only carry it to another.
    fn judge(&self, mut finding: Finding, path: &ImagePath, is_meant: bool) -> Finding {
        if !is_meant || self.hosts.is_empty() || known_plugins::is_optional(path) {
            return finding;
        }
        finding.hint += &format!("; if it is never loaded, leave it out with `exclude`, or {}", finding.waiver(path));
        finding.grave()
    }
}

const GLIBC: &str = "glibc";
const MUSL: &str = "musl";

/// The C library that a file is linked with, if it names one.
fn libc_of(elf: &Elf) -> Option<&'static str> {
    elf.dynamic.needed.iter().find_map(|name| match name.as_str() {
        "libc.so.6" | "libm.so.6" | "libpthread.so.0" | "libdl.so.2" => Some(GLIBC),
        // musl's own name for it, which Alpine changes.
        "libc.so" => Some(MUSL),
        _ if name.starts_with("libc.musl-") || name.starts_with("ld-musl-") => Some(MUSL),
        _ => name.starts_with("libc.so.").then_some("another system"),
    })
}

/// It came with the user's files, though it may be someone else's library.
fn is_local(entry: &Entry) -> bool {
    entry.origin.package.is_none() && matches!(&entry.origin.provider, Provider::Add(add) if add.is_local)
}

fn text(path: &ImagePath) -> String {
    String::from_utf8_lossy(path.name().unwrap_or_default()).into_owned()
}
