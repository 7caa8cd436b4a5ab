//! Questions about all of an image's ELF files together, each answered when it is first asked.

use super::contents::File;
use crate::elf::imports::Import;
use crate::loader::{Loader, Symbols};
use scratchkit_packages::{Database, Installed};
use scratchkit_tree::{ImagePath, Provider};
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

pub(super) struct Binaries<'a> {
    loader: &'a Loader<'a>,
    files: &'a [File<'a>],
    /// With the file that last defined something first.
    symbols: OnceCell<RefCell<Vec<Rc<Symbols>>>>,
    records: OnceCell<Records>,
}

struct Records {
    packages: Vec<Installed>,
    /// For each file, its place in `packages`.
    owners: HashMap<ImagePath, usize>,
}

impl<'a> Binaries<'a> {
    pub(super) fn new(loader: &'a Loader<'a>, files: &'a [File<'a>]) -> Self {
        Self { loader, files, symbols: OnceCell::new(), records: OnceCell::new() }
    }

    /// Whether any of them defines it, so that a program could supply it by loading that file first.
    pub(super) fn define(&self, import: &Import, is_musl: bool) -> bool {
        let all = self.symbols.get_or_init(|| {
            let mut files = Vec::from_iter(self.files.iter().filter_map(|(path, _)| {
                Some((path, self.loader.native(&self.loader.tree.resolve(path.relative()).ok()?)?))
            }));
            files.sort_by_key(|(_, elf)| elf.loader.is_none());
            RefCell::new(files.iter().filter_map(|(path, elf)| self.loader.symbols(path, elf)).collect())
        });
        let mut all = all.borrow_mut();
        let found = all.iter().position(|symbols| symbols.provides(import, is_musl));
        found.inspect(|index| all[..=*index].rotate_right(1)).is_some()
    }

    /// Whether it is a distribution's file. In a finished image, only the packages' records can tell.
    pub(super) fn is_packaged(&self, path: &ImagePath) -> bool {
        let Some(entry) = self.loader.tree.get(path) else { return false };
        match entry.origin.provider {
            Provider::Layer { .. } | Provider::Base => self.records().owners.contains_key(path),
            _ => entry.origin.package.is_some(),
        }
    }

    /// Whether a Debian package has chosen not to depend on `library`, which its file at `path` needs. An installation
    /// then lacks it too. That is taken to be so if the image has every library package that it does depend on.
    pub(super) fn is_left_out_by_package(&self, path: &ImagePath, library: &str) -> bool {
        let Records { packages, owners } = self.records();
        let Some(package) = owners.get(path).map(|index| &packages[*index]) else { return false };
        let Some(list) = package.record.lines().find_map(|line| line.strip_prefix("Depends:")) else { return false };
        let stem = library.split(".so").next().unwrap_or(library).to_ascii_lowercase().replace('_', "-");
        list.split(',').all(|choices| {
            let mut names = choices.split('|').filter_map(|choice| choice.trim().split([' ', ':', '(']).next());
            let is_met = |name: &str| !name.contains("lib") || packages.iter().any(|other| other.name == name);
            !choices.contains(&stem) && names.any(is_met)
        })
    }

    fn records(&self) -> &Records {
        self.records.get_or_init(|| {
            let read = |database: Database| database.read(self.loader.tree).unwrap_or_default();
            let packages = Vec::from_iter(Database::ALL.into_iter().flat_map(read));
            let files =
                packages.iter().enumerate().flat_map(|(at, it)| it.files.keys().map(move |path| (path.clone(), at)));
            Records { owners: files.collect(), packages }
        })
    }
}
