//! Finding pinned files: in vendor folders, then in the cache, then on the network.

use crate::cache::{self, Served};
use crate::download::download;
use crate::fault::VENDOR_FIRST;
use crate::remote::{Remote, TRANSFERS};
use crate::wanted::{Location, Wanted};
use scratchkit_common::{Context, Error, Result, ensure, error, threads};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

impl Remote {
    /// The path of each file, verified: in a vendor folder, or in the cache. `progress` is told of bytes as they arrive.
    pub fn fetch(&self, wanted: &[Wanted], progress: &(dyn Fn(u64) + Sync)) -> Result<Vec<PathBuf>> {
        let (unique, places) = merge(wanted);
        let paths = threads::map_waiting(&unique, TRANSFERS, |file| self.fetch_one(file, progress))?;
        Ok(places.into_iter().map(|index| paths[index].clone()).collect())
    }

    /// Where [`fetch`](Self::fetch) would look for the file first, if its digest alone decides that it is the one.
    /// It is not verified. The flag says whether that is a vendor folder.
    pub fn local_copy(&self, wanted: &Wanted) -> Option<(PathBuf, bool)> {
        let cached = || Some(self.cache().ok()?.path(&wanted.digest)).filter(|_| urls_to_confirm(wanted).is_empty());
        self.vendored(wanted).map(|path| (path, true)).or_else(|| Some((cached()?, false)))
    }

    fn vendored(&self, wanted: &Wanted) -> Option<PathBuf> {
        let mut paths = self.vendor.iter().map(|folder| folder.join("blobs/sha256").join(wanted.digest.digest()));
        paths.find(|path| path.exists())
    }

    pub(crate) fn fetch_one(&self, wanted: &Wanted, progress: &dyn Fn(u64)) -> Result<PathBuf> {
        let Wanted { name, digest, .. } = wanted;
        ensure!(
            digest.as_ref().starts_with("sha256:"),
            "{name} has the digest {digest}, and only SHA-256 is supported"
        );
        if let Some(path) = self.vendored(wanted) {
            return verify_vendored(&path, wanted).map(|()| path);
        }
        let (cache, urls) = (self.cache(), urls_to_confirm(wanted));
        if let Ok(cache) = &cache
            && let Some(path) = cache.find(digest)
        {
            let served = urls.iter().map(|url| cache.served(digest, url)).max().unwrap_or(Served::ByThisUrl);
            if served == Served::ByThisUrl || self.is_offline() && served != Served::ByOtherPaths {
                return Ok(path);
            }
            ensure!(
                !self.is_offline(),
                "the cache has {digest} only from another URL, and --offline forbids checking that {name} is that file",
                hint = "with a new URL, give its checksum too; or {VENDOR_FIRST}"
            );
        }
        ensure!(
            !self.is_offline(),
            "{name} ({digest}) is in no vendor folder and not in the cache, and --offline forbids downloading it",
            hint = "{VENDOR_FIRST}"
        );
        let (cache, mut failures) = (cache?, Vec::new());
        for location in &wanted.from {
            match (download(self, &cache, wanted, location, progress), location) {
                (Ok(path), Location::Url(url)) if !urls.is_empty() => {
                    return cache.record_url(digest, url).map(|()| path);
                }
                (Ok(path), _) => return Ok(path),
                (Err(error), _) => failures.push(error),
            }
        }
        Err(summary(failures).context(format!("cannot download {name}")))
    }
}

/// A person who changes a URL may forget its checksum. A lock, which also states a size, has both from one index.
fn urls_to_confirm(wanted: &Wanted) -> Vec<&str> {
    let urls = wanted.from.iter().filter_map(|it| if let Location::Url(url) = it { Some(&url[..]) } else { None });
    urls.filter(|_| wanted.size.is_none()).collect()
}

/// One entry for each file, with all its locations, and where each of `wanted` went.
fn merge(wanted: &[Wanted]) -> (Vec<Wanted>, Vec<usize>) {
    let (mut unique, mut seen, mut places) = (Vec::<Wanted>::new(), HashMap::new(), Vec::new());
    for file in wanted {
        let index = *seen.entry((file.digest.as_ref(), urls_to_confirm(file))).or_insert_with(|| {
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
