//! The libraries that ldconfig would enter into the cache, by the rules of `search_dir` in glibc's `elf/ldconfig.c`.

use super::cache::Cache;
use super::files;
use super::state::Loader;
use crate::elf::rank;
use scratchkit_tree::Kind;
use std::collections::{BTreeMap, BTreeSet};

/// The folders of ld.so.conf, and then the default ones. Each comes once, in its first spelling.
pub(super) fn folders(loader: &Loader<'_>) -> Vec<String> {
    let (libc, mut seen) = (loader.libc(&loader.loader_for(None)), BTreeSet::new());
    let all = loader.conf().iter().map(|folder| &folder.path).chain(&libc.folders);
    all.filter(|folder| loader.tree.resolve(folder).is_ok_and(|found| seen.insert(found.path))).cloned().collect()
}

pub(super) fn of(loader: &Loader<'_>, folders: impl IntoIterator<Item = String>) -> Cache {
    let mut index = Cache::new();
    for (name, path) in folders.into_iter().flat_map(|folder| in_folder(loader, &folder)) {
        index.entry(name).or_default().push(path);
    }
    index
}

/// The builds for newer processors, of which the loader chooses one when a program starts.
pub(super) fn variants(loader: &Loader<'_>) -> Cache {
    let tops = folders(loader).into_iter().map(|folder| format!("{folder}/glibc-hwcaps"));
    of(loader, tops.flat_map(|top| files::names_in(loader.tree, &top).map(move |name| format!("{top}/{name}"))))
}

fn is_regarded(name: &str) -> bool {
    let is_library = (name.starts_with("lib") || name.starts_with("ld-")) && name.contains(".so");
    name.is_ascii() && (is_library || name.starts_with("ld.so.") || name.starts_with("ld64.so."))
}

/// The path for each SONAME.
fn in_folder(loader: &Loader<'_>, folder: &str) -> BTreeMap<String, String> {
    let library = |name: &str| loader.native(&loader.tree.resolve(format!("{folder}/{name}")).ok()?);
    let Ok(real) = loader.tree.resolve(folder) else { return BTreeMap::new() };
    let mut newest = BTreeMap::<String, &str>::new();
    for (name, entry) in loader.tree.children(&real.path) {
        let Some(name) = str::from_utf8(name).ok().filter(|name| is_regarded(name)) else { continue };
        let Some(elf) = library(name) else { continue };
        let soname = elf.dynamic.soname.as_deref().filter(|it| it.is_ascii() && !it.contains('/')).unwrap_or(name);
        // The link that a linker goes by, as libz.so is for libz.so.1, is listed under its own name.
        let is_for_linker = matches!(entry.kind, Kind::Symlink(_)) && name.ends_with(".so") && soname.starts_with(name);
        let known = newest.entry(if is_for_linker { name } else { soname }.to_owned()).or_insert(name);
        if *known != name && rank(name) > rank(known) {
            *known = name;
        }
    }
    // Where the SONAME has no link, ldconfig would make one. Naming the file itself loads the same.
    let with_path = |(soname, file): (String, &str)| {
        let path = format!("{folder}/{}", if library(&soname).is_some() { &soname } else { file });
        (soname, path)
    };
    newest.into_iter().map(with_path).collect()
}
