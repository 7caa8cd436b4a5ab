//! One program's libraries, loaded breadth-first as its loader would.

use super::binding::Symbols;
use super::files::{self, folder_of};
use super::libc::Libc;
use super::state::{Loader, Start, Variables};
use crate::elf::Elf;
use scratchkit_common::Result;
use scratchkit_tree::{ImagePath, Resolved};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;

pub(crate) const PRELOAD_FILE: &str = "/etc/ld.so.preload";
const MAX_PRELOAD_FILE: u64 = 64 << 10;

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
    /// The names and paths of libraries that are in a folder of ld.so.conf, but that ldconfig would pass over.
    pub(crate) disregarded: Vec<(String, String)>,
    pub(crate) preloads: Vec<Preload>,
    pub(crate) faults: Vec<Fault>,
}

pub(crate) struct Object {
    pub(crate) path: ImagePath,
    pub(crate) elf: Arc<Elf>,
    /// `$ORIGIN`: for a library, the folder that it was found in, even if it is a link to another.
    pub(crate) origin: String,
    pub(crate) needed_by: Option<usize>,
    /// The objects that it names itself.
    pub(crate) needs: Vec<usize>,
    pub(crate) symbols: Rc<Symbols>,
}

/// A library that is to be loaded before all others. A loader goes on without one that it cannot load.
pub(crate) struct Preload {
    pub(crate) name: String,
    /// [`PRELOAD_FILE`] names it, and not LD_PRELOAD.
    pub(crate) is_in_file: bool,
    pub(crate) is_loaded: bool,
}

#[derive(Clone)]
pub(crate) struct Fault {
    pub(crate) needed_by: ImagePath,
    pub(crate) name: String,
    pub(crate) cause: Cause,
}

#[derive(Clone)]
pub(crate) enum Cause {
    Missing,
    /// The search ends at this file. The text completes a sentence that starts with its path.
    Unusable(ImagePath, String),
    Version {
        wanted: String,
        library: ImagePath,
        defined: Arc<Elf>,
    },
}

impl<'a> Process<'a> {
    /// With no `program`, it can only [`dlopen`](Self::dlopen).
    pub(crate) fn new(loader: &'a Loader<'a>, start: &'a Start<'a>, program: Option<(&ImagePath, Arc<Elf>)>) -> Self {
        let interpreter = loader.loader_for(program.as_ref().map(|(_, elf)| &**elf));
        let (libc, (objects, names, opened, disregarded, preloads, faults)) =
            (loader.libc(&interpreter), Default::default());
        let mut process = Self { loader, start, libc, objects, names, opened, disregarded, preloads, faults };
        let has_program = program.is_some();
        if let Some((path, elf)) = program {
            process.add(path, elf, &path.to_string(), None);
        }
        if let Some((spelling, found)) = loader.interpreter(&interpreter)
            && let Some(elf) = loader.native(&found)
        {
            process.add(&found.path, elf, &spelling, None);
            process.opened.push(spelling);
        }
        if has_program {
            process.preload();
        }
        process.load_from(0);
        process
    }

    fn preload(&mut self) {
        let variable = self.start.preload.filter(|_| !self.start.is_privileged).unwrap_or_default();
        // musl has no such file.
        let file = files::text_of(self.loader.tree, PRELOAD_FILE, MAX_PRELOAD_FILE).filter(|_| !self.libc.is_musl);
        let lines = file.iter().flat_map(|text| text.lines()).filter_map(|line| line.split('#').next());
        for (list, is_in_file) in [(variable, false)].into_iter().chain(lines.map(|line| (line, true))) {
            for name in list.split([' ', '\t', ':']).filter(|name| !name.is_empty()) {
                let is_loaded = self.load(name, Some(0)).is_ok();
                self.opened.extend((is_loaded && is_in_file).then(|| PRELOAD_FILE.to_owned()));
                self.preloads.push(Preload { name: name.to_owned(), is_in_file, is_loaded });
            }
        }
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
            // musl ignores filters.
            let filtered = if self.libc.is_musl { &[][..] } else { &elf.dynamic.filtered };
            let needed = elf.dynamic.needed.iter().map(|name| (name, true));
            for (name, is_required) in needed.chain(filtered.iter().map(|(name, is_required)| (name, *is_required))) {
                match self.load(name, Some(next)) {
                    Ok(()) => self.objects[next].needs.extend(self.names.get(name)),
                    Err(cause) if is_required => {
                        self.faults.push(Fault {
                            needed_by: self.objects[next].path.clone(),
                            name: name.clone(),
                            cause,
                        });
                    }
                    Err(_) => {}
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
        self.disregarded.extend(hit.is_disregarded.then(|| (name.to_owned(), hit.spelling.clone())));
        let elf = self.library(&hit.found).map_err(|cause| Cause::Unusable(hit.found.path.clone(), cause))?;
        let index = self.add(&hit.found.path, elf, &hit.spelling, needed_by).ok_or(Cause::Missing)?;
        self.names.insert(name.to_owned(), index);
        Ok(())
    }

    fn library(&self, found: &Resolved<'_>) -> Result<Arc<Elf>, String> {
        let elf = self.loader.elf(&found.path, found.entry)?.filter(|elf| elf.is_linked);
        let elf = elf.ok_or("is not a shared library")?;
        if elf.is_for(self.loader.platform) { Ok(elf) } else { Err(format!("is for {}", elf.architecture())) }
    }

    fn add(&mut self, path: &ImagePath, elf: Arc<Elf>, spelling: &str, needed_by: Option<usize>) -> Option<usize> {
        if let Some(index) = self.objects.iter().position(|object| object.path == *path) {
            return Some(index);
        }
        let (symbols, origin) = (self.loader.symbols(path, &elf)?, folder_of(spelling).to_owned());
        // musl knows a library only by the name that it was found under.
        if let Some(soname) = elf.dynamic.soname.clone().filter(|_| !self.libc.is_musl) {
            self.names.entry(soname).or_insert(self.objects.len());
        }
        self.objects.push(Object { path: path.clone(), elf, origin, needed_by, needs: Vec::new(), symbols });
        Some(self.objects.len() - 1)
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
    variables: &Variables,
    mut visit: impl FnMut(&mut Process<'_>),
) {
    let mut files: Vec<_> = paths.iter().filter_map(|path| Some((path, loader.dynamic(path)?))).collect();
    files.sort_by_key(|(_, elf)| elf.loader.is_none());
    let (start, mut loaded) = (Start::by_root(variables), BTreeSet::new());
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
