//! Spreads the files of wheels over a tree that has the image's paths, as pip would.

use super::scripts;
use crate::python::{Interpreter, headers, normalized, record};
use crate::source::Request;
use scratchkit_common::{Context, Observer, Result, bail, ensure, text};
use scratchkit_tree::{Content, Entry, ImagePath, Kind, OnConflict, Origin, Tree};
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

pub(super) struct Installer<'a> {
    python: &'a Interpreter,
    observer: &'a dyn Observer,
    prefix: ImagePath,
    packages: ImagePath,
    tree: Tree,
    /// For each package and a later one, the first module or command that they have with different contents.
    clashes: BTreeMap<[String; 2], ImagePath>,
}

/// The package that is being installed.
pub(super) struct Installing {
    origin: Arc<Origin>,
    /// Its `.dist-info` folder.
    info: ImagePath,
    /// The lines of its RECORD, by their path.
    record: BTreeMap<String, String>,
}

impl<'a> Installer<'a> {
    pub(super) fn new(python: &'a Interpreter, request: &Request<'a>) -> Result<Self> {
        let (prefix, usual) = python.places(request.image)?;
        let (packages, mut tree) = (request.add.placement.to_or(Some(&usual.to_string()))?, Tree::default());
        if packages != usual {
            // Unlike a line with only the path, this also makes Python read the .pth files in that folder.
            let line = format!("import site; site.addsitedir({})\n", serde_json::Value::from(packages.to_string()));
            let name = format!("scratchkit{}.pth", packages.to_string().replace('/', "-"));
            let file = Entry::file(Content::memory(line.into_bytes()), 0o644, &Origin::named("`to`"));
            tree.insert(&usual.join(name)?, file, OnConflict::Fail)?;
        }
        Ok(Self { python, observer: request.workplace.observer, prefix, packages, tree, clashes: BTreeMap::new() })
    }

    /// `name` is the package's, normalized.
    pub(super) fn wheel(&mut self, name: &str, files: &Tree) -> Result<()> {
        let info = own_folder(files, name, ".dist-info")
            .with_context(|| format!("it has no .dist-info folder for the package {name}"))?;
        let data = own_folder(files, name, ".data").map(|data| format!("{data}/"));
        let read = |name: &str| -> Result<String> {
            let file = files.get(&ImagePath::parse(format!("{info}/{name}"))?).and_then(Entry::content);
            Ok(text::decode(&file.map_or(Ok(Vec::new()), |file| file.read_at_most(record::MAX_SIZE))?).into_owned())
        };
        let about = read("WHEEL")?;
        let version = headers(&about, "Wheel-Version").next().context("its file WHEEL states no Wheel-Version")?;
        ensure!(
            version.split('.').next() == Some("1"),
            "it has Wheel-Version {version}, and this scratchkit knows 1",
            hint = "upgrade scratchkit"
        );

        // The wheel's own hash vouches for those that it lists, so no file needs to be read.
        let listed = read("RECORD")?;
        let hashes = HashMap::<_, _>::from_iter(listed.lines().filter_map(record::split));
        let mut package = self.start(name, &info)?;
        for (path, entry) in files.iter() {
            let content = match &entry.kind {
                Kind::File(content) => content.clone(),
                // Wheels have no links, and pip writes one as a file with its target's name.
                Kind::Symlink(target) => Content::memory(target.clone()),
                Kind::Folder(_) | Kind::Special => continue,
            };
            let inside = String::from_utf8_lossy(path.relative());
            let (place, is_script) = match data.as_ref().and_then(|data| inside.strip_prefix(data)) {
                Some(rest) => (self.place_of_data(name, rest)?, rest.starts_with("scripts/")),
                None => (self.packages.join(path.relative())?, false),
            };
            if is_script && let Some(script) = scripts::with_interpreter(&content, &self.python.path)? {
                self.write(&mut package, &place, script, 0o755)?;
                continue;
            }
            let mode =
                if is_script || entry.content().is_some() && entry.meta.mode & 0o111 != 0 { 0o755 } else { 0o644 };
            self.put(&package, &place, content, mode)?;
            let spelled = record::relative(&self.packages, &place);
            let line = record::join(&spelled, hashes.get(&inside).unwrap_or(&",,"));
            package.record.insert(spelled, line);
        }
        self.complete(package, &read("entry_points.txt")?)
    }

    /// `info` is the name of its `.dist-info` folder.
    pub(super) fn start(&self, name: &str, info: &str) -> Result<Installing> {
        Ok(Installing { origin: Origin::named(name), info: self.packages.join(info)?, record: BTreeMap::new() })
    }

    /// Adds a file of our own making. `name` is relative to the folder of packages.
    pub(super) fn add(&mut self, package: &mut Installing, name: &str, text: &str) -> Result<()> {
        self.write(package, &self.packages.join(name)?, text.into(), 0o644)
    }

    /// Adds the package's commands, and the record of its installation.
    pub(super) fn complete(&mut self, mut package: Installing, entry_points: &str) -> Result<()> {
        for (name, script) in scripts::declared(entry_points, &self.python.path)? {
            self.write(&mut package, &self.prefix.join(format!("bin/{name}"))?, script.into_bytes(), 0o755)?;
        }
        let (installer, list) = (package.info.join("INSTALLER")?, package.info.join("RECORD")?);
        self.write(&mut package, &installer, "scratchkit\n".into(), 0o644)?;
        let spelled = record::relative(&self.packages, &list);
        package.record.insert(spelled.clone(), record::join(&spelled, ",,"));
        let text = String::from_iter(package.record.values().map(String::as_str));
        self.put(&package, &list, Content::memory(text.into_bytes()), 0o644)
    }

    pub(super) fn finish(self) -> Tree {
        for ([first, second], path) in self.clashes {
            self.observer.warn(&format!(
                "{first} and {second} both have {path}, and that of {second} is taken; `skip` leaves a package out"
            ));
        }
        self.tree
    }

    /// `path` is below the wheel's `.data` folder.
    fn place_of_data(&self, package: &str, path: &str) -> Result<ImagePath> {
        match path.split_once('/') {
            Some(("purelib" | "platlib", rest)) => self.packages.join(rest),
            Some(("scripts", rest)) => self.prefix.join(format!("bin/{rest}")),
            Some(("headers", rest)) => {
                self.prefix.join(format!("include/python3.{}/{package}/{rest}", self.python.minor))
            }
            Some(("data", rest)) => self.prefix.join(rest),
            _ => bail!("its .data folder has {path}, which is in none of purelib, platlib, scripts, headers and data"),
        }
    }

    fn write(&mut self, package: &mut Installing, place: &ImagePath, bytes: Vec<u8>, mode: u32) -> Result<()> {
        let spelled = record::relative(&self.packages, place);
        let line = record::line(&spelled, &bytes);
        package.record.insert(spelled, line);
        self.put(package, place, Content::memory(bytes), mode)
    }

    /// As with pip, the later package wins. The parts of a namespace each bring its `__init__.py`, and many wheels have
    /// a stray README, so neither is worth a warning.
    fn put(&mut self, package: &Installing, place: &ImagePath, content: Content, mode: u32) -> Result<()> {
        if let Some(old) = self.tree.get(place).filter(|old| old.origin != package.origin) {
            let Some(old_content) = old.content() else { bail!("{place} is a folder of {}", old.origin) };
            let name = place.name().unwrap_or_default();
            let is_code = mode == 0o755 || name.ends_with(b".so") || name.ends_with(b".py") && name != b"__init__.py";
            if is_code && !old_content.same_bytes(&content)? {
                self.clashes.entry([&old.origin, &package.origin].map(|it| it.to_string())).or_insert(place.clone());
            }
        }
        self.tree.insert(place, Entry::file(content, mode, &package.origin), OnConflict::Replace).map(drop)
    }
}

/// The name of the wheel's folder `NAME-VERSION.ENDING`.
fn own_folder(files: &Tree, package: &str, ending: &str) -> Option<String> {
    let mut names = files.children(&ImagePath::ROOT).filter_map(|(name, _)| str::from_utf8(name).ok());
    let start = format!("{package}-");
    names.find(|name| name.ends_with(ending) && normalized(name).starts_with(&start)).map(str::to_owned)
}
