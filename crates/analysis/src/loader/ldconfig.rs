//! Does for an image what ldconfig does for an installation, since glibc knows ld.so.conf only through its cache.

use super::cache::{self, Cache};
use super::process::each_process;
use super::state::{Loader, Variables};
use super::{files, index};
use scratchkit_oci::{Platform, RunConfig};
use scratchkit_tree::{ImagePath, Provider, Tree};

pub const CACHE_PATH: &str = cache::PATH;
/// Programs ask it for the cache's list, as Python's `ctypes.util.find_library` does.
const LDCONFIG: [&str; 4] = ["/sbin/ldconfig", "/usr/sbin/ldconfig", "/bin/ldconfig", "/usr/bin/ldconfig"];

/// The bytes for [`CACHE_PATH`], unless the tree has no use for a cache, or has the right one already.
pub fn loader_cache(tree: &Tree, platform: Platform, run: &RunConfig, dlopen: &[&String]) -> Option<Vec<u8>> {
    let loader = Loader::of_unfinished(tree, platform);
    let libc = loader.libc(&loader.loader_for(None));
    if libc.is_musl {
        return None;
    }
    let mut entries = loader.index().clone();
    keep_from_other_folders(&loader, &mut entries);
    add_disregarded(&loader, run, dlopen, &mut entries);

    let is_found_anyway = |(name, paths): (&String, &Vec<String>)| {
        let by_default = libc.folders.iter().find_map(|folder| library(&loader, &format!("{folder}/{name}")));
        by_default == library(&loader, &paths[0])
    };
    let is_wanted = match tree.resolve(CACHE_PATH) {
        Ok(_) => *loader.cache() != entries,
        Err(_) => {
            has_debians_libc(tree, &entries)
                || LDCONFIG.iter().any(|path| tree.resolve(path).is_ok())
                || !entries.iter().all(is_found_anyway)
        }
    };
    is_wanted.then(|| cache::encode(&entries, &index::variants(&loader), platform))
}

/// The real path, if it is a library of the image's platform.
fn library(loader: &Loader<'_>, path: &str) -> Option<ImagePath> {
    loader.tree.resolve(path).ok().filter(|found| loader.native(found).is_some()).map(|found| found.path)
}

/// Installing it would have made a cache.
fn has_debians_libc(tree: &Tree, entries: &Cache) -> bool {
    let mut files = entries.get("libc.so.6").into_iter().flatten().filter_map(|path| tree.resolve(path).ok());
    files.any(|found| matches!(&found.entry.origin.provider, Provider::Add(add) if add.source == "deb"))
}

/// A source's cache may know folders that nothing else names, as after `ldconfig /opt/lib`.
fn keep_from_other_folders(loader: &Loader<'_>, entries: &mut Cache) {
    let real_folder = |path: &str| loader.tree.resolve(path).ok().map(|found| found.path);
    let searched = Vec::from_iter(index::folders(loader).iter().map(|folder| real_folder(folder)));
    let configured = Vec::from_iter(loader.conf().iter().map(|folder| real_folder(&folder.path)));
    for (name, listed) in loader.cache() {
        let (path, folder) = (&listed[0], real_folder(files::folder_of(&listed[0])));
        let elf = loader.tree.resolve(path).ok().and_then(|found| loader.native(&found));
        let has_the_name = elf.is_some_and(|elf| match &elf.dynamic.soname {
            Some(soname) => soname.starts_with(name),
            None => path.ends_with(&format!("/{name}")),
        });
        if has_the_name && !searched.contains(&folder) {
            // It stays the first, except before a library that ld.so.conf has come to name since.
            let is_newer =
                |it: &&String| !listed.contains(it) && configured.contains(&real_folder(files::folder_of(it)));
            let paths = entries.entry(name.clone()).or_default();
            paths.insert(paths.iter().take_while(is_newer).count(), path.clone());
        }
    }
}

/// ldconfig passes over a name such as `engine.so`. One that is needed from a folder of ld.so.conf is entered anyway.
fn add_disregarded(loader: &Loader<'_>, run: &RunConfig, dlopen: &[&String], entries: &mut Cache) {
    let libc = loader.libc(&loader.loader_for(None));
    let folders = loader.conf().iter().filter(|folder| !libc.folders.contains(&folder.path));
    let mut names = folders.flat_map(|folder| files::names_in(loader.tree, &folder.path));
    if !names.any(|name| name.contains(".so") && !entries.contains_key(name)) {
        return;
    }
    let candidates = loader.tree.iter().filter(|(path, entry)| {
        entry.content().is_some() && (entry.meta.mode & 0o111 != 0 || files::is_named_like_library(path))
    });
    let paths: Vec<_> = candidates.map(|(path, _)| path).collect();
    each_process(loader, &paths, &Variables::of(run), |process| {
        for name in dlopen {
            process.dlopen(name);
        }
        for (name, path) in process.disregarded.drain(..).filter(|(name, _)| name.is_ascii()) {
            entries.entry(name).or_insert(vec![path]);
        }
    });
}
