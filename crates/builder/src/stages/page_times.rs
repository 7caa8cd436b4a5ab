//! Gives the files of a web site a time that changes with them.
//!
//! Web servers make `Last-Modified` and `ETag` of a file's time. With the fixed one, they would answer "304 Not Modified"
//! for a page that a release has changed.

use scratchkit_common::{Result, threads};
use scratchkit_sources::Add;
use scratchkit_tree::{Content, Entry, FIXED_TIME, ImagePath, Kind, Origin, Provider, Tree};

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
pub(super) fn set(tree: &mut Tree, entries: &[Add], created: u64) -> Result<()> {
    let files = served_files(tree, entries);
    let time_of = |(_, content): &(ImagePath, Content)| -> Result<u64> {
        if created > FIXED_TIME {
            return Ok(created);
        }
        Ok(FIXED_TIME + u64::from_str_radix(&content.digest()?.digest()[..16], 16)? % SPREAD)
    };
    for ((path, _), time) in files.iter().zip(threads::map(&files, FILES_WORTH_A_THREAD, time_of)) {
        tree.set_mtime(path, time?);
    }
    Ok(())
}

/// The files below a folder that has a page, or the name of a site's folder. An entry's own `mtime` is left alone.
fn served_files(tree: &Tree, entries: &[Add]) -> Vec<(ImagePath, Content)> {
    let is_added = |entry: &Entry| matches!(&*entry.origin, Origin { provider: Provider::Add(add), package: None } if entries[add.number].placement.mtime.is_none());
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
