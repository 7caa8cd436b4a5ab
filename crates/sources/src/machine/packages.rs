//! Which of this machine's packages own some files, by dpkg's lists.

use super::mirror::{Mirror, children, on_host};
use crate::place::licences;
use scratchkit_common::Result;
use scratchkit_tree::{Content, ImagePath, Tree};
use std::collections::{BTreeSet, HashMap};
use std::fs;

const STATUS: &str = "/var/lib/dpkg/status";
const FOLDER: &str = "/var/lib/dpkg/info";

/// It is empty on a machine without dpkg.
pub(super) struct Lists {
    status: String,
    /// For each package, its files' stem in [`FOLDER`], as in `libc6:amd64`.
    stems: Vec<String>,
    /// For the last name of each listed path, places in `stems`.
    by_name: HashMap<Vec<u8>, Vec<usize>>,
    revealed: BTreeSet<String>,
}

impl Lists {
    pub(super) fn read() -> Result<Self> {
        let (mut stems, mut by_name) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        for path in children(&FOLDER.parse()?) {
            let stem = path.name().and_then(|name| str::from_utf8(name).ok()?.strip_suffix(".list"));
            let Some((stem, list)) = stem.and_then(|it| Some((it, fs::read(on_host(&path)).ok()?))) else { continue };
            for end in memchr::memchr_iter(b'\n', &list) {
                let name = &list[memchr::memrchr(b'/', &list[..end]).map_or(0, |slash| slash + 1)..end];
                by_name.entry(name.to_vec()).or_default().push(stems.len());
            }
            stems.push(stem.to_owned());
        }
        // Every package has one.
        by_name.remove(&b"copyright"[..]);
        let status = String::from_utf8_lossy(&fs::read(STATUS).unwrap_or_default()).into_owned();
        Ok(Self { status, stems, by_name, revealed: BTreeSet::new() })
    }

    /// Gives `tree` a database with only the packages that may own any of `paths`, or of those of earlier calls. It goes
    /// by the last name alone, since a list may spell a path through any symlink. The database's reader decides exactly.
    pub(super) fn reveal(&mut self, mirror: &Mirror, tree: &mut Tree, paths: &BTreeSet<ImagePath>) -> Result<()> {
        let files = paths.iter().filter(|path| tree.get(path).is_some_and(|entry| entry.content().is_some()));
        let owners = BTreeSet::from_iter(files.filter_map(|path| self.by_name.get(path.name()?)).flatten());
        for stem in owners.into_iter().map(|place| &self.stems[*place]) {
            let package = stem.split(':').next().unwrap_or(stem);
            let records = ["list", "md5sums"].map(|ending| format!("{FOLDER}/{stem}.{ending}"));
            for path in records.into_iter().chain([format!("/usr/share/doc/{package}/copyright")]) {
                mirror.path(tree, path.as_bytes())?;
            }
            self.revealed.insert(format!("Package: {package}"));
        }
        for text in children(&licences::COMMON.parse()?) {
            mirror.path(tree, text.to_string().as_bytes())?;
        }
        let is_revealed = |paragraph: &&str| paragraph.lines().next().is_some_and(|it| self.revealed.contains(it));
        let status = String::from_iter(self.status.split_inclusive("\n\n").filter(is_revealed));
        mirror.put(tree, &STATUS.parse()?, Content::memory(status.into_bytes()))
    }
}
