//! The definitions that come with the builder, and the files that they add.

use scratchkit_common::{Context, Result, TempFolder, error, spelling};
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

/// What the name of a shipped image starts with, where a definition's path may stand.
pub const BUILTIN: &str = "builtin:";

/// Everything below the repository's folder `images`, by its path from there.
#[derive(Clone, Copy)]
pub struct Shipped(pub &'static [(&'static str, ShippedFile)]);

pub enum ShippedFile {
    Plain(&'static [u8]),
    Executable(&'static [u8]),
    Link(&'static str),
}

impl Shipped {
    fn names(self) -> impl Iterator<Item = &'static str> {
        self.0.iter().filter_map(|(path, _)| path.strip_suffix("/image.toml"))
    }

    /// The path and the bytes of the image `name`'s definition.
    pub(crate) fn image(self, name: &str) -> Result<(&'static str, &'static [u8])> {
        let found = self.names().find(|known| known.eq_ignore_ascii_case(name));
        found.and_then(|name| self.file(&format!("{name}/image.toml"))).with_context(|| {
            error!("there is no shipped image {name:?}", hint = "{}", spelling::suggest(name, self.names()))
        })
    }

    pub(crate) fn file(self, path: &str) -> Option<(&'static str, &'static [u8])> {
        self.0.iter().find_map(|(known, file)| match file {
            ShippedFile::Plain(bytes) if *known == path => Some((*known, *bytes)),
            _ => None,
        })
    }

    /// Where `path` leads from the shipped definition `from`, if a file or a folder is there.
    pub(crate) fn find(self, from: &str, path: &str) -> Option<String> {
        let mut names = Vec::from_iter(from.split('/'));
        names.pop();
        for name in path.split('/') {
            match name {
                ".." => drop(names.pop()?),
                // An absolute path, or the folder itself, which is never added whole.
                "" | "." => return None,
                name => names.push(name),
            }
        }
        let found = names.join("/");
        self.0.iter().any(|(path, _)| Path::new(path).starts_with(&found)).then_some(found)
    }

    /// Writes what lies at and below each of `tops` into a temporary folder, for sources and tests to read.
    pub(crate) fn unpack(self, tops: &[String]) -> Result<TempFolder> {
        let write = || -> Result<TempFolder> {
            let folder = TempFolder::new_in(&std::env::temp_dir())?;
            for (path, file) in
                self.0.iter().filter(|(path, _)| tops.iter().any(|top| Path::new(path).starts_with(top)))
            {
                let path = folder.path().join(path);
                fs::create_dir_all(path.with_file_name(""))?;
                let (bytes, mode) = match file {
                    ShippedFile::Plain(bytes) => (bytes, 0o644),
                    ShippedFile::Executable(bytes) => (bytes, 0o755),
                    ShippedFile::Link(target) => {
                        symlink(target, path)?;
                        continue;
                    }
                };
                fs::write(&path, bytes)?;
                fs::set_permissions(path, Permissions::from_mode(mode))?;
            }
            Ok(folder)
        };
        write().context("cannot write the files of a shipped image").hint("TMPDIR chooses the folder")
    }
}
