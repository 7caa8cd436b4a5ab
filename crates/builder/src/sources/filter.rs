//! `include` and `exclude`, with patterns as in `.gitignore`.

use crate::definition::{Add, At, Locate, Problem};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use scratchkit_common::{Result, ensure};
use scratchkit_tree::{ImagePath, Tree};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

pub(super) struct Filter<'a> {
    include: GlobSet,
    exclude: GlobSet,
    /// The `include` patterns, until they have matched something.
    unmatched: Vec<Option<&'a At<String>>>,
    links: Vec<ImagePath>,
}

#[derive(PartialEq)]
pub(super) enum Verdict {
    Take,
    /// Not asked for, though something below it may be.
    Pass,
    /// Excluded, with all below it.
    Drop,
}

impl<'a> Filter<'a> {
    /// A pattern may lead through the symlinks of `source`, as `/bin/ls` does where `/bin` is `/usr/bin`.
    pub(super) fn new(add: &'a Add, source: &Tree) -> Result<Self> {
        let patterns = |list: &'a Option<At<Vec<At<String>>>>| list.as_ref().map_or(&[][..], |list| list);
        let mut links = Vec::new();
        Ok(Self {
            include: compile(patterns(&add.include), source, &mut links)?,
            exclude: compile(patterns(&add.exclude), source, &mut Vec::new())?,
            unmatched: patterns(&add.include).iter().map(Some).collect(),
            links,
        })
    }

    /// Takes everything that is not excluded.
    pub(super) fn without_include(self) -> Self {
        Self { include: GlobSet::empty(), unmatched: Vec::new(), ..self }
    }

    /// The symlinks that `include` patterns led through.
    pub(super) fn links_passed(&self) -> impl Iterator<Item = ImagePath> {
        self.links.iter().cloned()
    }

    /// `path` is relative to the source's top.
    pub(super) fn judge(&mut self, path: &[u8]) -> Verdict {
        let path = OsStr::from_bytes(path);
        // Even an empty set would take the path apart first.
        if !self.exclude.is_empty() && self.exclude.is_match(path) {
            return Verdict::Drop;
        }
        if self.include.is_empty() {
            return Verdict::Take;
        }
        let matches = self.include.matches(path);
        matches.iter().for_each(|glob| self.unmatched[glob / GLOBS_PER_PATTERN] = None);
        if matches.is_empty() { Verdict::Pass } else { Verdict::Take }
    }

    /// An `include` that finds nothing would leave the image without something that it needs.
    pub(super) fn finish(self) -> Result<()> {
        match self.unmatched.into_iter().flatten().next() {
            Some(pattern) => {
                let message =
                    format!("{:?} matches nothing\nhint: patterns are relative to the source's top", **pattern);
                Err(Problem::new(pattern.span, message).into())
            }
            None => Ok(()),
        }
    }
}

/// One for the path itself, and one for all below it.
const GLOBS_PER_PATTERN: usize = 2;

fn compile(patterns: &[At<String>], source: &Tree, links: &mut Vec<ImagePath>) -> Result<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let mut add = || -> Result<()> {
            ensure!(
                !pattern.starts_with('!'),
                "a pattern cannot be negated",
                hint = "use `include` and `exclude` together"
            );
            let name = pattern.trim_end_matches('/');
            let anywhere = if name.contains('/') { "" } else { "**/" };
            let name = through_links(name.trim_start_matches("./").trim_start_matches('/'), source, links);
            let globs: [String; GLOBS_PER_PATTERN] = [format!("{anywhere}{name}"), format!("{anywhere}{name}/**")];
            for glob in globs {
                set.add(GlobBuilder::new(&glob).literal_separator(true).build()?);
            }
            Ok(())
        };
        add().locate(pattern.span)?;
    }
    Ok(set.build()?)
}

/// `pattern` with the symlinks among its leading literal folders resolved.
fn through_links(pattern: &str, source: &Tree, links: &mut Vec<ImagePath>) -> String {
    let literal = &pattern[..pattern.find(['*', '?', '[', '{', '\\']).unwrap_or(pattern.len())];
    let (folder, rest) = pattern.split_at(literal.rfind('/').unwrap_or(0));
    match source.resolve(folder) {
        Ok(found) if !found.links.is_empty() => {
            links.extend(found.links);
            let real = globset::escape(&String::from_utf8_lossy(found.path.relative()));
            format!("{real}{rest}").trim_start_matches('/').to_owned()
        }
        _ => pattern.to_owned(),
    }
}
