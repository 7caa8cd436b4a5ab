//! Which symbols a loader would not find, by the rules of glibc's `check_match` and musl's `find_sym`.

use super::process::Object;
use crate::elf::Elf;
use crate::elf::exports::{Exports, Name};
use crate::elf::imports::{self, Import};
use scratchkit_tree::Content;
use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

/// The symbols of one file. Each table is read when it is first needed.
pub(crate) struct Symbols {
    elf: Arc<Elf>,
    content: Content,
    exports: OnceCell<Option<Exports>>,
    /// How it was last bound. Most libraries are bound to the same files in every program.
    binding: RefCell<Option<Binding>>,
}

struct Binding {
    is_musl: bool,
    /// The files that defined its other imports.
    providers: Vec<Arc<Elf>>,
    imports: Arc<[Import]>,
    /// The places of those that none of `providers` defines.
    left: Vec<usize>,
}

impl Symbols {
    pub(super) fn new(elf: Arc<Elf>, content: Content) -> Self {
        Self { elf, content, exports: OnceCell::new(), binding: RefCell::new(None) }
    }

    pub(crate) fn provides(&self, import: &Import, is_musl: bool) -> bool {
        self.provides_as(&Name::new(&import.name), import, is_musl)
    }

    fn provides_as(&self, name: &Name<'_>, import: &Import, is_musl: bool) -> bool {
        // Tables that we cannot read prove nothing to be missing.
        let Some(exports) = self.exports.get_or_init(|| Exports::read(&self.elf, &self.content).ok()) else {
            return true;
        };
        exports.defines(&self.elf, name, |defined| match &import.version {
            _ if is_musl => !defined.is_hidden,
            // A file from before its library had versions gets the oldest one, or else the default.
            None => defined.number <= 2 || !defined.is_hidden,
            Some(wanted) => match self.elf.dynamic.version_names.get(&defined.number) {
                Some(name) => name == wanted,
                None => !defined.is_hidden,
            },
        })
    }
}

/// What `objects[index]` cannot do without, and no other of `objects` defines.
pub(crate) fn unbound(objects: &[Object], index: usize, is_musl: bool) -> Vec<Import> {
    let object = &objects[index];
    let is_loaded = |elf: &Arc<Elf>| objects.iter().any(|other| Arc::ptr_eq(&other.elf, elf));
    let earlier =
        object.symbols.binding.take().filter(|it| it.is_musl == is_musl && it.providers.iter().all(is_loaded));
    let mut binding = earlier.unwrap_or_else(|| {
        let imports = imports::read(&object.elf, &object.symbols.content).unwrap_or_default();
        let left = (0..imports.len()).filter(|place| !imports[*place].is_weak).collect();
        Binding { is_musl, providers: Vec::new(), imports, left }
    });

    // Any definition will do, so its own libraries are asked first, and most other tables are never read.
    let others = object.needs.iter().copied().chain(0..objects.len()).filter(|other| *other != index);
    let others = others.map(|other| &objects[other]);
    binding.left.retain(|place| {
        let import = &binding.imports[*place];
        let name = Name::new(&import.name);
        let Some(provider) = others.clone().find(|other| other.symbols.provides_as(&name, import, is_musl)) else {
            return true;
        };
        if !binding.providers.iter().any(|known| Arc::ptr_eq(known, &provider.elf)) {
            binding.providers.push(provider.elf.clone());
        }
        false
    });
    let left = binding.left.iter().map(|place| binding.imports[*place].clone()).collect();
    object.symbols.binding.replace(Some(binding));
    left
}
