//! Putting what the sources supply into the image's tree, the same way for every kind of source.

mod beside_base;
mod choose;
mod completion;
mod exclusions;
mod later;
pub(crate) mod licences;
mod linked;
mod placer;
mod records;
mod tree;
mod variables;

pub(crate) use later::KeptSource;
pub(crate) use records::Release;
pub(crate) use tree::recorded_in;

use crate::base::Base;
use crate::builtin::accounts;
use crate::filter::Filter;
use crate::host::{Walk, is_root_file_system};
use crate::shared::SharedWork;
use crate::source::{Add, Download, Inherited, Request, SourceTree, Supplied, Workplace};
use completion::Completion;
use exclusions::Exclusions;
use linked::LinkedProgram;
use placer::Placer;
use records::Records;
use scratchkit_common::Result;
use scratchkit_definition::{Definition, Pinned};
use scratchkit_packages::Database;
use scratchkit_tree::{Accounts, AddEntry, Builtin, Content, Entry, ImagePath, OnConflict, Origin, Provider, Tree};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tree::TreePlacer;

/// Fills the tree of one image, entry by entry.
pub struct Populator<'a> {
    workplace: Workplace<'a>,
    tree: Tree,
    accounts: &'a Accounts,
    keys: &'a Definition,
    entries: &'a [Add],
    /// That of the entry with `inherit-config`, once it has been added.
    inherited: Option<Inherited>,
    base: Option<&'a Base>,
    records: Records,
    completion: Completion,
    exclusions: Exclusions,
    /// The real path of all that entries have excluded on the host, with the place that it would have gone to.
    excluded_on_host: Vec<(PathBuf, ImagePath)>,
    work: SharedWork,
    sources: Vec<KeptSource>,
    linked: Vec<LinkedProgram>,
}

/// What the record of a build says of one entry.
pub struct Placed {
    pub entry: AddEntry,
    /// Its files came out of `inputs`.
    pub is_derived: bool,
    pub inputs: Vec<Pinned>,
    pub inherited: Option<Inherited>,
}

impl<'a> Populator<'a> {
    /// `tree` has the builder's own files, and `accounts` are the definition's.
    pub fn new(
        workplace: Workplace<'a>,
        tree: Tree,
        accounts: &'a Accounts,
        keys: &'a Definition,
        entries: &'a [Add],
    ) -> Self {
        let (records, exclusions, excluded_on_host, work, sources) = Default::default();
        Self {
            workplace,
            tree,
            accounts,
            keys,
            entries,
            completion: Completion::default(),
            inherited: None,
            base: None,
            records,
            exclusions,
            excluded_on_host,
            work,
            sources,
            linked: Vec::new(),
        }
    }

    /// Says that the tree began as that of `base`.
    pub fn on_base(&mut self, base: &'a Base) -> Result<()> {
        (self.base, self.inherited) = (Some(base), Some(base.inherited()?));
        Ok(())
    }

    /// `number` is the entry's place among all, and `downloads` are those that its source pinned.
    pub fn add(&mut self, number: usize, add: &Add, downloads: &[Download]) -> Result<Placed> {
        let workplace = self.workplace;
        let supply = add.source.supply(&Request {
            workplace,
            add,
            downloads,
            entries: self.entries,
            image: &self.tree,
            image_work: &self.work,
        })?;
        self.inherited = self.inherited.take().or_else(|| supply.inherited.clone());
        let to = if supply.has_followed_to { ImagePath::ROOT } else { add.placement.to_or(supply.default_to)? };
        let has_many = matches!(supply.files, Supplied::HostFolder(_) | Supplied::Tree(_));
        let entry = AddEntry {
            number,
            place: workplace.files.short_place(add.key.span),
            source: add.key.value.to_owned(),
            subject: add.source.subject(),
            layer: add.placement.layer().to_owned(),
            is_local: supply.is_local,
            top: has_many.then(|| self.tree.resolve(to.relative()).map_or(to.clone(), |found| found.path).to_string()),
        };
        let origin = Origin::new(Provider::Add(entry.clone()));

        let files = match supply.files {
            Supplied::HostFolder(top) if self.needs_whole(&top, &to, add)? => self.read_whole(&top, &to, add)?.into(),
            files => files,
        };
        if let Supplied::Tree(source) = &files
            && let Some(packages) = source.packages.as_ref().filter(|_| to.is_root())
        {
            // `owner` may name one of them.
            accounts::ensure_present(&mut self.tree, &packages.accounts)?;
            self.completion.add(number, packages);
        }
        let placer =
            &mut Placer::new(&mut self.tree, &add.placement, supply.default_to, origin.clone(), self.accounts)?;
        placer.to = to.clone();
        if let Some(linked) = supply.linked {
            let path = placer.to_named(Some(linked.name.as_bytes()))?;
            self.linked.push(LinkedProgram { number, origin: origin.clone(), path, linked });
        }
        match files {
            Supplied::File { name, content, mode } => placer.single_file(name.as_deref(), content, mode)?,
            Supplied::Link { target } => placer.link(&target)?,
            Supplied::EmptyFolder => placer.empty_folder()?,
            Supplied::HostFolder(top) => {
                let mut filter =
                    Filter::new(&add.selection, &Tree::default(), &[other_tops(&top), vec![to.to_string()]].concat())?;
                walk(workplace, add, &top, &origin, &to, &mut filter, &mut |path, entry| placer.put(path, entry))?;
                filter.check()?;
                self.remember_excluded(&top, &to, &filter)?;
            }
            Supplied::Tree(mut source) => {
                source.variables = variables::for_libraries(self.keys, self.inherited.as_ref(), &source.variables, &to);
                let (platform, records, exclusions) = (workplace.platform, &mut self.records, &mut self.exclusions);
                TreePlacer { add, entries: self.entries, platform, placer, records, exclusions, base: self.base }
                    .place(&source)?;
                self.sources.extend(to.is_root().then(|| KeptSource::new(number, origin, source)));
            }
        }
        if let Some((path, text)) = supply.notices {
            let file = Entry::file(Content::memory(text.into_bytes()), 0o644, &Origin::builtin(Builtin::Notices));
            self.tree.insert(&path.parse()?, file, OnConflict::Replace)?;
        }
        let inputs = downloads.iter().map(|download| download.input.pinned.clone()).chain(supply.inputs).collect();
        Ok(Placed { entry, is_derived: supply.is_derived, inputs, inherited: supply.inherited })
    }

    /// The tree, with the records that scanners read of the packages that it ends up with.
    pub fn finish(mut self, has_older_lock: bool) -> Result<Tree> {
        self.completion.run(&mut self.tree, self.keys, self.workplace, has_older_lock)?;
        if self.base.map(|base| base.files.release()).transpose()?.flatten().is_some() {
            self.records.leave_release_alone();
        }
        self.records.write(&mut self.tree, self.entries, self.workplace.platform, self.workplace.observer)?;
        Ok(self.tree)
    }

    /// Whether the entry must see more of a folder than it takes: to find libraries or packages in it, or because an
    /// earlier entry has excluded some of it.
    fn needs_whole(&mut self, top: &Path, to: &ImagePath, add: &Add) -> Result<bool> {
        let (real_top, mut has_excluded) = (top.canonicalize()?, false);
        for (host, place) in &self.excluded_on_host {
            // An entry that names the very thing that was excluded asks for it.
            let Some(inside) = host.strip_prefix(&real_top).ok().filter(|_| *host != real_top) else { continue };
            let inside = ImagePath::parse(inside.as_os_str().as_bytes())?;
            if to.join(inside.relative())? == *place {
                self.exclusions.add(&real_top.display().to_string(), to, &inside)?;
                has_excluded = true;
            }
        }
        Ok(has_excluded || add.selection.wants_libraries() || is_root_file_system(top))
    }

    fn remember_excluded(&mut self, top: &Path, to: &ImagePath, filter: &Filter<'_>) -> Result<()> {
        let real_top = top.canonicalize()?;
        for path in filter.excluded() {
            self.excluded_on_host.push((real_top.join(OsStr::from_bytes(path)), to.join(path)?));
        }
        Ok(())
    }

    fn read_whole(&mut self, top: &Path, to: &ImagePath, add: &Add) -> Result<SourceTree> {
        let identity = Some(top.canonicalize()?.display().to_string());
        let mut source = SourceTree { identity, former_tops: other_tops(top), ..SourceTree::default() };
        let mut filter =
            Filter::new(&add.selection, &source.tree, &source.former_tops)?.all_but_excluded(&Database::FOLDERS)?;
        walk(
            self.workplace,
            add,
            top,
            &Origin::named("the folder"),
            &ImagePath::ROOT,
            &mut filter,
            &mut |path, entry| source.tree.insert(path, entry, OnConflict::Unpack).map(drop),
        )?;
        self.remember_excluded(top, to, &filter).map(|()| source)
    }
}

fn walk(
    Workplace { files, own_files, observer, .. }: Workplace<'_>,
    add: &Add,
    top: &Path,
    origin: &Arc<Origin>,
    to: &ImagePath,
    filter: &mut Filter<'_>,
    put: &mut dyn FnMut(&ImagePath, Entry) -> Result<()>,
) -> Result<()> {
    let (project, is_shipped) = (&files.host_path(add.key.span, "."), files.is_shipped(top));
    Walk { top, project, is_shipped, own_files, observer, origin }.run(to, filter, put)
}

/// The paths by which a user knows a folder of the host.
fn other_tops(top: &Path) -> Vec<String> {
    [top.to_owned()].into_iter().chain(top.canonicalize()).map(|path| path.display().to_string()).collect()
}
