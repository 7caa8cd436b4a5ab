//! `include` and `exclude`, with patterns as in `.gitignore`.

use crate::definition::{Add, At, Locate, Problem};
use anyhow::{Result, ensure};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

pub(super) struct Filter<'a> {
    include: GlobSet,
    exclude: GlobSet,
    /// The `include` patterns, until they have matched something.
    unmatched: Vec<Option<&'a At<String>>>,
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
    pub(super) fn new(add: &'a Add) -> Result<Self> {
        let patterns = |list: &'a Option<At<Vec<At<String>>>>| list.as_ref().map_or(&[][..], |list| list);
        Ok(Self {
            include: compile(patterns(&add.include))?,
            exclude: compile(patterns(&add.exclude))?,
            unmatched: patterns(&add.include).iter().map(Some).collect(),
        })
    }

    /// `path` is relative to the source's top.
    pub(super) fn judge(&mut self, path: &[u8]) -> Verdict {
        let path = OsStr::from_bytes(path);
        if self.exclude.is_match(path) {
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

fn compile(patterns: &[At<String>]) -> Result<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let mut add = || -> Result<()> {
            ensure!(
                !pattern.starts_with('!'),
                "a pattern cannot be negated\nhint: use `include` and `exclude` together"
            );
            let name = pattern.trim_end_matches('/');
            let anywhere = if name.contains('/') { "" } else { "**/" };
            let name = name.trim_start_matches("./").trim_start_matches('/');
            let globs: [String; GLOBS_PER_PATTERN] = [format!("{anywhere}{name}"), format!("{anywhere}{name}/**")];
            for glob in globs {
                set.add(GlobBuilder::new(&glob).literal_separator(true).build()?);
            }
            Ok(())
        };
        add().at(pattern.span)?;
    }
    Ok(set.build()?)
}
