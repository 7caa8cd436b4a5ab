//! What dpkg's database says of the packages in a tree.

use crate::ownership::Owner;
use crate::stanza::Stanza;
use scratchkit_common::{Context, Result, text};
use scratchkit_definition::PackageName;
use scratchkit_tree::{ImagePath, PackageId, Tree};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Where images without dpkg keep one file for each package, and `NAME.md5sums` beside it.
pub const STATUS_FOLDER: &str = "/var/lib/dpkg/status.d";
const STATUS_FILE: &str = "/var/lib/dpkg/status";
/// The largest list of files in Debian has about a tenth of this.
const MAX_TEXT: u64 = 128 << 20;

#[derive(Clone)]
pub struct Installed {
    pub name: String,
    pub version: String,
    /// Its paragraph for the database. It names no file.
    pub record: String,
    /// The real paths of its files and symlinks, with their checksums where these are known.
    pub files: BTreeMap<ImagePath, Option<String>>,
    /// The file of the tree that holds its record.
    pub database: Option<ImagePath>,
    /// The files, links and folders that configuring it has made.
    pub generated: BTreeSet<ImagePath>,
    /// `None` if dpkg's rules for conflicts do not apply to it.
    pub owner: Option<Arc<Owner>>,
}

impl Installed {
    /// The packages of someone else's image, from `status` or `status.d`.
    pub fn all_in(tree: &Tree) -> Result<Vec<Self>> {
        let mut databases = vec![STATUS_FILE.to_owned()];
        if let Ok(folder) = tree.resolve(STATUS_FOLDER) {
            let names = tree.children(&folder.path).map(|(name, _)| String::from_utf8_lossy(name));
            databases
                .extend(names.filter(|name| !name.ends_with(".md5sums")).map(|it| format!("{STATUS_FOLDER}/{it}")));
        }
        let mut packages = Vec::new();
        for database in databases {
            for control in Stanza::parse_all(&Self::text(tree, &database)?) {
                let (name, state) = (control.get("Package"), control.get("Status").rsplit(' ').next());
                if name.parse::<PackageName>().is_err() || matches!(state, Some("not-installed" | "config-files")) {
                    continue;
                }
                let info = format!("/var/lib/dpkg/info/{name}");
                let stems = [database.clone(), format!("{info}:{}", control.get("Architecture")), info];
                let beside = |extension: &str| {
                    let mut paths = stems.iter().map(|stem| format!("{stem}.{extension}"));
                    paths.find(|path| tree.resolve(path).is_ok()).map_or(Ok(String::new()), |it| Self::text(tree, &it))
                };
                let (list, md5sums) = (beside("list")?, beside("md5sums")?);
                let listed = list.lines().chain(checksums(&md5sums).map(|(path, _)| path));
                let paths = listed.filter_map(|path| Self::owned_path(tree, path));
                let database = tree.resolve(&database).ok().map(|found| found.path);
                packages.push(Self { database, ..Self::new(&control, paths, &md5sums, tree) });
            }
        }
        Ok(packages)
    }

    pub(crate) fn new(control: &Stanza, paths: impl Iterator<Item = ImagePath>, md5sums: &str, tree: &Tree) -> Self {
        let mut files: BTreeMap<_, _> = paths.map(|path| (path, None)).collect();
        for (path, checksum) in checksums(md5sums) {
            if let Some(known) = Self::owned_path(tree, path).and_then(|path| files.get_mut(&path)) {
                *known = Some(checksum.to_owned());
            }
        }
        Self {
            name: control.get("Package").to_owned(),
            version: control.get("Version").to_owned(),
            record: control.as_installed(|field| field != "conffiles"),
            files,
            database: None,
            generated: BTreeSet::new(),
            owner: Some(Arc::new(Owner::new(control.clone(), ""))),
        }
    }

    pub fn id(&self) -> PackageId {
        // dpkg's field may add a version, and apk's is called the origin.
        let stated = self.record.lines().find_map(|line| line.strip_prefix("Source:").or(line.strip_prefix("o:")));
        let source = stated.and_then(|field| field.split_whitespace().next());
        let source = source.filter(|name| name.parse::<PackageName>().is_ok()).unwrap_or(&self.name);
        PackageId { name: self.name.clone(), version: self.version.clone(), source: source.to_owned() }
    }

    /// The real path of a listed file. A folder belongs to no one package, even where it is a symlink, as `/lib` is.
    pub fn owned_path(tree: &Tree, listed: impl AsRef<[u8]>) -> Option<ImagePath> {
        let path = ImagePath::parse(listed).ok()?;
        if tree.get(&path).is_some_and(|entry| entry.content().is_some()) {
            return Some(path);
        }
        let path = tree.real_path(&path)?;
        let leads_to_folder = tree.resolve(path.relative()).is_ok_and(|found| found.entry.is_folder());
        // Such a link may be all that a package has.
        let is_doc_link = !tree.get(&path)?.is_folder() && path.parent().relative() == b"usr/share/doc";
        (!leads_to_folder || is_doc_link).then_some(path)
    }

    /// A file of a package database. It is empty if there is none.
    pub fn text(tree: &Tree, path: &str) -> Result<String> {
        let Some(content) = tree.resolve(path).ok().and_then(|found| found.entry.content()) else {
            return Ok(String::new());
        };
        let bytes = content.read_at_most(MAX_TEXT).with_context(|| format!("cannot read {path}"))?;
        Ok(text::decode(&bytes).into_owned())
    }
}

fn checksums(md5sums: &str) -> impl Iterator<Item = (&str, &str)> {
    let pairs = md5sums.lines().filter_map(|line| line.split_once(' '));
    pairs.map(|(checksum, path)| (path.strip_prefix([' ', '*']).unwrap_or(path), checksum))
}
