//! Gives the files of a web site a time that changes with them.
//!
//! Web servers make `Last-Modified` and `ETag` of a file's time. With the fixed one, they would answer "304 Not Modified"
//! for a page that a release has changed.

use super::dependencies::Dependencies;
use scratchkit_analysis::{PlainFiles, checksums};
use scratchkit_common::Result;
use scratchkit_sources::Add;
use scratchkit_tree::{Content, Entry, FIXED_TIME, ImagePath, Kind, Origin, Provider, Tree, digest};
use std::fs;
use std::path::Path;
use std::time::SystemTime;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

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
/// The files of a fuller folder share one time. A time for each of many small pages makes their layer a tenth larger.
const MAX_OWN_TIMES: usize = 200;

/// With a release's own time in `created`, the files get that, so each release is newer than the last. Without one, there
/// is no clock that a rebuild could repeat, and the time is made of the file's bytes.
pub(super) fn set(
    tree: &mut Tree,
    entries: &[Add],
    dependencies: &Dependencies,
    created: u64,
    cache: Option<&Path>,
    known: &mut PlainFiles,
) -> Result<()> {
    // A release's time would change the layer of dependencies with each release.
    let follows_bytes =
        |path: &ImagePath| created <= FIXED_TIME || tree.get(path).is_some_and(|entry| dependencies.hold(path, entry));
    let (by_bytes, by_release): (Vec<_>, Vec<_>) =
        served_files(tree, entries).into_iter().partition(|(path, _)| follows_bytes(path));
    by_release.iter().for_each(|(path, _)| tree.set_mtime(path, created));
    let (paths, contents): (Vec<_>, Vec<_>) = by_bytes.into_iter().unzip();
    let mut checksums = checksums_of(&contents, cache, known)?.into_iter();
    for folder in paths.chunk_by(|a, b| folder_of(a) == folder_of(b)) {
        for sharing in folder.chunks(if folder.len() > MAX_OWN_TIMES { folder.len() } else { 1 }) {
            let sum =
                checksums.by_ref().take(sharing.len()).reduce(|sum, next| xxh3_64_with_seed(&next.to_le_bytes(), sum));
            sharing.iter().for_each(|path| tree.set_mtime(path, FIXED_TIME + sum.unwrap_or_default() % SPREAD));
        }
    }
    Ok(())
}

fn folder_of(path: &ImagePath) -> &[u8] {
    path.relative().strip_suffix(path.name().unwrap_or_default()).unwrap_or_default()
}

/// They are kept in the folder `cache`, so that a rebuild reads no page while none has changed.
fn checksums_of(contents: &[Content], cache: Option<&Path>, known: &mut PlainFiles) -> Result<Vec<u64>> {
    let (mut key, now) = (Content::key_hasher(), SystemTime::now());
    let cache =
        cache.filter(|_| !contents.is_empty() && contents.iter().all(|content| content.identify(&mut key, now)));
    let file = cache.map(|folder| folder.join(digest::finish(key).digest()));
    // The list ends in a checksum of itself.
    let kept = file.as_ref().and_then(|file| fs::read(file).ok()).unwrap_or_default();
    if let Some((list, _)) = kept.split_last_chunk().filter(|(list, seal)| xxh3_64(list).to_le_bytes() == **seal) {
        return Ok(list.as_chunks().0.iter().map(|checksum| u64::from_le_bytes(*checksum)).collect());
    }
    let file = file.filter(|_| contents.iter().all(Content::settle));
    let checksums = checksums(contents, known)?;
    if let Some(file) = file {
        let list = Vec::from_iter(checksums.iter().flat_map(|checksum| checksum.to_le_bytes()));
        // A cache that cannot be written only makes the next build read the pages again.
        let _ = fs::write(file, [&list[..], &xxh3_64(&list).to_le_bytes()].concat());
    }
    Ok(checksums)
}

/// The files below a folder that has a page, or the name of a site's folder, with those of a folder together. An entry's
/// own `mtime` is left alone.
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
