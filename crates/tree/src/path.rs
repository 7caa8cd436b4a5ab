use scratchkit_common::{Error, Result, ensure};
use std::fmt;

/// Linux's own limits on a name and on a whole path.
const MAX_NAME: usize = 255;
const MAX_PATH: usize = 4095;

/// An absolute path inside an image, with no `.`, `..` or empty part. It is never a path on the host.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ImagePath {
    /// The names joined by `/`, with no leading one, as a layer spells them.
    relative: Vec<u8>,
}

impl ImagePath {
    pub const ROOT: Self = Self { relative: Vec::new() };

    /// Reads a path from the root, with or without its leading `/`.
    pub fn parse(text: impl AsRef<[u8]>) -> Result<Self> {
        Self::ROOT.join(text)
    }

    /// Appends `more`, which cannot lead outside `self`.
    pub fn join(&self, more: impl AsRef<[u8]>) -> Result<Self> {
        let mut joined = Self { relative: Vec::with_capacity(self.relative.len() + 1 + more.as_ref().len()) };
        joined.relative.extend_from_slice(&self.relative);
        joined.extend(more.as_ref()).map(|()| joined)
    }

    pub(crate) fn extend(&mut self, more: &[u8]) -> Result<()> {
        let shown = || String::from_utf8_lossy(&more[..more.len().min(300)]);
        for name in names(more) {
            ensure!(name != b"..", "the path {:?} contains `..`", shown(), hint = "spell it out without `..`");
            ensure!(!name.contains(&0), "the path {:?} contains a zero byte", shown());
            ensure!(name.len() <= MAX_NAME, "a name in {:?} is longer than Linux's {MAX_NAME} bytes", shown());
            self.push(name);
        }
        ensure!(self.relative.len() < MAX_PATH, "the path {:?} is longer than Linux's {MAX_PATH} bytes", shown());
        Ok(())
    }

    /// Where a symlink at this path points, by its text alone.
    pub fn link_target(&self, target: &[u8]) -> Self {
        let mut path = if target.starts_with(b"/") { Self::ROOT } else { self.parent() };
        names(target).for_each(|name| if name == b".." { path.pop() } else { path.push(name) });
        path
    }

    pub fn is_root(&self) -> bool {
        self.relative.is_empty()
    }

    pub fn name(&self) -> Option<&[u8]> {
        self.names().next_back()
    }

    /// The root is its own parent.
    pub fn parent(&self) -> Self {
        let mut parent = self.clone();
        parent.pop();
        parent
    }

    pub fn names(&self) -> impl DoubleEndedIterator<Item = &[u8]> {
        names(&self.relative)
    }

    /// The path without its leading `/`.
    pub fn relative(&self) -> &[u8] {
        &self.relative
    }

    pub(crate) fn push(&mut self, name: &[u8]) {
        if !self.is_root() {
            self.relative.push(b'/');
        }
        self.relative.extend_from_slice(name);
    }

    pub(crate) fn pop(&mut self) {
        self.relative.truncate(self.relative.iter().rposition(|byte| *byte == b'/').unwrap_or(0));
    }
}

pub(crate) fn names(path: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    path.split(|byte| *byte == b'/').filter(|name| !matches!(*name, b"" | b"."))
}

impl std::str::FromStr for ImagePath {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text)
    }
}

impl fmt::Display for ImagePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("/{}", String::from_utf8_lossy(&self.relative)))
    }
}

impl fmt::Debug for ImagePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "/{}", self.relative.escape_ascii())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_path_are_equal() {
        for text in ["/usr/bin", "usr/bin/", "./usr//./bin"] {
            assert_eq!(ImagePath::parse(text).unwrap().to_string(), "/usr/bin");
        }
    }

    #[test]
    fn what_linux_cannot_hold_or_leads_outside_is_refused() {
        for text in ["../x", "/a/../b", "a\0b", &"n".repeat(256), &"n/".repeat(3000)] {
            assert!(ImagePath::parse(text).is_err(), "{text}");
        }
    }
}
