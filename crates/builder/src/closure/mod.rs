//! What programs need in order to load, read from their files and never by running them.

mod cache;
mod conf;
mod dynamic;
mod elf;
mod ldconfig;
mod libc;
mod loader;
mod process;
pub(crate) mod script;
mod search;
#[cfg(test)]
mod tests;

pub(crate) use elf::Elf;
pub(crate) use ldconfig::write_cache_if_needed;
pub(crate) use loader::{Loader, Start};
pub(crate) use process::{Cause, Fault, Process};

use crate::config::DEFAULT_PATH;
use scratchkit_common::Result;
use scratchkit_oci::Platform;
use scratchkit_tree::{ImagePath, Kind, Tree};
use script::Script;
use std::collections::BTreeSet;

const MAX_PATH: usize = 4096;

#[derive(Default)]
pub(crate) struct Closure {
    /// Real paths: files, and every symlink on the way to them.
    pub(crate) paths: BTreeSet<ImagePath>,
    pub(crate) missing: Vec<Missing>,
}

pub(crate) struct Missing {
    /// `None` for a name in `dlopen`.
    pub(crate) needed_by: Option<ImagePath>,
    pub(crate) name: String,
}

/// `programs` may hold any chosen path; what is no program is passed over.
pub(crate) fn of(
    tree: &Tree,
    platform: Platform,
    programs: &[ImagePath],
    dlopen: &[String],
    library_path: Option<&str>,
) -> Result<Closure> {
    let (loader, mut closure) = (Loader::of_unfinished(tree, platform), Closure::default());
    let binaries = closure.follow_scripts(&loader, programs)?;
    let is_dynamic = |path: &ImagePath| loader.dynamic(path).is_some();
    if dlopen.is_empty() && !binaries.iter().any(is_dynamic) {
        return Ok(closure);
    }
    let (mut opened, mut unfound) = (BTreeSet::new(), BTreeSet::from_iter(dlopen));
    each_process(&loader, &binaries, library_path, |process| {
        for name in dlopen.iter().filter(|name| process.dlopen(name)) {
            unfound.remove(name);
        }
        opened.extend(process.opened.drain(..));
        let missing = |fault: Fault| Missing { needed_by: Some(fault.needed_by), name: fault.name };
        closure.missing.extend(process.faults.drain(..).map(missing));
    });
    opened.iter().for_each(|spelling| closure.take(tree, spelling.as_bytes()));
    closure.missing.extend(unfound.into_iter().map(|name| Missing { needed_by: None, name: name.clone() }));
    Ok(closure)
}

impl Closure {
    /// Takes the programs and their interpreters, and returns the real paths of those that are ELF files.
    fn follow_scripts(&mut self, loader: &Loader<'_>, programs: &[ImagePath]) -> Result<Vec<ImagePath>> {
        let mut waiting: Vec<Vec<u8>> = programs.iter().rev().map(|path| path.relative().to_vec()).collect();
        let (mut binaries, mut scripts) = (BTreeSet::new(), BTreeSet::new());
        while let Some(spelling) = waiting.pop() {
            let Ok(found) = loader.tree.resolve(&spelling) else { continue };
            let Some(content) = found.entry.content() else { continue };
            let head = content.head(script::HEAD)?;
            if head.starts_with(b"\x7fELF") {
                binaries.insert(found.path);
            } else if let Some(script) = Script::parse(&head).filter(|_| found.entry.meta.mode & 0o111 != 0) {
                if scripts.insert(found.path) {
                    let direct = loader.interpreter(&script.interpreter).map(|(spelling, _)| spelling);
                    let by_env = script.behind_env.and_then(|name| on_path(loader.tree, &name));
                    waiting.extend(direct.into_iter().chain(by_env).map(String::into_bytes));
                }
            } else {
                continue;
            }
            self.take(loader.tree, &spelling);
        }
        Ok(Vec::from_iter(binaries))
    }

    /// Takes what a lookup of `spelling` needs. That includes a folder that it only leaves again by `..`.
    fn take(&mut self, tree: &Tree, spelling: &[u8]) {
        let Ok(found) = tree.resolve(spelling) else { return };
        let targets = found.links.iter().filter_map(|link| match &tree.get(link)?.kind {
            Kind::Symlink(target) if target.starts_with(b"/") => Some(target.clone()),
            Kind::Symlink(target) => Some([link.parent().relative(), b"/", target].concat()),
            _ => None,
        });
        for path in targets.chain([spelling.to_vec()]) {
            let passed = memchr::memmem::find_iter(&path, b"/../").filter_map(|end| tree.resolve(&path[..end]).ok());
            self.paths.extend(passed.map(|folder| folder.path).filter(|folder| !folder.is_root()));
        }
        self.paths.extend(found.links.into_iter().chain([found.path]));
    }
}

/// Loads each program among `paths`, then each library that none of them loaded. With neither, it visits an empty one.
fn each_process(
    loader: &Loader<'_>,
    paths: &[ImagePath],
    library_path: Option<&str>,
    mut visit: impl FnMut(&mut Process<'_>),
) {
    let mut files: Vec<_> = paths.iter().filter_map(|path| Some((path, loader.dynamic(path)?))).collect();
    files.sort_by_key(|(_, elf)| elf.loader.is_none());
    let (start, mut loaded) = (Start::by_root(library_path), BTreeSet::new());
    for (path, elf) in &files {
        if elf.loader.is_some() || !loaded.contains(*path) {
            let mut process = Process::new(loader, &start, Some((path, elf.clone())));
            visit(&mut process);
            loaded.extend(process.objects.into_iter().map(|object| object.path));
        }
    }
    if files.is_empty() {
        visit(&mut Process::new(loader, &start, None));
    }
}

fn on_path(tree: &Tree, name: &str) -> Option<String> {
    let folders = if name.contains('/') { "" } else { DEFAULT_PATH };
    let mut candidates = folders.split(':').map(|folder| format!("{folder}/{name}"));
    candidates.find(|path| tree.resolve(path).is_ok_and(|it| !it.entry.is_folder() && it.entry.meta.mode & 0o111 != 0))
}

pub(crate) fn is_named_like_library(path: &ImagePath) -> bool {
    let name = path.name().unwrap_or_default();
    name.ends_with(b".so") || name.ends_with(b".node") || memchr::memmem::find(name, b".so.").is_some()
}

fn folder_of(path: &str) -> &str {
    path.rfind('/').map_or(".", |end| &path[..end.max(1)])
}

fn names_in<'tree>(tree: &'tree Tree, folder: &str) -> impl Iterator<Item = &'tree str> + use<'tree> {
    let children = tree.resolve(folder).ok().into_iter().flat_map(|folder| tree.children(&folder.path));
    children.filter_map(|(name, _)| str::from_utf8(name).ok())
}

fn text_of(tree: &Tree, path: &str, limit: u64) -> Option<String> {
    Some(String::from_utf8_lossy(&tree.resolve(path).ok()?.entry.content()?.head(limit).ok()?).into_owned())
}
