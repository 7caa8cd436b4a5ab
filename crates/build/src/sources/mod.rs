//! `[[add]]`: each entry's one source, and the keys that go with it.

mod cargo;
mod filter;
mod local;
mod placement;

use crate::accounts::Accounts;
use crate::definition::{Add, At, Files, Locate, Problem, Span};
use anyhow::{Result, bail};
use placement::Placement;
use scratchkit_oci::{Content, Origin, Platform, Tree};
use std::path::{Path, PathBuf};

const DEFAULT_LAYER: &str = "app";

pub(crate) fn layer(add: &Add) -> &str {
    add.layer.as_ref().map_or(DEFAULT_LAYER, |name| &name.value.0.0)
}

#[derive(Clone, Copy)]
enum Source<'a> {
    Path(&'a str),
    Text(&'a str),
    Link(&'a str),
    Dir,
    Cargo(&'a str),
}

impl<'a> Source<'a> {
    fn of(add: &'a Add) -> Result<(Self, Span)> {
        let string =
            |key: &'a Option<At<String>>, source: fn(&'a str) -> Self| key.as_ref().map(|at| (source(at), at.span));
        let dir = add.dir.as_ref().filter(|dir| dir.value).map(|dir| (Self::Dir, dir.span));
        let given = [
            string(&add.path, Self::Path),
            string(&add.text, Self::Text),
            string(&add.link, Self::Link),
            dir,
            string(&add.cargo, Self::Cargo),
        ];
        let mut given = given.into_iter().flatten();
        match (given.next(), given.next()) {
            (Some((source, span)), None) => source.refuse_foreign_keys(add).map(|()| (source, span)),
            (Some((first, _)), Some((second, span))) => {
                let (first, second) = (first.key(), second.key());
                let message = format!("`{first}` and `{second}` are both sources\nhint: give each its own [[add]]");
                Err(Problem::new(span, message).into())
            }
            (None, _) => bail!("this entry has no source\nhint: give it one of path, text, link, dir and cargo"),
        }
    }

    fn key(self) -> &'static str {
        match self {
            Self::Path(_) => "path",
            Self::Text(_) => "text",
            Self::Link(_) => "link",
            Self::Dir => "dir",
            Self::Cargo(_) => "cargo",
        }
    }

    /// A key that would have no effect is a mistake.
    fn refuse_foreign_keys(self, add: &Add) -> Result<()> {
        fn span<T>(key: &Option<At<T>>) -> Option<Span> {
            key.as_ref().map(|key| key.span)
        }
        let keys: [(Option<Span>, &[&str]); 6] = [
            (span(&add.mode), &["path", "text", "dir", "cargo"]),
            (span(&add.caps), &["path", "cargo"]),
            (span(&add.include), &["path"]),
            (span(&add.exclude), &["path"]),
            (span(&add.bin), &["cargo"]),
            (span(&add.features), &["cargo"]),
        ];
        for (span, sources) in keys {
            if let Some(span) = span.filter(|_| !sources.contains(&self.key())) {
                let message =
                    format!("it has no effect on `{}`\nhint: it goes with {}", self.key(), sources.join(", "));
                return Err(Problem::new(span, message).into());
            }
        }
        Ok(())
    }

    /// It stays the same wherever the checkout is.
    fn describe(self) -> String {
        match self {
            Self::Path(path) if Path::new(path).is_absolute() => {
                format!("path .../{}", Path::new(path).file_name().unwrap_or_default().display())
            }
            Self::Path(detail) | Self::Cargo(detail) => format!("{} {detail}", self.key()),
            _ => self.key().to_owned(),
        }
    }
}

/// What every source of one platform's image needs to know.
pub(crate) struct Sources<'a> {
    pub(crate) files: &'a Files,
    pub(crate) platform: Platform,
    pub(crate) accounts: &'a Accounts,
    pub(crate) outputs: &'a [PathBuf],
}

impl Sources<'_> {
    pub(crate) fn add(&self, tree: &mut Tree, add: &Add) -> Result<()> {
        let (source, span) = Source::of(add)?;
        let origin = Origin::new(format!("{} {}", self.files.short_place(span), source.describe()), layer(add));
        let mut placement = Placement::new(tree, add, origin, self.accounts)?;
        match source {
            Source::Path(path) => local::add(&mut placement, &self.files.host_path(span, path), add, self.outputs),
            Source::Text(text) => placement.single_file(None, Content::memory(text.as_bytes().to_vec()), 0o644),
            Source::Link(target) => placement.link(target),
            Source::Dir => placement.empty_folder(),
            Source::Cargo(package) => {
                let (name, program) =
                    cargo::build(&self.files.host_path(span, ""), package, add, self.platform).at(span)?;
                placement.or_to("/usr/bin/").single_file(Some(name.as_bytes()), program, 0o755)
            }
        }
        .at(span)
    }
}
