//! The licence texts of Debian packages, which stay with whatever part of a package an image takes.

use crate::source::Add;
use memchr::memmem;
use scratchkit_common::Result;
use scratchkit_packages::Root;
use scratchkit_tree::{Content, Entry, ImagePath, OnConflict, Origin, Patterns, Tree};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Debian's copyright files only point to the long licences, which are here.
pub(crate) const COMMON: &str = "/usr/share/common-licenses";
const DOCS: &str = "/usr/share/doc";
const MAX_COPYRIGHT: u64 = 16 << 20;

/// A package's copyright file with the links that lead to it, unless an entry excludes it by name.
pub(crate) fn copyright(source: &Tree, package: &str, entries: &[Add]) -> Result<Vec<ImagePath>> {
    let (paths, refused) = (Root::copyright(source, package), patterns_naming("copyright", entries)?);
    Ok(if paths.iter().any(|path| refused.cover(path.relative(), false)) { Vec::new() } else { paths })
}

/// A pattern such as `/usr/share/doc` is meant to save space. Only one with `word` in it is meant for a licence.
fn patterns_naming(word: &str, entries: &[Add]) -> Result<Patterns> {
    let excluded = entries.iter().flat_map(|add| &add.selection.exclude).flat_map(|list| list.iter());
    let included = entries.iter().flat_map(|add| &add.selection.include).flat_map(|list| list.iter());
    let patterns = excluded.map(|it| it.as_str()).chain(included.filter_map(|it| it.strip_prefix('!')));
    Patterns::new(patterns.filter(|pattern| pattern.contains(word)))
}

/// The texts in [`COMMON`] that the sources have, by their names.
#[derive(Default)]
pub(super) struct CommonLicences(BTreeMap<Vec<u8>, Text>);

struct Text {
    content: Content,
    /// The name that a link such as `GPL` leads to.
    real_name: Vec<u8>,
    origin: Arc<Origin>,
}

impl CommonLicences {
    pub(super) fn offer(&mut self, source: &Tree, origin: &Arc<Origin>) {
        let Ok(folder) = source.resolve(COMMON) else { return };
        for (name, _) in source.children(&folder.path) {
            let Ok(found) = source.resolve([folder.path.relative(), b"/", name].concat()) else { continue };
            let Some((content, real_name)) = found.entry.content().zip(found.path.name()) else { continue };
            let text = || Text { content: content.detached(), real_name: real_name.to_vec(), origin: origin.clone() };
            self.0.entry(name.to_vec()).or_insert_with(text);
        }
    }

    /// Adds those that the image's copyright files refer to. `elsewhere` are such files that `to` has moved.
    pub(super) fn add_to(&self, image: &mut Tree, elsewhere: Vec<ImagePath>, entries: &[Add]) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let mut files = BTreeSet::from_iter(elsewhere);
        if let Ok(docs) = image.resolve(DOCS) {
            let packages = image.children(&docs.path).map(|(name, _)| String::from_utf8_lossy(name));
            files.extend(packages.filter_map(|package| Root::copyright(image, &package).pop()));
        }
        let mut names = BTreeSet::new();
        for content in files.iter().filter_map(|path| image.get(path)?.content()) {
            names.extend(names_in(&content.head(MAX_COPYRIGHT)?).map(<[u8]>::to_vec));
        }
        let refused = patterns_naming("common-licenses", entries)?;
        for (name, Text { content, real_name, origin }) in self.0.iter().filter(|(name, _)| names.contains(*name)) {
            let file = (path_of(real_name)?, Entry::file(content.detached(), 0o644, origin));
            for (path, entry) in [file, (path_of(name)?, Entry::symlink(real_name.clone(), origin))] {
                if refused.cover(path.relative(), false) {
                    break;
                }
                if image.real_path(&path).is_none_or(|place| image.get(&place).is_none()) {
                    image.insert(&path, entry, OnConflict::Fail)?;
                }
            }
        }
        Ok(())
    }
}

/// Where the texts would be that a copyright file refers to.
pub fn referred_to(copyright: &Content) -> Result<Vec<ImagePath>> {
    let text = copyright.head(MAX_COPYRIGHT)?;
    Ok(names_in(&text).filter_map(|name| path_of(name).ok()).collect())
}

fn path_of(name: &[u8]) -> Result<ImagePath> {
    ImagePath::parse([COMMON.as_bytes(), b"/", name].concat())
}

/// The words that may name a text. They also come as `{GPL-2,MPL-1.1}`, on the next line, or as `GPL-2.0`.
fn names_in(copyright: &[u8]) -> impl Iterator<Item = &[u8]> {
    const FOLDER: &str = "common-licenses";
    let words = memmem::find_iter(copyright, FOLDER).flat_map(|at| {
        let rest = &copyright[at + FOLDER.len()..];
        let rest = rest.strip_prefix(b"/").unwrap_or(rest).trim_ascii_start();
        let word = rest.split(u8::is_ascii_whitespace).next().unwrap_or_default();
        word.split(|byte| !byte.is_ascii_alphanumeric() && !b".-".contains(byte))
    });
    words.map(|word| word.strip_suffix(b".").unwrap_or(word)).flat_map(|it| [it, it.strip_suffix(b".0").unwrap_or(it)])
}

#[test]
fn references_are_found_as_people_write_them() {
    let text = "`/usr/share/common-licenses/GPL-2'. /usr/share/common-licenses/Apache-2.0.\r\n\
                common-licenses/{MPL-1.1,LGPL}, common-licenses/\n GPL-3.0 but not GFDL";
    let names = BTreeSet::from_iter(names_in(text.as_bytes()));
    for name in ["GPL-2", "Apache-2.0", "MPL-1.1", "LGPL", "GPL-3"] {
        assert!(names.contains(name.as_bytes()), "{name}");
    }
    assert!(!names.contains(&b"GFDL"[..]) && !names.contains(&b"GPL"[..]));
}
