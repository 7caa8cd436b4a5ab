//! One virtual environment in the tree: reading its files, and changing them.

use scratchkit_common::{Result, ensure, text};
use scratchkit_sources::python::{Interpreter, record};
use scratchkit_tree::{Content, Entry, ImagePath, Kind, OnConflict, Tree};
use std::collections::HashMap;

pub(super) const CONFIG: &str = "pyvenv.cfg";

pub(super) struct Venv<'tree> {
    pub(super) tree: &'tree mut Tree,
    pub(super) place: ImagePath,
    /// Its `site-packages`.
    pub(super) packages: ImagePath,
    /// Of the Python that made it, if that was a usual CPython 3.
    pub(super) minor: Option<u64>,
    config: String,
    /// For each file that was changed, as a RECORD spells it, its new line there. That of a removed file is empty.
    changed: HashMap<String, String>,
}

impl<'tree> Venv<'tree> {
    /// `None` if it has no folder of packages.
    pub(super) fn open(tree: &'tree mut Tree, place: &ImagePath) -> Result<Option<Self>> {
        ensure!(
            tree.get(&place.join("Lib/site-packages")?).is_none(),
            "it was made on Windows",
            hint = "{}",
            super::fit::cure(place)
        );
        let lib = place.join("lib")?;
        let candidates = tree.children(&lib).filter_map(|(name, _)| {
            let minor = str::from_utf8(name).ok()?.strip_prefix("python3.").and_then(|minor| minor.parse().ok());
            let packages = lib.join(name).and_then(|folder| folder.join("site-packages")).ok()?;
            tree.get(&packages).is_some_and(Entry::is_folder).then_some((minor, packages))
        });
        let mut candidates = Vec::from_iter(candidates);
        let config = read(tree, &place.join(CONFIG)?)?.unwrap_or_default();
        // One that was made again with another Python keeps the earlier one's folder.
        let version = setting(&config, "version").or(setting(&config, "version_info"));
        let stated: Option<u64> = version.and_then(|version| version.split('.').nth(1)?.parse().ok());
        candidates.sort_by_key(|(minor, _)| *minor == stated);
        let Some((minor, packages)) = candidates.pop() else { return Ok(None) };
        Ok(Some(Self { tree, place: place.clone(), packages, minor, config, changed: HashMap::new() }))
    }

    pub(super) fn setting(&self, key: &str) -> Option<&str> {
        setting(&self.config, key)
    }

    /// The Python that it was made with, if the image has that version in the same folder.
    pub(super) fn own_python(&self) -> Option<Interpreter> {
        Interpreter::at(self.tree, format!("{}/python3.{}", self.setting("home")?, self.minor?))
    }

    /// The path at which it was made. Only its activation script is sure to have that, unless it is relocatable.
    pub(super) fn made_at(&self) -> Result<Option<String>> {
        let script = self.read(&self.place.join("bin/activate")?)?.unwrap_or_default();
        let values = script.lines().filter_map(|line| line.split_once("VIRTUAL_ENV="));
        let mut values = values.map(|(_, value)| value.trim_end().trim_matches(['"', '\'']));
        Ok(values.find(|value| value.starts_with('/')).map(str::to_owned))
    }

    /// Whether it was made at its place in the image, and its `python` is of the right version there.
    pub(super) fn is_in_place(&self) -> Result<bool> {
        let python = self.place.join("bin/python")?;
        let linked = Interpreter::at(self.tree, python.relative()).map(|python| python.minor);
        Ok(self.made_at()? == Some(self.place.to_string()) && linked == self.minor)
    }

    /// The `.dist-info` folder of each package.
    pub(super) fn installed(&self) -> Result<Vec<ImagePath>> {
        let folders = self.tree.children(&self.packages).filter(|(name, _)| name.ends_with(b".dist-info"));
        folders.map(|(name, _)| self.packages.join(name)).collect()
    }

    pub(super) fn read(&self, path: &ImagePath) -> Result<Option<String>> {
        read(self.tree, path)
    }

    /// Gives a file that exists other bytes.
    pub(super) fn rewrite(&mut self, path: &ImagePath, bytes: impl Into<Vec<u8>>) -> Result<()> {
        let (bytes, spelled) = (bytes.into(), record::relative(&self.packages, path));
        self.changed.insert(spelled.clone(), record::line(&spelled, &bytes));
        let entry =
            Entry { kind: Kind::File(Content::memory(bytes)), ..self.tree.get(path).expect("it exists").clone() };
        self.tree.insert(path, entry, OnConflict::Replace).map(drop)
    }

    pub(super) fn link(&mut self, path: &ImagePath, target: impl Into<Vec<u8>>) -> Result<()> {
        let mut link = self.tree.get(&self.place.join(CONFIG)?).expect("it was found by this file").clone();
        (link.kind, link.meta.mode) = (Kind::Symlink(target.into()), 0o777);
        self.tree.insert(path, link, OnConflict::Replace).map(drop)
    }

    pub(super) fn remove(&mut self, path: &ImagePath) {
        if self.tree.get(path).is_some() {
            self.changed.insert(record::relative(&self.packages, path), String::new());
            self.tree.remove(path);
        }
    }

    /// Puts its packages where this version of Python looks.
    pub(super) fn move_packages(&mut self, minor: u64) -> Result<()> {
        let (old, new) = (self.packages.parent(), self.place.join(format!("lib/python3.{minor}"))?);
        if old != new {
            let entries = Vec::from_iter(self.tree.at_and_below(&old).map(|(path, entry)| (path, entry.clone())));
            self.tree.remove(&old);
            self.tree.remove(&new);
            for (path, entry) in entries {
                self.tree.insert(&new.join(&path.relative()[old.relative().len()..])?, entry, OnConflict::Replace)?;
            }
            self.packages = new.join("site-packages")?;
        }
        Ok(())
    }

    /// Compiled files hold their source's path on the host, and uv's notes hold the times of its files.
    pub(super) fn drop_caches(&mut self) -> Result<()> {
        let (mut folders, mut caches) = (vec![self.place.clone()], Vec::new());
        while let Some(folder) = folders.pop() {
            for (name, _) in self.tree.children(&folder).filter(|(_, entry)| entry.is_folder()) {
                if name == b"__pycache__" { &mut caches } else { &mut folders }.push(folder.join(name)?);
            }
        }
        caches.iter().for_each(|cache| self.tree.remove(cache));
        self.installed()?.iter().try_for_each(|info| info.join("uv_cache.json").map(|notes| self.remove(&notes)))
    }

    /// The packages' lists have the hashes of the files as they were, which tell of the host's paths.
    pub(super) fn update_records(mut self) -> Result<()> {
        let changed = std::mem::take(&mut self.changed);
        for info in self.installed()?.into_iter().filter(|_| !changed.is_empty()) {
            let path = info.join("RECORD")?;
            let Some(old) = self.read(&path)? else { continue };
            let renewed = |line: &str| changed.get(&*record::split(line)?.0).map(String::as_str);
            let new = String::from_iter(old.split_inclusive('\n').map(|line| renewed(line).unwrap_or(line)));
            if new != old {
                self.rewrite(&path, new)?;
            }
        }
        Ok(())
    }
}

fn read(tree: &Tree, path: &ImagePath) -> Result<Option<String>> {
    let bytes = tree.get(path).and_then(Entry::content).map(|file| file.read_at_most(record::MAX_SIZE)).transpose()?;
    Ok(bytes.map(|bytes| text::decode(&bytes).into_owned()))
}

fn setting<'a>(config: &'a str, key: &str) -> Option<&'a str> {
    let mut settings = config.lines().filter_map(|line| line.split_once('='));
    settings.find(|(name, _)| name.trim().eq_ignore_ascii_case(key)).map(|(_, value)| value.trim())
}
