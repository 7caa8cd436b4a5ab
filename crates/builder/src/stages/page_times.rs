//! Gives the files of a web site a time that changes with them.
//!
//! Web servers make `Last-Modified` and `ETag` of a file's time. With the fixed one, they would answer "304 Not Modified"
//! for a page that a release has changed.

use scratchkit_common::{Result, threads};
use scratchkit_sources::Add;
use scratchkit_tree::{Content, Entry, FIXED_TIME, ImagePath, Kind, Origin, Provider, Tree};

/// Folders that are served even if they hold no page.
const SITE_FOLDERS: [&str; 6] = ["www", "html", "htdocs", "public", "static", "wwwroot"];
/// Pages in these are a library's manual or test data.
const OTHER_FOLDERS: [&str; 4] = ["node_modules", "site-packages", "dist-packages", "doc"];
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
    let is_page = |name: &[u8]| {
        [&b".html"[..], b".htm"]
            .iter()
            .any(|end| name.len() > end.len() && name[name.len() - end.len()..].eq_ignore_ascii_case(end))
    };
    let is_among = |names: &[&str], name: &[u8]| names.iter().any(|known| known.as_bytes() == name);

    let (mut files, mut folders) = (Vec::new(), vec![(ImagePath::ROOT, false)]);
    while let Some((folder, is_in_site)) = folders.pop() {
        let has_page = || tree.children(&folder).any(|(name, entry)| is_page(name) && is_added(entry));
        let is_site = is_in_site || folder.name().is_some_and(|name| is_among(&SITE_FOLDERS, name) || has_page());
        for (name, entry) in tree.children(&folder) {
            match &entry.kind {
                Kind::Folder(_) if is_site && name == b"doc" || !is_among(&OTHER_FOLDERS, name) => {
                    folders.extend(folder.join(name).map(|path| (path, is_site)));
                }
                Kind::File(content) if (is_site || folder.is_root() && is_page(name)) && is_added(entry) => {
                    files.extend(folder.join(name).map(|path| (path, content.clone())));
                }
                _ => {}
            }
        }
    }
    files
}
