//! Fills one tree with the builder's own files, and then with those of each `[[add]]` in order, and last with what
//! their programs open at run time.

use super::fetch::Fetched;
use super::on_base::OnBase;
use super::resolve::Variant;
use super::venv;
use scratchkit_common::{Context, Observer, Result};
use scratchkit_sources::builtin::{accounts, runtime, system};
use scratchkit_sources::companions::{self, Added, split_support};
use scratchkit_sources::{OwnFiles, Placed, Populator, SharedWork, Workplace};
use scratchkit_tree::{Accounts, ImagePath, Tree};

pub(crate) struct Populated<'a> {
    pub(crate) variant: &'a Variant<'a>,
    pub(crate) tree: Tree,
    pub(crate) on_base: Option<OnBase>,
    /// The standard accounts and the definition's.
    pub(crate) accounts: Accounts,
    /// For each entry.
    pub(crate) placed: Vec<Placed>,
    /// The libraries that came along because others load them at run time.
    pub(crate) loaded_by_name: Vec<String>,
    /// The programs of a virtual environment, which come first on PATH.
    pub(crate) venv_programs: Option<ImagePath>,
}

pub(crate) fn populate<'a>(
    fetched: &Fetched<'a>,
    own_files: &OwnFiles,
    shared: &SharedWork,
    observer: &dyn Observer,
) -> Result<Populated<'a>> {
    let variant @ &Variant { files, platform, offline, ref keys, .. } = fetched.variant;
    let named_files =
        keys.system.extra_ca.iter().chain(&keys.debian.keyring).map(|path| files.host_path(path.span, path));
    let definitions = files.anchors().flat_map(|path| [path.to_owned(), path.with_extension("lock")]);
    definitions.chain(named_files).try_for_each(|path| own_files.refuse_as_input(&path))?;

    let (accounts, tree, on_base) = match &keys.base {
        Some(key) => {
            OnBase::start(key, fetched, own_files, shared).map(|(accounts, tree, it)| (accounts, tree, Some(it)))?
        }
        None => {
            let (accounts, mut tree) = (accounts::declared(&keys.system)?, Tree::default());
            system::add(&mut tree, &keys.system, &accounts, files)?;
            runtime::add(&mut tree, &keys.runtime, platform)?;
            (accounts, tree, None)
        }
    };

    let mut populator = Populator::new(
        Workplace { files, platform, offline, own_files, shared, observer },
        tree,
        &accounts,
        keys,
        &variant.entries,
    );
    on_base.iter().try_for_each(|it| populator.on_base(&it.base))?;
    let (mut placed, mut added) = (Vec::new(), Vec::new());
    for (number, add) in variant.entries.iter().enumerate() {
        let (downloads, support) = split_support(&fetched.downloads[number]);
        placed.push(populator.add(number, add, downloads).at(add.key.span)?);
        added.push(Added { add, support, unpinned: &variant.unpinned[number] });
    }
    populator.add_linked_libraries()?;
    let loaded_by_name = companions::add(&mut populator, keys, &added, &mut placed)?;

    let mut tree = populator.finish(variant.unpinned.iter().any(|packages| !packages.is_empty()))?;
    if on_base.is_none() {
        system::add_defaults(&mut tree, &keys.system)?;
    }
    let venv_programs = venv::adapt_all(&mut tree, variant, &placed, observer)?;
    Ok(Populated { variant, tree, on_base, accounts, placed, loaded_by_name, venv_programs })
}
