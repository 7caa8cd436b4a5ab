//! The programs and libraries that an image has so far, and what they import.

use super::table::ROWS;
use super::wildcards::Names;
use scratchkit_analysis::imported_symbols;
use scratchkit_common::{Result, threads};
use scratchkit_tree::{Content, Entry, ImagePath, Kind, Provider, Tree};
use std::collections::{BTreeMap, BTreeSet};

const FILES_WORTH_A_THREAD: usize = 8;

#[derive(Default)]
pub(super) struct Binaries {
    /// The files and symlinks that may be such.
    paths: Vec<ImagePath>,
    /// They are read only when a row asks, since that opens each file.
    imports: BTreeMap<ImagePath, TellingImports>,
}

/// Those of a file's imports that any row names.
#[derive(Clone, Default)]
struct TellingImports(BTreeSet<String>);

/// An ELF file of the image.
pub(super) struct Binary {
    /// Its real path.
    pub(super) path: ImagePath,
    pub(super) content: Content,
    /// The number of the entry that it came from.
    pub(super) entry: usize,
}

impl Binary {
    /// By its mode and name, so that most files need not be opened.
    pub(super) fn may_be(path: &ImagePath, entry: &Entry) -> bool {
        let is_library = |name: &[u8]| name.ends_with(b".node") || memchr::memmem::find(name, b".so").is_some();
        matches!(entry.kind, Kind::File(_) | Kind::Symlink(_))
            && (entry.meta.mode & 0o111 != 0 || path.name().is_some_and(is_library))
    }

    pub(super) fn is(content: &Content) -> Result<bool> {
        Ok(content.head(4)? == b"\x7fELF")
    }
}

impl Binaries {
    pub(super) fn look_at(&mut self, tree: &Tree) {
        let added = tree.iter().filter(|(_, entry)| matches!(entry.origin.provider, Provider::Add(_)));
        self.paths = added.filter(|(path, entry)| Binary::may_be(path, entry)).map(|(path, _)| path).collect();
    }

    /// The files of the base that have one of `names`, with no entry's number.
    pub(super) fn in_base(tree: &Tree, names: &Names) -> Vec<Binary> {
        let named =
            tree.iter().filter(|(path, it)| it.origin.is_base() && path.name().is_some_and(|name| names.has(name)));
        let found = named.filter_map(|(path, _)| tree.resolve(path.relative()).ok());
        found
            .filter_map(|it| Some(Binary { content: it.entry.content()?.clone(), path: it.path, entry: usize::MAX }))
            .collect()
    }

    /// Those that have one of `names`, or to which a link of that name leads.
    pub(super) fn named(&self, tree: &Tree, names: &Names) -> Result<Vec<Binary>> {
        let paths = self.paths.iter().filter(|path| path.name().is_some_and(|name| names.has(name)));
        let found = paths.filter_map(|path| tree.resolve(path.relative()).ok()).map(|it| (it.path, it.entry));
        let mut binaries = Vec::new();
        for (path, entry) in BTreeMap::from_iter(found) {
            if let (Some(content), Provider::Add(add)) = (entry.content(), &entry.origin.provider)
                && Binary::is(content)?
            {
                binaries.push(Binary { path, content: content.clone(), entry: add.number });
            }
        }
        Ok(binaries)
    }

    /// The first file that imports one of `symbols`, and whose name is not among `ignored`.
    pub(super) fn importer(&mut self, tree: &Tree, symbols: &Names, ignored: &Names) -> Option<ImagePath> {
        let unread = self.paths.iter().filter(|path| !self.imports.contains_key(*path));
        let unread = Vec::from_iter(unread.filter_map(|path| Some((path, tree.get(path)?.content()?))));
        // The audit reports a damaged file.
        let is_telling = |name: &str| ROWS.iter().any(|row| row.imports.has(name));
        let read = threads::map(&unread, FILES_WORTH_A_THREAD, |(_, file)| {
            file.derived(|| imported_symbols(file, is_telling).map(TellingImports)).unwrap_or_default()
        });
        self.imports.extend(unread.iter().map(|(path, _)| (*path).clone()).zip(read));

        let mut counted = self.imports.iter().filter(|(path, _)| !path.name().is_some_and(|name| ignored.has(name)));
        counted.find(|(_, imports)| imports.0.iter().any(|name| symbols.has(name))).map(|(path, _)| path.clone())
    }
}
