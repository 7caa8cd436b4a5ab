//! Finding pinned files: in vendor folders, then in the cache, then on the network.

use crate::fault::VENDOR_FIRST;
use crate::{Remote, TRANSFERS, Wanted, cache, download};
use scratchkit_common::threads;
use scratchkit_common::{Context, Error, Result, ensure, error};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

pub(crate) fn all(remote: &Remote, wanted: &[Wanted], progress: &(dyn Fn(u64) + Sync)) -> Result<Vec<PathBuf>> {
    let (unique, places) = merge(wanted);
    let paths = threads::map_waiting(&unique, TRANSFERS, |file| one(remote, file, progress))?;
    Ok(places.into_iter().map(|index| paths[index].clone()).collect())
}

/// One entry for each digest, with all its locations, and where each of `wanted` went.
fn merge(wanted: &[Wanted]) -> (Vec<Wanted>, Vec<usize>) {
    let (mut unique, mut seen, mut places) = (Vec::<Wanted>::new(), HashMap::new(), Vec::new());
    for file in wanted {
        let index = *seen.entry(file.digest.as_ref()).or_insert_with(|| {
            unique.push(Wanted { from: Vec::new(), ..file.clone() });
            unique.len() - 1
        });
        let merged = &mut unique[index];
        merged.size = merged.size.or(file.size);
        for location in &file.from {
            if !merged.from.contains(location) {
                merged.from.push(location.clone());
            }
        }
        places.push(index);
    }
    (unique, places)
}

pub(crate) fn one(remote: &Remote, wanted: &Wanted, progress: &dyn Fn(u64)) -> Result<PathBuf> {
    let Wanted { name, digest, .. } = wanted;
    ensure!(digest.as_ref().starts_with("sha256:"), "{name} has the digest {digest}, and only SHA-256 is supported");
    let mut vendored = remote.vendor.iter().map(|folder| folder.join("blobs/sha256").join(digest.digest()));
    if let Some(path) = vendored.find(|path| path.exists()) {
        return verify_vendored(&path, wanted).map(|()| path);
    }
    let cache = remote.cache();
    if let Some(path) = cache.as_ref().ok().and_then(|cache| cache.find(digest)) {
        return Ok(path);
    }
    ensure!(
        !remote.is_offline(),
        "{name} ({digest}) is in no vendor folder and not in the cache, and --offline forbids downloading it",
        hint = "{VENDOR_FIRST}"
    );
    let (cache, mut failures) = (cache?, Vec::new());
    for location in &wanted.from {
        match download::download(remote, &cache, wanted, location, progress) {
            Ok(path) => return Ok(path),
            Err(error) => failures.push(error),
        }
    }
    Err(summary(failures).context(format!("cannot download {name}")))
}

fn verify_vendored(path: &Path, wanted: &Wanted) -> Result<()> {
    let (shown, name) = (path.display(), &wanted.name);
    ensure!(path.is_file(), "{shown} should hold {name}, but is not a file");
    let actual = cache::digest_of_file(path).with_context(|| format!("cannot read {shown}"))?;
    ensure!(
        actual == wanted.digest,
        "{shown}, the vendored copy of {name}, is damaged: its digest is {actual}",
        hint = "restore it, or delete it and run `scratchkit vendor`"
    );
    Ok(())
}

/// The cause at each location, and the hint of the first that has one.
fn summary(mut failures: Vec<Error>) -> Error {
    if failures.len() <= 1 {
        return failures.pop().unwrap_or_else(|| error!("no place to get it from is known"));
    }
    let lines = failures
        .iter()
        .flat_map(|failure| [format!("  {}", failure.message())].into_iter().chain(failure.details().to_vec()));
    let error = error!("every location failed").with_details(lines);
    match failures.iter().find_map(Error::hint) {
        Some(hint) => error.with_hint(hint),
        None => error,
    }
}
