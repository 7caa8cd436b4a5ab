//! A folder's `.dockerignore`. Unlike `.gitignore`, every pattern starts at the top, and `!` also reaches into a folder
//! that is ignored.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use scratchkit_common::{Context, Result, text};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// One for the path itself, and one for all below it.
const GLOBS_PER_LINE: usize = 2;

#[derive(Default)]
pub(super) struct DockerIgnore {
    globs: GlobSet,
    /// For each line, whether it starts with `!`.
    exceptions: Vec<bool>,
    /// The way from the file's folder down to the one that is added.
    prefix: Vec<u8>,
    /// The globs that ignore the added folder itself, which its entry overrules by naming it.
    overruled: Vec<usize>,
}

impl DockerIgnore {
    pub(super) fn of(folder: &Path) -> Result<Self> {
        let path = folder.join(".dockerignore");
        if !path.is_file() {
            return Ok(Self::default());
        }
        Self::parse(&text::read(&path)?).with_context(|| format!("cannot use {}", path.display()))
    }

    /// That of `project`, as far as it is about what is in `folder`. Docker applies it to every `COPY`.
    pub(super) fn above(project: &Path, folder: &Path) -> Result<Self> {
        let (project, folder) = (project.canonicalize()?, folder.canonicalize()?);
        let Some(way) = folder.strip_prefix(&project).ok().filter(|_| folder != project) else {
            return Ok(Self::default());
        };
        let file = Self::of(&project)?;
        let mut overruled = Vec::from_iter(way.ancestors().flat_map(|folder| file.globs.matches(folder)));
        // A line that matches a folder has a twin for all below it.
        overruled.extend(overruled.clone().into_iter().map(|glob| glob - glob % GLOBS_PER_LINE));
        overruled.retain(|glob| !file.exceptions[glob / GLOBS_PER_LINE]);
        Ok(Self { prefix: [way.as_os_str().as_bytes(), b"/"].concat(), overruled, ..file })
    }

    fn parse(text: &str) -> Result<Self> {
        let (mut globs, mut exceptions) = (GlobSetBuilder::new(), Vec::new());
        for line in text.lines().filter(|line| !line.starts_with('#')).map(str::trim) {
            let mut names = Vec::new();
            for name in line.trim_start_matches('!').trim().split('/').filter(|name| !matches!(*name, "" | ".")) {
                if name == ".." {
                    names.pop();
                } else {
                    names.push(name);
                }
            }
            if names.is_empty() {
                continue;
            }
            // Docker has no alternatives in braces, and its `**` crosses folders also at the start of a name.
            let names = names.iter().map(|name| {
                name.strip_prefix("**")
                    .filter(|rest| !rest.is_empty())
                    .map_or_else(|| (*name).to_owned(), |rest| format!("**/*{rest}"))
            });
            let pattern = Vec::from_iter(names).join("/").replace('{', "[{]").replace('}', "[}]");
            for glob in [format!("{pattern}/**"), pattern] {
                globs.add(GlobBuilder::new(&glob).literal_separator(true).build()?);
            }
            exceptions.push(line.starts_with('!'));
        }
        Ok(Self { globs: globs.build()?, exceptions, ..Self::default() })
    }

    pub(super) fn ignores(&self, path: &[u8]) -> bool {
        let last = || {
            let matches = self.globs.matches(OsStr::from_bytes(&[&self.prefix, path].concat()));
            matches.into_iter().filter(|glob| !self.overruled.contains(glob)).max()
        };
        !self.exceptions.is_empty() && last().is_some_and(|glob| !self.exceptions[glob / GLOBS_PER_LINE])
    }

    /// Whether an ignored folder may still hold something that is not ignored.
    pub(super) fn has_exceptions(&self) -> bool {
        self.exceptions.contains(&true)
    }
}

#[test]
fn the_last_line_that_matches_a_path_or_its_folder_decides() {
    let file = DockerIgnore::parse("# *\n*.md\n /build/ \n!build/keep\n**/*.key\n**.pyc\n./a/../{x}\n").unwrap();
    let paths = ["a.md", "d/a.md", "build/o", "d/build/o", "build/keep/a", "build/keep/a.key", "d/e.pyc", "{x}", "x"];
    let ignored = Vec::from_iter(paths.into_iter().filter(|path| file.ignores(path.as_bytes())));
    assert_eq!(ignored, ["a.md", "build/o", "build/keep/a.key", "d/e.pyc", "{x}"]);
}
