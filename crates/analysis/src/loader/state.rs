//! What all programs of one tree share, each part read once.

use super::binding::Symbols;
use super::libc::{self, Libc};
use super::{cache, conf, files, index};
use crate::elf::Elf;
use scratchkit_common::Result;
use scratchkit_oci::{Platform, RunConfig};
use scratchkit_tree::{Entry, ImagePath, Resolved, Tree};
use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;

/// `None` for what is not ELF. An error completes a sentence that starts with the file's name.
type ReadElf = Result<Option<Arc<Elf>>, String>;

pub(crate) struct Loader<'a> {
    pub(crate) tree: &'a Tree,
    pub(crate) platform: Platform,
    /// The tree is not an image yet: it will get a cache for what ld.so.conf names, and may get a merged /usr.
    pub(crate) is_unfinished: bool,
    /// Each loader and library that was not where it was looked for.
    pub(crate) looked_for: RefCell<BTreeSet<String>>,
    files: RefCell<HashMap<ImagePath, ReadElf>>,
    symbols: RefCell<HashMap<ImagePath, Rc<Symbols>>>,
    libcs: RefCell<HashMap<String, Rc<Libc>>>,
    cache: OnceCell<cache::Cache>,
    index: OnceCell<cache::Cache>,
    conf: OnceCell<Vec<conf::Folder>>,
    libraries: OnceCell<HashMap<Vec<u8>, ImagePath>>,
}

/// The variables that decide which interpreters and libraries a program gets.
#[derive(Default)]
pub struct Variables {
    pub path: Option<String>,
    pub library_path: Option<String>,
    pub preload: Option<String>,
}

impl Variables {
    pub fn of(run: &RunConfig) -> Self {
        let [path, library_path, preload] =
            ["PATH", "LD_LIBRARY_PATH", "LD_PRELOAD"].map(|name| run.var(name).map(str::to_owned));
        Self { path, library_path, preload }
    }
}

/// How a program is started.
pub(crate) struct Start<'a> {
    pub(crate) library_path: Option<&'a str>,
    pub(crate) preload: Option<&'a str>,
    pub(crate) working_folder: &'a str,
    /// Whether the user may enter a folder, or read a file.
    pub(crate) may_use: &'a dyn Fn(&Entry) -> bool,
    /// It gains privileges, so the loader ignores LD_LIBRARY_PATH, LD_PRELOAD and the program's `$ORIGIN`.
    pub(crate) is_privileged: bool,
}

impl<'a> Start<'a> {
    pub(crate) fn by_root(variables: &'a Variables) -> Self {
        let (library_path, preload) = (variables.library_path.as_deref(), variables.preload.as_deref());
        Self { library_path, preload, working_folder: "/", may_use: &|_| true, is_privileged: false }
    }
}

impl<'a> Loader<'a> {
    pub(crate) fn of_image(tree: &'a Tree, platform: Platform) -> Self {
        let (looked_for, files, symbols, libcs, cache, index, conf, libraries) = Default::default();
        Self { tree, platform, is_unfinished: false, looked_for, files, symbols, libcs, cache, index, conf, libraries }
    }

    pub(crate) fn of_unfinished(tree: &'a Tree, platform: Platform) -> Self {
        Self { is_unfinished: true, ..Self::of_image(tree, platform) }
    }

    pub(crate) fn elf(&self, path: &ImagePath, entry: &Entry) -> ReadElf {
        let Some(content) = entry.content() else { return Ok(None) };
        let read = || Elf::read(content).map_err(|error| error.message());
        self.files.borrow_mut().entry(path.clone()).or_insert_with(read).clone()
    }

    /// `elf` is the file at the real path `path`.
    pub(crate) fn symbols(&self, path: &ImagePath, elf: &Arc<Elf>) -> Option<Rc<Symbols>> {
        let mut all = self.symbols.borrow_mut();
        if !all.contains_key(path) {
            all.insert(path.clone(), Rc::new(Symbols::new(elf.clone(), self.tree.get(path)?.content()?.clone())));
        }
        all.get(path).cloned()
    }

    pub(crate) fn native(&self, found: &Resolved<'_>) -> Option<Arc<Elf>> {
        self.elf(&found.path, found.entry).ok()?.filter(|elf| elf.is_linked && elf.is_for(self.platform))
    }

    pub(crate) fn dynamic(&self, path: &ImagePath) -> Option<Arc<Elf>> {
        self.native(&self.tree.resolve(path.relative()).ok()?).filter(|elf| !elf.is_static())
    }

    /// A loader or an interpreter, and the spelling of its path that leads there.
    pub(crate) fn interpreter(&self, path: &str) -> Option<(String, Resolved<'a>)> {
        let twin = path.strip_prefix("/usr").map_or_else(|| format!("/usr{path}"), str::to_owned);
        let is_merged = |path: &str| ["/bin/", "/sbin/", "/lib/", "/lib64/"].iter().any(|top| path.starts_with(top));
        let has_twin = self.is_unfinished && (is_merged(path) || is_merged(&twin));
        let mut spellings = [path.to_owned()].into_iter().chain(has_twin.then_some(twin));
        let found = spellings.find_map(|path| self.tree.resolve(&path).ok().map(|found| (path, found)));
        found.or_else(|| self.miss(path))
    }

    pub(crate) fn miss<T>(&self, path: &str) -> Option<T> {
        self.looked_for.borrow_mut().extend(self.is_unfinished.then(|| path.to_owned()));
        None
    }

    /// A library names no loader, so it gets that of the C library that it was linked with.
    pub(crate) fn loader_for(&self, elf: Option<&Elf>) -> String {
        if let Some(path) = elf.and_then(|elf| elf.loader.as_ref()) {
            return String::from_utf8_lossy(path).into_owned();
        }
        let names = libc::names(self.platform);
        let musl = format!("/lib/ld-musl-{}.so.1", names.musl);
        let needed = elf.map_or(&[][..], |elf| &elf.dynamic.needed);
        let is_musl = match needed.iter().find(|name| name.starts_with("libc.")) {
            Some(libc) => libc != "libc.so.6",
            None => self.interpreter(names.glibc_loader).is_none() && self.interpreter(&musl).is_some(),
        };
        if is_musl { musl } else { names.glibc_loader.to_owned() }
    }

    pub(crate) fn libc(&self, loader: &str) -> Rc<Libc> {
        let file = || self.interpreter(loader).and_then(|(_, found)| found.entry.content());
        let read = || Rc::new(Libc::of(self.tree, self.platform, loader, file()));
        self.libcs.borrow_mut().entry(loader.to_owned()).or_insert_with(read).clone()
    }

    pub(crate) fn cache(&self) -> &cache::Cache {
        self.cache.get_or_init(|| cache::read(self.tree, self.platform))
    }

    /// What ldconfig would put into the cache.
    pub(crate) fn index(&self) -> &cache::Cache {
        self.index.get_or_init(|| index::of(self, index::folders(self)))
    }

    pub(crate) fn conf(&self) -> &[conf::Folder] {
        self.conf.get_or_init(|| conf::folders(self.tree))
    }

    /// A library of this name, whether or not a loader would look there.
    pub(crate) fn anywhere(&self, name: &str) -> Option<Resolved<'a>> {
        let index = self.libraries.get_or_init(|| {
            let paths = self.tree.iter().map(|(path, _)| path).filter(files::is_named_like_library);
            paths.filter_map(|path| Some((path.name()?.to_vec(), path))).collect()
        });
        self.tree.resolve(index.get(name.rsplit('/').next()?.as_bytes())?.relative()).ok()
    }
}
