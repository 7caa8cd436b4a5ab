//! Modules whose bytecode is cached together, as one tree among the unpacked archives.
//!
//! That tree's subject is made from the sources' bytes. A small file beside it remembers the batch's last subject, which
//! saves reading unchanged sources, and leads to the earlier results when some have changed.

use super::compiler::Compiler;
use super::plan::Module;
use scratchkit_common::{Context, Result, bail, ensure, threads};
use scratchkit_tree::{Content, Entry, ImagePath, OnConflict, Origin, Provider, Tree, digest};
use sha2::{Digest as _, Sha256};
use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::time::SystemTime;

/// The user's own files are spread over this many batches, so that an edit reads and writes few of them again.
const OWN_BATCHES: u8 = 16;
const KEPT_BATCHES: usize = 64;
const FILES_WORTH_A_THREAD: usize = 64;
/// A file of this mode holds the reason why its source does not compile.
const FAILED: u32 = 0;

pub(super) struct Batch {
    /// It stays the same when the files are edited.
    name: String,
    pub(super) modules: Vec<Module>,
}

/// The bytecode, or else the text that says why there is none.
pub(super) type Compiled = Result<Content, Content>;

/// No batch spans two entries or two source packages, since the layer cache tells a file's bytes by the batch that they
/// are in. So images with different packages also share the bytecode of those that they have in common.
pub(super) fn batches(modules: Vec<Module>) -> Vec<Batch> {
    let mut batches: BTreeMap<_, Vec<Module>> = BTreeMap::new();
    for module in modules {
        let entry = if let Provider::Add(entry) = &module.origin.provider { Some(entry) } else { None };
        let sum = || module.path.relative().iter().fold(0_u8, |sum, byte| sum.wrapping_add(*byte));
        let part = if module.is_own() { 1 + sum() % OWN_BATCHES } else { 0 };
        let source = module.origin.package.as_ref().map(|package| package.source.clone());
        batches.entry((entry.map(|it| (it.number, it.layer.clone())), source, part)).or_default().push(module);
    }
    batches.into_iter().map(|(name, modules)| Batch { name: format!("{name:?}"), modules }).collect()
}

impl Batch {
    /// For each module. `image` tells this image from the others that use the cache.
    pub(super) fn compiled(&self, compiler: &Compiler<'_>, level: u32, image: &str) -> Result<Vec<Compiled>> {
        let (unpacked, origin) = (&compiler.shared.unpacked, Origin::named("bytecode"));
        let settings = format!("bytecode {} {level}", compiler.identity);
        let memory = unpacked.folder().map(|it| it.join(format!("batch-{}", hash(&format!("{image} {}", self.name)))));
        let remembered = memory.as_ref().and_then(|path| fs::read_to_string(path).ok()).unwrap_or_default();
        let (last_subject, seal) = remembered.split_once('\n').unwrap_or_default();

        let state = self.state(&settings);
        let seal_of = |subject: &str| state.as_ref().map(|state| hash(&format!("{state} {subject}")));
        let is_unchanged = seal_of(last_subject).is_some_and(|expected| expected == seal);
        let may_last = !is_unchanged && memory.is_some() && self.modules.iter().all(|it| it.content.settle());
        let keys = if is_unchanged { None } else { Some(self.keys(&settings)?) };
        let subject = keys.as_ref().map_or_else(|| last_subject.to_owned(), |keys| hash(&keys.concat()));

        let find_or_make = || {
            unpacked.trees(&subject, &origin, |_| {
                let is_other = !last_subject.is_empty() && last_subject != subject;
                let earlier = is_other.then(|| unpacked.trees(last_subject, &origin, |_| bail!("it was pruned")).ok());
                let keys = keys.clone().map_or_else(|| self.keys(&settings), Ok)?;
                Ok(vec![self.make(compiler, level, &keys, &earlier.flatten().unwrap_or_default())?])
            })
        };
        // A variant and its parent ask for the same batches at the same time.
        let trees = compiler.shared.once(KEPT_BATCHES, subject.clone(), find_or_make)?;
        let text = format!("{subject}\n{}", seal_of(&subject).filter(|_| may_last).unwrap_or_default());
        if let Some(path) = memory.filter(|_| !is_unchanged && text != remembered) {
            // One that cannot be written only costs time.
            let _ = fs::write(path, text);
        }

        let files = trees.iter().flat_map(|tree| tree.children(&ImagePath::ROOT));
        let files = files.filter_map(|(_, file)| Some((file.content()?.clone(), file.meta.mode)));
        let results = Vec::from_iter(files.map(|(bytes, mode)| if mode == FAILED { Err(bytes) } else { Ok(bytes) }));
        ensure!(
            results.len() == self.modules.len(),
            "the cache has other bytecode",
            hint = "run `scratchkit cache prune --all`"
        );
        Ok(results)
    }

    /// It changes when a source does, and reads none. `None` if their metadata cannot tell.
    fn state(&self, settings: &str) -> Option<String> {
        let (mut hasher, now) = (Content::key_hasher().chain_update(settings), SystemTime::now());
        for module in &self.modules {
            describe(module, &mut hasher);
            module.content.identify(&mut hasher, now).then_some(())?;
        }
        Some(digest::finish(hasher).to_string())
    }

    /// Each stands for a module's bytecode.
    fn keys(&self, settings: &str) -> Result<Vec<String>> {
        let key = |module: &Module| {
            let mut hasher = Sha256::new_with_prefix(settings).chain_update(module.content.digest()?.digest());
            describe(module, &mut hasher);
            Ok(digest::finish(hasher).digest()[..32].to_owned())
        };
        threads::map(&self.modules, FILES_WORTH_A_THREAD, key).into_iter().collect()
    }

    /// Each result is named `PLACE-KEY`, so that it is found both by its order and by its source.
    fn make(&self, compiler: &Compiler<'_>, level: u32, keys: &[String], earlier: &[Tree]) -> Result<Tree> {
        let earlier = earlier.iter().flat_map(|tree| tree.children(&ImagePath::ROOT));
        let known: HashMap<&[u8], &Entry> =
            earlier.filter_map(|(name, file)| Some((name.rsplit(|byte| *byte == b'-').next()?, file))).collect();
        let missing = self.modules.iter().zip(keys).filter(|(_, key)| !known.contains_key(key.as_bytes()));
        let mut outcomes = compiler.compile(&Vec::from_iter(missing.map(|(module, _)| module)), level)?.into_iter();

        let (mut tree, origin) = (Tree::default(), Origin::named("bytecode"));
        for (place, key) in keys.iter().enumerate() {
            let file = match known.get(key.as_bytes()) {
                Some(file) => Entry::clone(file),
                None => match outcomes.next().context("a module was not compiled")? {
                    Ok(bytes) => Entry::file(Content::memory(bytes), 0o644, &origin),
                    Err(reason) => Entry::file(Content::memory(reason.into_bytes()), FAILED, &origin),
                },
            };
            tree.insert(&format!("{place:08}-{key}").parse()?, file, OnConflict::Unpack)?;
        }
        Ok(tree)
    }
}

/// Adds what the bytecode records of its source.
fn describe(module: &Module, hasher: &mut Sha256) {
    [module.path.relative(), b"\0", &module.meta.mtime.to_le_bytes()].iter().for_each(|part| hasher.update(part));
}

fn hash(text: &str) -> String {
    digest::of(text.as_bytes()).digest().to_owned()
}
