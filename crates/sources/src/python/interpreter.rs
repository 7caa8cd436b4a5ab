//! Finding Python in an image.

use scratchkit_common::Result;
use scratchkit_tree::{ImagePath, Tree};

/// A CPython 3 with its standard library.
pub struct Interpreter {
    /// As in `/usr/bin/python3.13`, with no symlink in it.
    pub path: ImagePath,
    pub minor: u64,
}

impl Interpreter {
    /// The one of this `minor` version, or with `None` the one that `python3` stands for.
    pub fn find(tree: &Tree, minor: Option<u64>) -> Option<Self> {
        let name = minor.map_or("python3".to_owned(), |minor| format!("python3.{minor}"));
        let usual = ["/usr/local/bin", "/usr/bin"].iter().find_map(|bin| Self::at(tree, format!("{bin}/{name}")));
        usual.or_else(|| {
            let named = tree.iter().filter(|(path, _)| path.name().is_some_and(|it| it.starts_with(name.as_bytes())));
            let mut all = named.filter_map(|(path, _)| Self::at(tree, path.relative()));
            all.find(|found| minor.is_none_or(|minor| minor == found.minor))
        })
    }

    /// `None` also for a copy in a virtual environment, which has no standard library beside it.
    pub fn at(tree: &Tree, path: impl AsRef<[u8]>) -> Option<Self> {
        let path = tree.resolve(path).ok().filter(|found| found.entry.content().is_some())?.path;
        let minor = str::from_utf8(path.name()?.strip_prefix(b"python3.")?).ok()?.parse().ok()?;
        let landmark = path.parent().parent().join(format!("lib/python3.{minor}/encodings")).ok()?;
        tree.resolve(landmark.relative()).is_ok().then_some(Self { path, minor })
    }

    /// Where its pip would install: the prefix, and the folder of packages.
    pub(crate) fn places(&self, tree: &Tree) -> Result<(ImagePath, ImagePath)> {
        let (prefix, minor) = (self.path.parent().parent(), self.minor);
        let package = tree.get(&self.path).and_then(|entry| entry.origin.package.as_ref());
        let is_debians = prefix.relative() == b"usr"
            && (package.is_some_and(|package| package.name.ends_with("-minimal"))
                || tree.resolve(format!("/etc/python3.{minor}")).is_ok());
        let (prefix, kind) = if is_debians { (prefix.join("local")?, "dist") } else { (prefix, "site") };
        let packages = prefix.join(format!("lib/python3.{minor}/{kind}-packages"))?;
        Ok((prefix, packages))
    }
}
