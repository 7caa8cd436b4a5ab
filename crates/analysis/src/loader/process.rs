//! One program's libraries, loaded breadth-first as its loader would.

use super::files::folder_of;
use super::libc::Libc;
use super::state::{Loader, Start};
use crate::elf::Elf;
use scratchkit_common::Result;
use scratchkit_tree::{ImagePath, Resolved};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

pub(crate) struct Process<'a> {
    pub(crate) loader: &'a Loader<'a>,
    pub(crate) start: &'a Start<'a>,
    pub(crate) libc: Rc<Libc>,
    /// The program comes first.
    pub(crate) objects: Vec<Object>,
    /// Each name that an object was asked for by, and each SONAME.
    names: HashMap<String, usize>,
    /// Every path that was opened, as it was spelled, and the files of settings that led to it.
    pub(crate) opened: Vec<String>,
    /// Some library was found only because ld.so.conf names its folder.
    pub(crate) needs_cache: bool,
    pub(crate) faults: Vec<Fault>,
}

pub(crate) struct Object {
    pub(crate) path: ImagePath,
    pub(crate) elf: Rc<Elf>,
    /// `$ORIGIN`: for a library, the folder that it was found in, even if it is a link to another.
    pub(crate) origin: String,
    pub(crate) needed_by: Option<usize>,
}

pub(crate) struct Fault {
    pub(crate) needed_by: ImagePath,
    pub(crate) name: String,
    pub(crate) cause: Cause,
}

pub(crate) enum Cause {
    Missing,
    /// The search ends at this file. The text completes a sentence that starts with its path.
    Unusable(ImagePath, String),
    Version {
        wanted: String,
        library: ImagePath,
        defined: Rc<Elf>,
    },
}

impl<'a> Process<'a> {
    /// With no `program`, it can only [`dlopen`](Self::dlopen).
    pub(crate) fn new(loader: &'a Loader<'a>, start: &'a Start<'a>, program: Option<(&ImagePath, Rc<Elf>)>) -> Self {
        let interpreter = loader.loader_for(program.as_ref().map(|(_, elf)| &**elf));
        let (libc, (objects, names, opened, needs_cache, faults)) = (loader.libc(&interpreter), Default::default());
        let mut process = Self { loader, start, libc, objects, names, opened, needs_cache, faults };
        if let Some((path, elf)) = program {
            process.add(path, elf, &path.to_string(), None);
        }
        if let Some((spelling, found)) = loader.interpreter(&interpreter)
            && let Some(elf) = loader.native(&found)
        {
            process.add(&found.path, elf, &spelling, None);
            process.opened.push(spelling);
        }
        process.load_from(0);
        process
    }

    /// Loads `name` for the first object that can find it, and says whether one could.
    pub(crate) fn dlopen(&mut self, name: &str) -> bool {
        let known = self.objects.len();
        let is_found = (0..known).map(Some).chain([None]).any(|caller| self.load(name, caller).is_ok());
        self.load_from(known);
        is_found
    }

    fn load_from(&mut self, first: usize) {
        let mut next = first;
        while let Some(elf) = self.objects.get(next).map(|object| object.elf.clone()) {
            for name in &elf.dynamic.needed {
                if let Err(cause) = self.load(name, Some(next)) {
                    self.faults.push(Fault { needed_by: self.objects[next].path.clone(), name: name.clone(), cause });
                }
            }
            // musl ignores symbol versions.
            if !self.libc.is_musl {
                self.compare_versions(next);
            }
            next += 1;
        }
    }

    fn load(&mut self, name: &str, needed_by: Option<usize>) -> Result<(), Cause> {
        if self.names.contains_key(name) || self.libc.is_loader(name) {
            return Ok(());
        }
        let hit = self.search(name, needed_by).ok_or(Cause::Missing)?;
        self.opened.extend(hit.settings.into_iter().chain([hit.spelling.clone()]));
        self.needs_cache |= hit.needs_cache;
        let elf = self.library(&hit.found).map_err(|cause| Cause::Unusable(hit.found.path.clone(), cause))?;
        let index = self.add(&hit.found.path, elf, &hit.spelling, needed_by);
        self.names.insert(name.to_owned(), index);
        Ok(())
    }

    fn library(&self, found: &Resolved<'_>) -> Result<Rc<Elf>, String> {
        let elf = self.loader.elf(&found.path, found.entry)?.filter(|elf| elf.is_linked);
        let elf = elf.ok_or("is not a shared library")?;
        if elf.platform == Ok(self.loader.platform) { Ok(elf) } else { Err(format!("is for {}", elf.architecture())) }
    }

    fn add(&mut self, path: &ImagePath, elf: Rc<Elf>, spelling: &str, needed_by: Option<usize>) -> usize {
        if let Some(index) = self.objects.iter().position(|object| object.path == *path) {
            return index;
        }
        // musl knows a library only by the name that it was found under.
        if let Some(soname) = elf.dynamic.soname.clone().filter(|_| !self.libc.is_musl) {
            self.names.entry(soname).or_insert(self.objects.len());
        }
        self.objects.push(Object { path: path.clone(), elf, origin: folder_of(spelling).to_owned(), needed_by });
        self.objects.len() - 1
    }

    fn compare_versions(&mut self, index: usize) {
        let object = &self.objects[index];
        for (name, versions) in &object.elf.dynamic.needed_versions {
            let Some(library) = self.names.get(name).map(|index| &self.objects[*index]) else { continue };
            let defined = &library.elf.dynamic.defined_versions;
            // Of a library with no versions at all, glibc only warns.
            let lacking = versions.iter().filter(|version| !defined.is_empty() && !defined.contains(version));
            if let Some(wanted) = lacking.max_by_key(|version| crate::elf::rank(version)).cloned() {
                let cause = Cause::Version { wanted, library: library.path.clone(), defined: library.elf.clone() };
                self.faults.push(Fault { needed_by: object.path.clone(), name: name.clone(), cause });
            }
        }
    }
}

/// Loads each program among `paths`, then each library that none of them loaded. With neither, it visits an empty one.
pub(crate) fn each_process(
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
