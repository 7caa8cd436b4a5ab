//! Packages unpacked together, as dpkg would leave them on a system with a merged `/usr` before any script has run.

use crate::control::Control;
use crate::installed::Installed;
use crate::ownership::{Clash, Owner, Settlement};
use crate::package::{Package, PackageFile};
use scratchkit_common::{Context, Result, threads};
use scratchkit_tree::{Claim, Entry, ImagePath, Kind, OnConflict, Origin, Tree, Unpacked};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

const MERGED: [&str; 4] = ["bin", "sbin", "lib", "lib64"];
const DOCS: [&str; 6] = ["doc", "doc-base", "man", "info", "lintian", "bug"];

pub struct Root {
    pub tree: Tree,
    /// In the order of the files given.
    pub packages: Vec<Installed>,
    /// The caller must refuse each of these paths that it takes.
    pub clashes: Vec<Clash>,
    /// For each folder, the names of the packages that list it.
    pub folders: HashMap<ImagePath, Vec<String>>,
    /// In the order of `packages`.
    pub(crate) controls: Vec<Arc<Control>>,
}

impl Root {
    pub fn unpack(files: &[PackageFile<'_>], origin: &Arc<Origin>, unpacked: &Unpacked) -> Result<Self> {
        let read = |file: &PackageFile<'_>| {
            Package::read(file, origin, unpacked).with_context(|| format!("cannot unpack the package {}", file.name))
        };
        let packages = threads::map(files, 1, read).into_iter().collect::<Result<Vec<_>>>()?;
        let mut tree = Tree::default();
        for name in MERGED {
            let folder = format!("usr/{name}");
            tree.insert(&folder.parse()?, Entry::folder(Claim::Exists, 0o755, origin), OnConflict::Fail)?;
            tree.insert(&name.parse()?, Entry::symlink(folder, origin), OnConflict::Fail)?;
        }
        let mut unpacker = Unpacker { packages: &packages, tree, owners: BTreeMap::new(), clashes: Vec::new() };
        // Symlinks come first, because one package may put files into a folder that another has as a link.
        for wants_links in [true, false] {
            for (number, package) in packages.iter().enumerate() {
                let entries = package.data.iter().filter(|(_, it)| matches!(it.kind, Kind::Symlink(_)) == wants_links);
                for (path, entry) in entries {
                    let Some(entry) = after_merging(&path, entry) else { continue };
                    unpacker
                        .add(number, &path, entry)
                        .with_context(|| format!("cannot unpack {}", files[number].name))?;
                }
            }
        }
        let Unpacker { tree, owners, clashes, .. } = unpacker;
        let mut owned = vec![Vec::new(); packages.len()];
        for (path, number) in owners {
            owned[number].extend(Installed::owned_path(&tree, path.relative()));
        }
        let installed = packages.iter().zip(owned).map(|(package, paths)| Installed {
            owner: Some(package.owner.clone()),
            ..Installed::new(&package.control.fields, paths.into_iter(), &package.md5sums, &tree)
        });
        let (installed, mut folders) = (Vec::from_iter(installed), HashMap::<_, Vec<_>>::new());
        for (package, Installed { name, .. }) in packages.iter().zip(&installed) {
            for (path, _) in package.data.iter().filter(|(_, entry)| entry.is_folder()) {
                let real_path = tree.resolve(path.relative()).map_or(path, |found| found.path);
                folders.entry(real_path).or_default().push(name.clone());
            }
        }
        let controls = packages.iter().map(|package| package.control.clone()).collect();
        Ok(Self { packages: installed, tree, clashes, folders, controls })
    }

    /// A copy that shares no hard links with this one.
    pub fn detached(&self) -> Self {
        let Self { tree, packages, clashes, folders, controls } = self;
        Self {
            tree: tree.detached(),
            packages: packages.clone(),
            clashes: clashes.clone(),
            folders: folders.clone(),
            controls: controls.clone(),
        }
    }

    pub(crate) fn resolved(&self, path: &ImagePath) -> Option<ImagePath> {
        self.tree.resolve(path.relative()).ok().map(|found| found.path)
    }

    /// Puts what configuring the package at `place` has made. A file that only got another mode or owner stays its package's.
    pub(crate) fn generate(&mut self, place: usize, path: &ImagePath, mut entry: Entry) -> Result<()> {
        match (self.tree.get(path).and_then(Entry::content), entry.content()) {
            (Some(old), Some(new)) if old.same_bytes(new)? => entry.kind = Kind::File(old.clone()),
            _ => {
                self.disown(path);
                let package = &mut self.packages[place];
                package.files.extend((!entry.is_folder()).then(|| (path.clone(), None)));
                package.generated.insert(path.clone());
            }
        }
        self.tree.insert(path, entry, OnConflict::Unpack).map(drop)
    }

    pub(crate) fn remove(&mut self, path: &ImagePath) {
        self.disown(path);
        self.tree.remove(path);
    }

    fn disown(&mut self, path: &ImagePath) {
        for package in &mut self.packages {
            package.files.remove(path);
        }
    }

    /// Removes the packages at `places`, with the folders that only they have.
    pub(crate) fn leave_out(&mut self, places: &[usize]) {
        let names = Vec::from_iter(places.iter().map(|place| self.packages[*place].name.clone()));
        let own_folders = self.folders.iter().filter(|(_, listers)| listers.iter().all(|name| names.contains(name)));
        let mut paths = BTreeSet::from_iter(own_folders.map(|(path, _)| path.clone()));
        for package in self.packages.extract_if(.., |package| names.contains(&package.name)) {
            paths.extend(package.files.into_keys().chain(package.generated));
        }
        for path in paths.iter().rev() {
            if self.tree.children(path).next().is_none() {
                self.tree.remove(path);
            }
        }
        self.controls.retain(|control| !names.iter().any(|name| name == control.name()));
    }

    /// Removes manuals and the like, and the links to them. Each copyright file stays, with the way to it.
    pub fn drop_docs(&mut self) {
        let is_doc = |path: &ImagePath| {
            let below = path.relative().strip_prefix(b"usr/share/").and_then(|rest| rest.split(|c| *c == b'/').next());
            let is_section = |name: &[u8]| matches!(name, [b'm', b'a', b'n', b'1'..=b'9']);
            // A package with several versions keeps its manual in a folder of its own.
            let mut pairs = path.names().zip(path.names().skip(1)).filter(|_| path.relative().starts_with(b"usr/"));
            below.is_some_and(|folder| DOCS.iter().any(|docs| docs.as_bytes() == folder))
                || pairs.any(|(folder, name)| folder == b"man" && is_section(name))
        };
        let mut kept = BTreeSet::new();
        for mut path in self.packages.iter().flat_map(|package| Self::copyright(&self.tree, &package.name)) {
            while kept.insert(path.clone()) {
                path = path.parent();
            }
        }
        let dropped = self.tree.iter().filter(|(path, entry)| {
            let leads_to_doc = matches!(&entry.kind, Kind::Symlink(target) if is_doc(&path.link_target(target)));
            (is_doc(path) || leads_to_doc) && !kept.contains(path)
        });
        let dropped: Vec<ImagePath> = dropped.map(|(path, _)| path).collect();
        dropped.iter().for_each(|path| self.tree.remove(path));
    }

    /// A package's copyright file and the symlinks that lead to it, or nothing.
    pub fn copyright(tree: &Tree, package: &str) -> Vec<ImagePath> {
        let found = tree.resolve(format!("/usr/share/doc/{package}/copyright"));
        found.map(|found| [found.links, vec![found.path]].concat()).unwrap_or_default()
    }
}

struct Unpacker<'a> {
    packages: &'a [Package],
    tree: Tree,
    /// For all but folders, the number of the package that it is from.
    owners: BTreeMap<ImagePath, usize>,
    clashes: Vec<Clash>,
}

impl Unpacker<'_> {
    fn add(&mut self, number: usize, path: &ImagePath, entry: Entry) -> Result<()> {
        let found = self.tree.real_path(path).and_then(|place| Some((self.tree.get(&place)?, place)));
        let Some((old, place)) = found else { return self.put(number, path, entry) };
        let is_link = |entry: &Entry| matches!(entry.kind, Kind::Symlink(_));
        let differs = old.is_folder() != entry.is_folder();
        // As in dpkg, neither a folder nor a link to one ever takes the other's place.
        if differs && (is_link(old) || is_link(&entry)) {
            return Ok(());
        }
        let rival = if differs && old.is_folder() {
            self.packages.iter().position(|package| package.data.get(path).is_some_and(Entry::is_folder))
        } else {
            self.owners.get(&place).copied()
        };
        let Some(rival) = rival.filter(|rival| *rival != number) else {
            return if differs { Ok(()) } else { self.put(number, path, entry) };
        };
        let (first, second) = (&*self.packages[rival].owner, &*self.packages[number].owner);
        let Some(Settlement { second_wins, diverted_to }) = Owner::settle(&place, (first, old), (second, &entry))?
        else {
            self.clashes.push(Clash { path: place, packages: [first, second].map(|it| it.name().to_owned()) });
            return if entry.is_folder() { self.put(number, path, entry) } else { Ok(()) };
        };
        let (loser, lost) = if second_wins { (rival, old.clone()) } else { (number, entry.clone()) };
        if second_wins {
            self.put(number, path, entry)?;
        }
        diverted_to.map_or(Ok(()), |to| self.put(loser, &to, lost))
    }

    fn put(&mut self, number: usize, path: &ImagePath, entry: Entry) -> Result<()> {
        let is_folder = entry.is_folder();
        let place = self.tree.insert(path, entry, OnConflict::Unpack)?;
        self.owners.extend((!is_folder).then_some((place, number)));
        Ok(())
    }
}

/// Mends a symlink that moves from `/lib` to `/usr/lib`. `None` for one that would point at itself.
fn after_merging(path: &ImagePath, entry: &Entry) -> Option<Entry> {
    let Kind::Symlink(target) = &entry.kind else { return Some(entry.clone()) };
    let merged = |path: &ImagePath| {
        let moves = path.names().count() > 1 && MERGED.iter().any(|top| path.names().next() == Some(top.as_bytes()));
        ImagePath::parse([if moves { &b"usr/"[..] } else { b"" }, path.relative()].concat()).ok()
    };
    let (place, meant) = (merged(path)?, path.link_target(target));
    if merged(&meant)? == place {
        return None;
    }
    let still_leads_there = merged(&place.link_target(target)) == merged(&meant);
    let target = if still_leads_there { target.clone() } else { [b"/", meant.relative()].concat() };
    Some(Entry { kind: Kind::Symlink(target), ..entry.clone() })
}
