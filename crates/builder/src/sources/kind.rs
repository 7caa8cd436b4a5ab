//! Which source an `[[add]]` has, and which keys go with it.

use super::program::Home;
use super::{image, url};
use crate::definition::{Add, At, Parsed, Problem, Span};
use scratchkit_common::{Result, bail};
use scratchkit_debian::Requirement;
use std::path::Path;

#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Path(&'a str),
    Text(&'a str),
    Link(&'a str),
    Dir,
    Cargo(&'a str),
    Url(&'a str),
    Image(&'a str),
    Deb(&'a [Parsed<Requirement>]),
    Recipe(&'a str),
    Program(&'a str),
}

/// In the table of keys, a `path` or `url` with `extract = true`.
const ARCHIVE: &str = "extract";

impl<'a> Source<'a> {
    pub(super) fn of(add: &'a Add) -> Result<(Self, Span)> {
        let string =
            |key: &'a Option<At<String>>, source: fn(&'a str) -> Self| key.as_ref().map(|at| (source(at), at.span));
        let given = [
            string(&add.path, Self::Path),
            string(&add.text, Self::Text),
            string(&add.link, Self::Link),
            add.dir.as_ref().filter(|dir| dir.value).map(|dir| (Self::Dir, dir.span)),
            string(&add.cargo, Self::Cargo),
            string(&add.url, Self::Url),
            string(&add.image, Self::Image),
            string(&add.recipe, Self::Recipe),
            string(&add.program, Self::Program),
            add.deb.as_ref().map(|packages| (Self::Deb(packages), packages.span)),
        ];
        let mut given = given.into_iter().flatten();
        match (given.next(), given.next()) {
            (Some((source, span)), None) => source.refuse_foreign_keys(add).map(|()| (source, span)),
            (Some((first, _)), Some((second, span))) => {
                let (first, second) = (first.key(), second.key());
                let message = format!("`{first}` and `{second}` are both sources\nhint: give each its own [[add]]");
                Err(Problem::new(span, message).into())
            }
            (None, _) => bail!(
                "this entry has no source",
                hint = "give it one of path, text, link, dir, cargo, url, image, deb, recipe and \
                 program"
            ),
        }
    }

    fn key(self) -> &'static str {
        match self {
            Self::Path(_) => "path",
            Self::Text(_) => "text",
            Self::Link(_) => "link",
            Self::Dir => "dir",
            Self::Cargo(_) => "cargo",
            Self::Url(_) => "url",
            Self::Image(_) => "image",
            Self::Deb(_) => "deb",
            Self::Recipe(_) => "recipe",
            Self::Program(_) => "program",
        }
    }

    /// A key that would have no effect is a mistake.
    fn refuse_foreign_keys(self, add: &Add) -> Result<()> {
        fn span<T>(key: &Option<At<T>>) -> Option<Span> {
            key.as_ref().map(|key| key.span)
        }
        const TREES: &[&str] = &["path", ARCHIVE, "image", "deb"];
        let keys: &[(Option<Span>, &[&str])] = &[
            (span(&add.mode), &["path", "text", "dir", "cargo", "url", "image", "deb", "recipe", "program"]),
            (span(&add.caps), &["path", "cargo", "url", "image", "deb", "recipe", "program"]),
            (span(&add.include), &[TREES, &["recipe"]].concat()),
            (span(&add.exclude), &[TREES, &["recipe"]].concat()),
            (span(&add.libs), TREES),
            (span(&add.dlopen), TREES),
            (span(&add.package), &["path", "text", "cargo", "url", "image", "program"]),
            (span(&add.bin), &["cargo"]),
            (span(&add.features), &["cargo"]),
            (span(&add.sha256), &["path", "url"]),
            (span(&add.extract), &["path", "url"]),
            (span(&add.strip), &[ARCHIVE]),
            (span(&add.inherit_config), &["image"]),
            (span(&add.depends), &["deb"]),
            (span(&add.without), &["deb"]),
            (span(&add.docs), &["deb"]),
            (span(&add.suite), &["deb", "recipe"]),
        ];
        for (span, sources) in keys {
            let applies = sources.contains(&self.key()) || add.extracts() && sources.contains(&ARCHIVE);
            if let Some(span) = span.filter(|_| !applies) {
                let message =
                    format!("it has no effect on `{}`\nhint: it goes with {}", self.key(), sources.join(", "));
                return Err(Problem::new(span, message).into());
            }
        }
        Ok(())
    }

    /// It stays the same wherever the checkout or the mirror is.
    pub(super) fn describe(self) -> String {
        let portable = |path: &str| match Path::new(path).file_name() {
            Some(name) if path.starts_with('/') => format!(".../{}", name.display()),
            _ => path.to_owned(),
        };
        let named = match self {
            Self::Program(text) => match Home::of(text) {
                Home::Path(path) => Self::Path(path),
                Home::Url(url) => Self::Url(url),
                Home::Image(image) => Self::Image(image),
            },
            other => other,
        };
        let detail = match named {
            Self::Path(path) | Self::Recipe(path) => portable(path),
            Self::Cargo(package) => package.to_owned(),
            Self::Url(url) => url::file_name(url).unwrap_or_default().to_owned(),
            Self::Image(text) => portable(image::on_disk(text).unwrap_or(text)),
            Self::Deb(packages) => {
                let shown = packages.iter().take(3).map(|package| package.name.as_str());
                shown.chain(packages.get(3).map(|_| "...")).collect::<Vec<_>>().join(" ")
            }
            Self::Text(_) | Self::Link(_) | Self::Dir | Self::Program(_) => String::new(),
        };
        format!("{} {detail}", self.key()).trim_end().to_owned()
    }
}
