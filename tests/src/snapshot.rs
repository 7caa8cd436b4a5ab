//! Comparing folders by everything that an image records of them, but for times.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Each path below a folder, with its type, mode, owner, capabilities, and contents or link target.
pub struct Snapshot(BTreeMap<PathBuf, String>);

impl Snapshot {
    pub fn of(folder: &Path) -> Self {
        let paths = walkdir::WalkDir::new(folder).min_depth(1).into_iter().map(|entry| entry.unwrap().into_path());
        Self(paths.map(|path| (path.strip_prefix(folder).unwrap().to_owned(), describe(&path))).collect())
    }

    /// Fails, naming every difference, unless `folder` is as this snapshot.
    #[track_caller]
    pub fn assert_matches(&self, folder: &Path) {
        assert!(!self.0.is_empty(), "the expected folder is empty");
        let mut found = Self::of(folder).0;
        let mut differences = String::new();
        for (path, expected) in &self.0 {
            let actual = found.remove(path).unwrap_or_else(|| "nothing".into());
            if actual != *expected {
                differences += &format!("\n{}\n  expected {expected}\n  found    {actual}", path.display());
            }
        }
        differences.extend(found.keys().map(|path| format!("\n{}\n  is not expected", path.display())));
        assert!(differences.is_empty(), "{} differs:{differences}", folder.display());
    }
}

fn describe(path: &Path) -> String {
    let metadata = path.symlink_metadata().unwrap();
    let mut text = format!("mode {:o}, owner {}:{}", metadata.mode(), metadata.uid(), metadata.gid());
    if metadata.is_symlink() {
        text += &format!(", link to {:?}", path.read_link().unwrap());
    } else if metadata.is_file() {
        let mut hasher = DefaultHasher::new();
        hasher.write(&fs::read(path).unwrap());
        let capabilities = xattr::get(path, "security.capability").unwrap();
        text += &format!(", {} bytes, hash {:x}, capabilities {capabilities:x?}", metadata.len(), hasher.finish());
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::{PermissionsExt, symlink};

    #[test]
    fn every_kind_of_change_is_a_difference() {
        let changes: [fn(&Path) -> std::io::Result<()>; 5] = [
            |folder| fs::write(folder.join("file"), "two"),
            |folder| fs::set_permissions(folder.join("file"), PermissionsExt::from_mode(0o500)),
            |folder| fs::remove_file(folder.join("link")).and_then(|()| symlink("./file", folder.join("link"))),
            |folder| fs::remove_file(folder.join("file")),
            |folder| fs::create_dir(folder.join("more")),
        ];
        for change in changes {
            let folder = crate::scratch();
            let folder = folder.path();
            fs::write(folder.join("file"), "one").unwrap();
            symlink("file", folder.join("link")).unwrap();
            let before = Snapshot::of(folder);
            before.assert_matches(folder);
            change(folder).unwrap();
            assert!(std::panic::catch_unwind(|| before.assert_matches(folder)).is_err());
        }
    }
}
