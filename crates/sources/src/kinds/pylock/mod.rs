//! `pylock`: the wheels of a `pylock.toml` that fit the image's Python. Its inputs are those that have a URL.

mod choose;
mod file;
mod install;
mod project;
mod scripts;
mod target;

use crate::host;
use crate::python::{Environment, Interpreter, Libc, Target};
use crate::source::{Input, Pinning, Request, Source, SourceTree, Supply};
use choose::{Chosen, Place, Wheel};
use file::LockFile;
use install::Installer;
use schemars::JsonSchema;
use scratchkit_common::{Context, Result, Span, ensure, error, threads};
use scratchkit_definition::{Parsed, Pinned};
use scratchkit_remote::{Location, Wanted};
use scratchkit_tree::{Content, Origin, Spool, Tree, digest};
use serde::Deserialize;
use std::sync::OnceLock;
use target::PythonVersion;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Pylock {
    /// Source: a pylock.toml, whose wheels are installed for the image's Python.
    pylock: String,
    /// With `pylock`: the extras to install.
    #[serde(default)]
    extras: Vec<String>,
    /// With `pylock`: the dependency groups to install, beside the default ones.
    #[serde(default)]
    groups: Vec<String>,
    /// With `pylock`: install the file's default groups. Default: true.
    default_groups: Option<bool>,
    /// With `pylock`: packages to leave out.
    #[serde(default)]
    skip: Vec<String>,
    /// With `pylock`: the version of a Python that is not from `deb`, such as "3.12.8".
    python: Option<Parsed<PythonVersion>>,
    /// With `pylock`: the C library of such a Python, such as "glibc 2.36" or "musl 1.2".
    libc: Option<Parsed<Libc>>,
    /// What `pin` chose. A definition is read anew for each platform.
    #[serde(skip)]
    chosen: OnceLock<(Target, Chosen)>,
}

impl Source for Pylock {
    fn subject(&self) -> String {
        host::portable(&self.pylock)
    }

    fn pin(&self, pinning: &mut Pinning<'_>, span: Span) -> Result<Vec<Input>> {
        let path = pinning.files.host_path(span, &self.pylock);
        let file = LockFile::read(&path)?;
        let target = target::of(pinning, self.python.as_deref(), self.libc.as_deref())?;
        let (extras, groups) = (file.extras(&self.extras)?, file.groups(&self.groups, self.default_groups)?);
        let chosen = choose::choose(&file, &path, &Environment { target, extras, groups }, &self.skip)?;

        let inputs = Vec::from_iter(chosen.wheels.iter().filter_map(input));
        if !inputs.is_empty() {
            // With their digests in it, another choice of wheels makes the lock stale.
            let all = digest::of(String::from_iter(inputs.iter().map(|it| it.pinned.digest.digest())).as_bytes());
            let source = format!("pylock {} {}", self.subject(), &all.digest()[..12]);
            pinning.lock.pin(pinning.platform, source, || Ok(inputs.iter().map(|it| it.pinned.clone()).collect()))?;
        }
        self.chosen.get_or_init(|| (target, chosen));
        Ok(inputs)
    }

    fn supply(&self, request: &Request<'_>) -> Result<Supply> {
        let (target, chosen) = self.chosen.get().expect("a source is pinned first");
        let python = Interpreter::find(request.image, Some(target.minor)).with_context(|| {
            error!(
                "the image has no python3.{} with its standard library",
                target.minor,
                hint = "add Python in an earlier entry, and let `python`, if it is set, name that one's version"
            )
        })?;
        let files = threads::map(&chosen.wheels, 1, |wheel| {
            let files = content_of(wheel, request).and_then(|content| files_of(wheel, &content, request));
            files.with_context(|| format!("cannot use {}", wheel.name))
        });

        let mut installer = Installer::new(&python, request)?;
        for (wheel, files) in chosen.wheels.iter().zip(files) {
            installer.wheel(&wheel.package, &files?).with_context(|| format!("cannot install {}", wheel.name))?;
        }
        if let Some(project) = &chosen.project {
            project.install(&mut installer, request)?;
        }
        let local = chosen.wheels.iter().filter(|wheel| matches!(wheel.place, Place::Path(_)));
        let source = SourceTree { tree: installer.finish(), ..SourceTree::default() };
        Ok(Supply { inputs: local.map(pinned).collect(), has_followed_to: true, ..Supply::derived(source.into()) }
            .or_to("/"))
    }
}

fn pinned(wheel: &Wheel) -> Pinned {
    Pinned::new(&wheel.name, wheel.digest.clone(), wheel.size)
}

fn input(wheel: &Wheel) -> Option<Input> {
    let Place::Url(url) = &wheel.place else { return None };
    let from = vec![Location::Url(url.clone())];
    Some(Input::new(
        pinned(wheel),
        Wanted { name: wheel.name.clone(), digest: wheel.digest.clone(), size: wheel.size, from },
    ))
}

fn content_of(wheel: &Wheel, request: &Request<'_>) -> Result<Content> {
    const CURE: &str = "get the wheel again, or write the pylock.toml again";
    let content = match &wheel.place {
        Place::Url(_) => {
            let download = request.downloads.iter().find(|it| it.input.pinned.digest == wheel.digest);
            download.expect("it is among the inputs").content.clone()
        }
        Place::Path(path) => {
            let metadata = path.metadata().with_context(|| {
                error!("cannot read {}", path.display(), hint = "a wheel's `path` is relative to the pylock.toml")
            })?;
            let (content, _) = host::file(path.clone(), &metadata)?;
            let actual = content.digest()?;
            ensure!(actual == wheel.digest, "its digest is {actual}, not {}", wheel.digest, hint = "{CURE}");
            content
        }
    };
    let stated = wheel.size.unwrap_or(content.size());
    ensure!(content.size() == stated, "its size is {} bytes, not {stated}", content.size(), hint = "{CURE}");
    Ok(content)
}

/// `content` has been verified.
fn files_of(wheel: &Wheel, content: &Content, request: &Request<'_>) -> Result<Tree> {
    let origin = &Origin::named("the wheel");
    let unpack = |spool: &mut Spool| Ok(vec![scratchkit_tree::unpack(content, origin, spool)?]);
    let mut trees = request.workplace.shared.unpacked.trees(&format!("wheel {}", wheel.digest), origin, unpack)?;
    trees.pop().context("the cache has something else for it")
}
