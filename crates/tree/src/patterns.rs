//! The patterns of `include`, `exclude` and `waive`, which are those of `.gitignore`.

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use scratchkit_common::{Result, ensure};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

#[derive(Clone)]
pub struct Patterns(Gitignore);

impl Patterns {
    pub fn new<'a>(patterns: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let mut builder = GitignoreBuilder::new(".");
        builder.allow_unclosed_class(false);
        for pattern in patterns {
            let (negation, name) = pattern.strip_prefix('!').map_or(("", pattern), |name| ("!", name));
            ensure!(
                !name.trim_matches(['/', '.', ' ']).is_empty(),
                "{pattern:?} names no path",
                hint = "`*` matches all"
            );
            // People write `./` for the top, and a list has no comments.
            let name = name.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(name);
            builder.add_line(None, &format!("{negation}{}{name}", if name.starts_with('#') { "\\" } else { "" }))?;
        }
        Ok(Self(builder.build()?))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What the last pattern that matches `path` itself says: false if it is negated. `path` is relative to the top.
    pub fn last_match(&self, path: &[u8], is_folder: bool) -> Option<bool> {
        match self.0.matched(OsStr::from_bytes(path), is_folder) {
            Match::None => None,
            found => Some(found.is_ignore()),
        }
    }

    /// Whether they match `path`, or a folder above it.
    pub fn cover(&self, path: &[u8], is_folder: bool) -> bool {
        self.0.matched_path_or_any_parents(OsStr::from_bytes(path), is_folder).is_ignore()
    }
}

#[test]
fn patterns_are_those_of_gitignore() {
    let patterns = Patterns::new(["build/", "./top", "*.log", "!keep.log", "#notes", "docs/**/*.md"]).unwrap();
    for (path, is_folder, expected) in [
        ("a/build", true, true),
        ("a/build", false, false),
        ("a/build/x", false, true),
        ("top", false, true),
        ("a/top", false, false),
        ("a/b.log", false, true),
        ("a/keep.log", false, false),
        ("#notes", false, true),
        ("docs/a/b.md", false, true),
    ] {
        assert_eq!(patterns.cover(path.as_bytes(), is_folder), expected, "{path}");
    }
}
