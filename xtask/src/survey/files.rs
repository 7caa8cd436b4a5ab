//! The files of a root: their size, and what an installation has that our image lacks.

use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// apt's lists and downloads, which people remove from an image.
const NOT_COUNTED: [&str; 2] = ["var/lib/apt/lists", "var/cache/apt"];

/// How the paths start that serve only the package manager, an init system or a reader of manuals.
const NOT_MISSED: [&str; 19] = [
    "etc/alternatives",
    "etc/group",
    "etc/gshadow",
    "etc/passwd",
    "etc/rc",
    "etc/shadow",
    "etc/systemd",
    "usr/share/doc",
    "usr/share/man",
    "var/cache/apt",
    "var/cache/debconf",
    "var/cache/ldconfig",
    "var/lib/apt",
    "var/lib/dpkg",
    "var/lib/systemd",
    "var/lib/ucf",
    "var/log/alternatives.log",
    "var/log/apt",
    "var/log/dpkg.log",
];

/// Each path of a root, relative to it, with the place and the metadata of its file.
pub struct Files(BTreeMap<PathBuf, (PathBuf, Metadata)>);

impl Files {
    /// `layers` are those of an overlay, the highest first.
    pub fn read(layers: &[PathBuf]) -> Result<Self> {
        let mut files = BTreeMap::new();
        for layer in layers.iter().rev() {
            for entry in WalkDir::new(layer).min_depth(1) {
                let entry = entry?;
                let path = entry.path().strip_prefix(layer)?.to_owned();
                let metadata = entry.path().symlink_metadata()?;
                let is_whiteout = metadata.file_type().is_char_device();
                match is_whiteout {
                    true => files.remove(&path),
                    false => files.insert(path, (entry.path().to_owned(), metadata)),
                };
            }
        }
        Ok(Self(files))
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().map(PathBuf::as_path)
    }

    /// A file with several names counts once.
    pub fn bytes(&self) -> u64 {
        let counted = self.0.iter().filter(|(path, _)| !NOT_COUNTED.iter().any(|folder| path.starts_with(folder)));
        let files = counted.map(|(_, (_, metadata))| metadata).filter(|metadata| metadata.is_file());
        files.map(|metadata| (metadata.ino(), metadata.len())).collect::<BTreeMap<_, _>>().values().sum()
    }

    /// One line for each account and path that the installation has put over `base`, and that `ours` lacks or has
    /// otherwise. A file that a package ships is not missed, because the builder leaves those out on purpose.
    pub fn missing_from(&self, ours: &Self, base: &Self) -> Vec<String> {
        let mut lines = Vec::new();
        for table in ["etc/passwd", "etc/group"] {
            let known = base.text(table) + &ours.text(table);
            let is_known = |line: &&str| known.lines().any(|other| other.split(':').next() == line.split(':').next());
            lines.extend(
                self.text(table).lines().filter(|line| !is_known(line)).map(|line| format!("/{table}: {line}")),
            );
        }
        let shipped = self.shipped();
        let (real_names, our_names) = (self.names(), ours.names());
        for (path, (place, _)) in &self.0 {
            let name = path.to_string_lossy();
            let is_in_base = base.0.get(path).is_some_and(|(other, _)| other == place);
            if is_in_base || name.contains("__pycache__") || is_not_missed(&name) {
                continue;
            }
            let real = self.describe(path, &real_names).unwrap_or_default();
            match ours.describe(path, &our_names) {
                None if shipped.contains(path) || base.0.contains_key(path) => {}
                None => lines.push(format!("/{name}: lacks {real}")),
                Some(found) if found != real => lines.push(format!("/{name}: has {found}, not {real}")),
                Some(_) => {}
            }
        }
        lines
    }

    fn text(&self, path: impl AsRef<Path>) -> String {
        self.0.get(path.as_ref()).and_then(|(place, _)| fs::read_to_string(place).ok()).unwrap_or_default()
    }

    fn shipped(&self) -> BTreeSet<PathBuf> {
        let lists = self.paths().filter(|path| path.starts_with("var/lib/dpkg/info"));
        let text: String =
            lists.filter(|path| path.extension() == Some("list".as_ref())).map(|path| self.text(path)).collect();
        // A package may still name /bin or /lib, which lead into /usr.
        text.lines()
            .map(|line| line.trim_start_matches('/'))
            .flat_map(|path| [path.into(), Path::new("usr").join(path)])
            .collect()
    }

    /// The names of the users and of the groups, by number. The numbers may differ between the two sides.
    fn names(&self) -> [BTreeMap<u32, String>; 2] {
        let entry = |line: &str| {
            let mut fields = line.split(':');
            let name = fields.next()?.to_owned();
            Some((fields.nth(1)?.parse().ok()?, name))
        };
        ["etc/passwd", "etc/group"].map(|table| self.text(table).lines().filter_map(entry).collect())
    }

    fn describe(&self, path: &Path, [users, groups]: &[BTreeMap<u32, String>; 2]) -> Option<String> {
        let (place, metadata) = self.0.get(path)?;
        if let Ok(target) = place.read_link() {
            let alternative = target.strip_prefix("/").ok().filter(|target| target.starts_with("etc/alternatives"));
            let chosen = alternative.and_then(|link| self.0.get(link)?.0.read_link().ok());
            return Some(format!("a link to {}", chosen.unwrap_or(target).display()));
        }
        let name = |names: &BTreeMap<u32, String>, id: u32| names.get(&id).cloned().unwrap_or_else(|| id.to_string());
        let kind = if metadata.is_dir() { "a folder".into() } else { format!("a file of {} bytes", metadata.len()) };
        let (user, group) = (name(users, metadata.uid()), name(groups, metadata.gid()));
        Some(format!("{kind} ({user}:{group} {:o})", metadata.mode() & 0o7777))
    }
}

fn is_not_missed(path: &str) -> bool {
    NOT_MISSED.iter().any(|start| path.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::survey::write_with_mode;
    use std::os::unix::fs::symlink;

    #[test]
    fn what_a_script_made_is_missed_and_what_a_package_ships_is_not() {
        let folder = tempfile::tempdir().unwrap();
        let [base, upper, ours] = ["base", "upper", "ours"].map(|name| folder.path().join(name));
        for (root, path, text) in [
            (&base, "etc/passwd", "root:x:0:0\n"),
            (&base, "usr/bin/bash", "shell"),
            (&upper, "etc/passwd", "root:x:0:0\nweb:x:100:100\n"),
            (&upper, "etc/alternatives/README", ""),
            (&upper, "usr/bin/mawk", "program"),
            (&upper, "usr/bin/helper", "script"),
            (&upper, "var/lib/dpkg/info/mawk.list", "/usr/bin/mawk\n/bin/helper\n/var\n/var/lib\n"),
            (&ours, "etc/passwd", "root:x:0:0\n"),
            (&ours, "usr/bin/mawk", "program"),
        ] {
            write_with_mode(&root.join(path), text.as_bytes(), 0o644).unwrap();
        }
        symlink("/etc/alternatives/awk", upper.join("usr/bin/awk")).unwrap();
        symlink("/usr/bin/mawk", upper.join("etc/alternatives/awk")).unwrap();

        let read = |layers: &[&PathBuf]| Files::read(&layers.iter().map(PathBuf::from).collect::<Vec<_>>()).unwrap();
        let missing = read(&[&upper, &base]).missing_from(&read(&[&ours]), &read(&[&base]));
        assert_eq!(missing, ["/etc/passwd: web:x:100:100", "/usr/bin/awk: lacks a link to /usr/bin/mawk"]);
    }
}
