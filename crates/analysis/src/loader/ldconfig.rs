//! glibc knows the folders of ld.so.conf only through its cache, so a build writes one where a library depends on it.

use super::cache;
use super::files;
use super::process::{Process, each_process};
use super::state::{Loader, Start};
use scratchkit_oci::{Platform, RunConfig};
use scratchkit_tree::Tree;

pub const CACHE_PATH: &str = cache::PATH;

/// The bytes for [`CACHE_PATH`], if some program of the tree, or a name in `dlopen`, would not load without them.
pub fn loader_cache(tree: &Tree, platform: Platform, run: &RunConfig, dlopen: &[&String]) -> Option<Vec<u8>> {
    let loader = Loader::of_unfinished(tree, platform);
    let additions = additions(&loader);
    let is_needed = !additions.is_empty() && is_needed(&loader, run, dlopen);
    is_needed.then(|| cache::encode(&loader.cache().clone().into_iter().chain(additions).collect(), platform))
}

/// Only libraries that the loader would not find otherwise, so that the cache changes no other choice.
fn additions(loader: &Loader<'_>) -> cache::Cache {
    let (mut additions, start) = (cache::Cache::new(), Start::by_root(None));
    if loader.conf().is_empty() {
        return additions;
    }
    let process = Process::new(loader, &start, None);
    for folder in loader.conf() {
        for name in files::names_in(loader.tree, &folder.path).filter(|name| name.is_ascii() && name.contains(".so")) {
            if let Some(hit) = process.search(name, None).filter(|hit| hit.needs_cache)
                && loader.native(&hit.found).is_some()
            {
                additions.insert(name.to_owned(), hit.spelling);
            }
        }
    }
    additions
}

fn is_needed(loader: &Loader<'_>, run: &RunConfig, dlopen: &[&String]) -> bool {
    let candidates = loader.tree.iter().filter(|(path, entry)| {
        entry.content().is_some() && (entry.meta.mode & 0o111 != 0 || files::is_named_like_library(path))
    });
    let mut is_needed = false;
    let paths: Vec<_> = candidates.map(|(path, _)| path).collect();
    each_process(loader, &paths, run.var("LD_LIBRARY_PATH"), |process| {
        for name in dlopen {
            process.dlopen(name);
        }
        is_needed |= process.needs_cache;
    });
    is_needed
}
