//! Gives the files of a web site a time that changes with them.
//!
//! Web servers make `Last-Modified` and `ETag` of a file's time. With the fixed one, they would answer "304 Not Modified"
//! for a page that a release has changed.

use super::dependencies::Dependencies;
use scratchkit_common::{Result, threads};
use scratchkit_sources::Add;
use scratchkit_tree::{Content, Entry, FIXED_TIME, ImagePath, Kind, Origin, Provider, Tree};
use std::fs;
use std::path::Path;

/// Folders that are served even if they hold no page.
const SITE_FOLDERS: [&str; 7] = ["assets", "www", "html", "htdocs", "public", "static", "wwwroot"];
/// Pages in these are a library's manual or test data. Only a folder with a site's name is served from there.
const OTHER_FOLDERS: [&str; 4] = ["node_modules", "site-packages", "dist-packages", "doc"];
const PAGES: [&str; 2] = ["html", "htm"];
/// What else browsers fetch. It tells a site's files from the system's where a site is the image's root.
const ASSETS: [&str; 16] = [
    "css", "js", "mjs", "json", "map", "wasm", "xml", "txt", "svg", "png", "jpg", "gif", "webp", "ico", "woff2", "pdf",
];
/// The times that stand for contents lie within this many seconds after the fixed one: about eight years.
const SPREAD: u64 = 1 << 28;
const FILES_WORTH_A_THREAD: usize = 16;

/// With a release's own time in `created`, the files get that, so each release is newer than the last. Without one, there
/// is no clock that a rebuild could repeat, and the time is made of the file's bytes.
pub(super) fn set(
    tree: &mut Tree,
    entries: &[Add],
    dependencies: &Dependencies,
    created: u64,
    cache: Option<&Path>,
) -> Result<()> {
    // A release's time would change the layer of dependencies with each release.
    let follows_bytes =
        |path: &ImagePath| created <= FIXED_TIME || tree.get(path).is_some_and(|entry| dependencies.hold(path, entry));
    let (by_bytes, by_release): (Vec<_>, Vec<_>) =
        served_files(tree, entries).into_iter().partition(|(path, _)| follows_bytes(path));
    by_release.iter().for_each(|(path, _)| tree.set_mtime(path, created));
    let (paths, contents): (Vec<_>, Vec<_>) = by_bytes.into_iter().unzip();
    let times = times_of(&contents, cache)?;
    paths.iter().zip(times).for_each(|(path, time)| tree.set_mtime(path, time));
    Ok(())
}

/// They are kept in the folder `cache`, so that a rebuild reads no page while none has changed.
fn times_of(contents: &[Content], cache: Option<&Path>) -> Result<Vec<u64>> {
    let keys: Option<Vec<[u8; 32]>> =
        threads::map(contents, FILES_WORTH_A_THREAD, Content::lookup_key).into_iter().collect();
    let file = match cache.zip(keys).filter(|_| !contents.is_empty()) {
        Some((folder, keys)) => Some(folder.join(Content::memory(keys.concat()).digest()?.digest())),
        None => None,
    };
    let kept = file.as_ref().and_then(|file| fs::read(file).ok()).unwrap_or_default();
    let kept = Vec::from_iter(kept.as_chunks().0.iter().map(|time| u64::from_le_bytes(*time)));
    if kept.len() == contents.len() && kept.iter().all(|time| (FIXED_TIME..FIXED_TIME + SPREAD).contains(time)) {
        return Ok(kept);
    }
    let file = file.filter(|_| contents.iter().all(Content::settle));
    let time_of = |content: &Content| -> Result<u64> {
        Ok(FIXED_TIME + u64::from_str_radix(&content.digest()?.digest()[..16], 16)? % SPREAD)
    };
    let times = threads::map(contents, FILES_WORTH_A_THREAD, time_of).into_iter().collect::<Result<Vec<_>>>()?;
    if let Some(file) = file {
        // A cache that cannot be written only makes the next build read the pages again.
        let _ = fs::write(file, Vec::from_iter(times.iter().flat_map(|time| time.to_le_bytes())));
    }
    Ok(times)
}

/// The files below a folder that has a page, or the name of a site's folder. An entry's own `mtime` is left alone.
fn served_files(tree: &Tree, entries: &[Add]) -> Vec<(ImagePath, Content)> {
    let is_added = |entry: &Entry| matches!(&*entry.origin, Origin { provider: Provider::Add(add), package: None, .. } if entries[add.number].placement.mtime.is_none());
    let is_among = |names: &[&str], name: &[u8]| names.iter().any(|known| known.as_bytes().eq_ignore_ascii_case(name));
    let ends_in = |endings: &[&str], name: &[u8]| {
        name.iter().rposition(|byte| *byte == b'.').is_some_and(|dot| is_among(endings, &name[dot + 1..]))
    };
    let has_page =
        |folder: &ImagePath| tree.children(folder).any(|(name, entry)| ends_in(&PAGES, name) && is_added(entry));
    let is_root_served = has_page(&ImagePath::ROOT);

    let (mut files, mut folders) = (Vec::new(), vec![(ImagePath::ROOT, Place::Elsewhere)]);
    while let Some((folder, above)) = folders.pop() {
        let place = match folder.name() {
            Some(name) if is_among(&SITE_FOLDERS, name) => Place::Site,
            Some(b"doc") if above == Place::Site => Place::Site,
            Some(name) if is_among(&OTHER_FOLDERS, name) => Place::Library,
            Some(_) if above == Place::Elsewhere && has_page(&folder) => Place::Site,
            _ => above,
        };
        let is_served = |name: &[u8]| match place {
            Place::Site => true,
            Place::Library => false,
            Place::Elsewhere => {
                ends_in(&PAGES, name) || ends_in(&["css"], name) || is_root_served && ends_in(&ASSETS, name)
            }
        };
        for (name, entry) in tree.children(&folder) {
            match &entry.kind {
                Kind::Folder(_) => folders.extend(folder.join(name).map(|path| (path, place))),
                Kind::File(content) if is_served(name) && is_added(entry) => {
                    files.extend(folder.join(name).map(|path| (path, content.clone())));
                }
                _ => {}
            }
        }
    }
    files
}

/// What a folder is part of.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Site,
    Library,
    Elsewhere,
}
