//! glibc knows the folders of ld.so.conf only through its cache, so a build writes one where a library depends on it.

use super::{Loader, Process, Start, cache};
use scratchkit_common::Result;
use scratchkit_oci::{Platform, RunConfig};
use scratchkit_tree::{Content, Entry, OnConflict, Origin, Tree};

pub(crate) fn write_cache_if_needed(
    tree: &mut Tree,
    platform: Platform,
    run: &RunConfig,
    dlopen: &[&String],
    layer: &str,
) -> Result<()> {
    let loader = Loader::of_unfinished(tree, platform);
    let additions = additions(&loader);
    if additions.is_empty() || !is_needed(&loader, run, dlopen) {
        return Ok(());
    }
    let entries = loader.cache().clone().into_iter().chain(additions).collect();
    let origin = Origin::new("the folders of /etc/ld.so.conf", layer);
    let file = Entry::file(Content::memory(cache::encode(&entries, platform)), 0o644, &origin);
    tree.insert(&cache::PATH.parse()?, file, OnConflict::Replace).map(drop)
}

/// Only libraries that the loader would not find otherwise, so that the cache changes no other choice.
fn additions(loader: &Loader<'_>) -> cache::Cache {
    let (mut additions, start) = (cache::Cache::new(), Start::by_root(None));
    if loader.conf().is_empty() {
        return additions;
    }
    let process = Process::new(loader, &start, None);
    for folder in loader.conf() {
        for name in super::names_in(loader.tree, &folder.path).filter(|name| name.is_ascii() && name.contains(".so")) {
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
        entry.content().is_some() && (entry.meta.mode & 0o111 != 0 || super::is_named_like_library(path))
    });
    let mut is_needed = false;
    let paths: Vec<_> = candidates.map(|(path, _)| path).collect();
    super::each_process(loader, &paths, run.var("LD_LIBRARY_PATH"), |process| {
        for name in dlopen {
            process.dlopen(name);
        }
        is_needed |= process.needs_cache;
    });
    is_needed
}
