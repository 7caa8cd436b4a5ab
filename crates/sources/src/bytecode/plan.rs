//! Which files are compiled, and where Python will look for the results.

use scratchkit_analysis::is_folder_of_packages;
use scratchkit_common::Result;
use scratchkit_oci::RunConfig;
use scratchkit_tree::{Claim, Content, Entry, ImagePath, Kind, Meta, OnConflict, Origin, Provider, Tree};
use std::sync::Arc;

const CACHE_FOLDER: &str = "__pycache__";
/// A larger file is data, and would take the compiler gigabytes.
const MAX_SOURCE: u64 = 32 << 20;
/// The longest name that file systems take.
const MAX_NAME: usize = 255;

/// A source file. If `path` is a symlink, the rest is its target's.
pub(super) struct Module {
    pub(super) path: ImagePath,
    pub(super) content: Content,
    pub(super) meta: Meta,
    pub(super) origin: Arc<Origin>,
}

impl Module {
    pub(super) fn is_own(&self) -> bool {
        is_local(&self.origin) && !self.path.names().any(is_folder_of_packages)
    }
}

fn is_local(origin: &Origin) -> bool {
    matches!(&origin.provider, Provider::Add(entry) if entry.is_local)
}

/// What the image's Python and its variables make of a source's path.
pub(super) struct Naming {
    /// Of optimisation.
    pub(super) level: u32,
    /// Such as `.cpython-313.pyc`.
    ending: String,
    prefix: Option<ImagePath>,
}

impl Naming {
    pub(super) fn new(minor: u32, run: &RunConfig) -> Self {
        let var = |name| run.var(name).filter(|value| !value.is_empty());
        // Python takes anything but a number for 1.
        let level = var("PYTHONOPTIMIZE").map_or(0, |value| value.trim_start().parse().unwrap_or(1));
        let optimized = if level > 0 { format!(".opt-{level}") } else { String::new() };
        let workdir = ImagePath::parse(&run.working_dir).unwrap_or(ImagePath::ROOT);
        // A link in the working folder would lead to the same place.
        let prefix = var("PYTHONPYCACHEPREFIX").and_then(|it| Some(workdir.join("-").ok()?.link_target(it.as_bytes())));
        Self { level, ending: format!(".cpython-3{minor}{optimized}.pyc"), prefix }
    }

    /// Lists the sources, and removes the compiled files that happen to lie in the user's folders.
    pub(super) fn take_stock(&self, tree: &mut Tree) -> Vec<Module> {
        let (mut modules, mut leftovers, mut folders) = (Vec::new(), Vec::new(), vec![ImagePath::ROOT]);
        while let Some(folder) = folders.pop() {
            for (name, entry) in tree.children(&folder) {
                if entry.is_folder() && name == CACHE_FOLDER.as_bytes() {
                    leftovers.extend(folder.join(name).iter().flat_map(|cache| leftovers_in(tree, cache, entry)));
                } else if entry.is_folder() {
                    folders.extend(folder.join(name));
                } else if name.strip_suffix(b".py").is_some_and(|stem| self.can_name(stem)) {
                    modules.extend(folder.join(name).ok().and_then(|path| module(tree, path, entry)));
                }
            }
        }
        leftovers.iter().for_each(|path| tree.remove(path));
        modules
    }

    fn can_name(&self, stem: &[u8]) -> bool {
        (1..=MAX_NAME - self.ending.len()).contains(&stem.len())
    }

    /// `origin` is that of the compiled file.
    pub(super) fn place(&self, tree: &mut Tree, module: &Module, bytes: Content, origin: Arc<Origin>) -> Result<()> {
        let (beside, name) = (module.path.parent(), module.path.name().unwrap_or_default());
        let folder = match &self.prefix {
            Some(prefix) => prefix.join(beside.relative())?,
            None => beside.join(CACHE_FOLDER)?,
        };
        match tree.get(&folder) {
            // Python does without, too.
            Some(other) if !other.is_folder() => return Ok(()),
            None if self.prefix.is_none() => {
                let mut entry = Entry::folder(Claim::Parent, 0o755, &origin);
                (entry.meta.uid, entry.meta.gid) = tree.get(&beside).map_or((0, 0), |it| (it.meta.uid, it.meta.gid));
                tree.insert(&folder, entry, OnConflict::Fail)?;
            }
            _ => {}
        }
        let path = folder.join([&name[..name.len() - ".py".len()], self.ending.as_bytes()].concat())?;
        // Whoever may not read the source may not read its constants either.
        let Meta { mode, uid, gid, .. } = module.meta;
        let entry = Entry { kind: Kind::File(bytes), meta: Meta { uid, gid, ..Meta::with_mode(mode & 0o666) }, origin };
        tree.insert(&path, entry, OnConflict::Replace).map(drop)
    }
}

fn module(tree: &Tree, path: ImagePath, entry: &Entry) -> Option<Module> {
    let entry = if entry.content().is_some() { entry } else { tree.resolve(path.relative()).ok()?.entry };
    let content = entry.content().filter(|content| content.size() <= MAX_SOURCE && !entry.origin.is_base())?.clone();
    Some(Module { path, content, meta: entry.meta.clone(), origin: entry.origin.clone() })
}

/// Those of any version of Python, and of sources that are gone. The folder goes too if it holds nothing else.
fn leftovers_in(tree: &Tree, cache: &ImagePath, folder: &Entry) -> Vec<ImagePath> {
    let is_leftover = |(name, entry): &(&[u8], &Entry)| name.ends_with(b".pyc") && is_local(&entry.origin);
    let is_stated = matches!(folder.kind, Kind::Folder(Claim::Stated));
    if is_local(&folder.origin) && !is_stated && tree.children(cache).all(|child| is_leftover(&child)) {
        return vec![cache.clone()];
    }
    tree.children(cache).filter(is_leftover).filter_map(|(name, _)| cache.join(name).ok()).collect()
}
