//! Which packages of a `pylock.toml` an image gets, and which wheel of each.

use super::file::{Archive, LockFile, Package, among};
use super::project::Project;
use crate::download;
use crate::python::{Environment, Target, is_among, normalized};
use scratchkit_common::{Context, Error, Result, bail, ensure, error};
use scratchkit_definition::parse_sha256;
use scratchkit_oci::Digest;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

/// How many of a package's wheels a message lists.
const SHOWN: usize = 8;

#[derive(Default)]
pub(super) struct Chosen {
    /// By the name of their package.
    pub(super) wheels: Vec<Wheel>,
    pub(super) project: Option<Project>,
}

pub(super) struct Wheel {
    /// Normalized.
    pub(super) package: String,
    /// Of the file.
    pub(super) name: String,
    pub(super) digest: Digest,
    pub(super) size: Option<u64>,
    pub(super) place: Place,
}

pub(super) enum Place {
    Url(String),
    Path(PathBuf),
}

/// `path` is that of `file`.
pub(super) fn choose(file: &LockFile, path: &Path, environment: &Environment, skip: &[String]) -> Result<Chosen> {
    let (target, folder) = (&environment.target, path.with_file_name("."));
    check_python("the file", file.requires_python.as_deref(), target)?;
    let met = file.environments.iter().map(|marker| environment.meets(marker)).collect::<Result<Vec<_>>>()?;
    ensure!(
        met.is_empty() || met.contains(&true),
        "the file is for {}, and the image has {target}",
        file.environments.join(", or for "),
        hint = "{}",
        lock_again(target)
    );

    let skip = among("package", skip, &Vec::from_iter(file.packages.iter().map(|package| package.name.clone())))?;
    let mut packages = BTreeMap::new();
    for package in &file.packages {
        let name = normalized(&package.name);
        let is_wanted = package.marker.as_ref().map_or(Ok(true), |marker| environment.meets(marker));
        if is_wanted.with_context(|| format!("the package {name}"))? && !skip.contains(&name) {
            check_python(&name, package.requires_python.as_deref(), target)?;
            ensure!(
                packages.insert(name, package).is_none(),
                "the file has {} twice for {target}",
                package.name,
                hint = "choose no extras or groups that conflict, or write the file again"
            );
        }
    }

    let mut chosen = Chosen::default();
    for (name, package) in packages {
        let Package { vcs, directory, archive, sdist, wheels, .. } = package;
        let sources = [vcs.is_some(), directory.is_some(), archive.is_some(), sdist.is_some() || !wheels.is_empty()];
        ensure!(
            sources.iter().filter(|it| **it).count() <= 1,
            "{name} has more than one of `vcs`, `directory`, `archive` and `wheels`",
            hint = "write the file again"
        );
        if let Some(project) = directory.as_ref().and_then(|directory| Project::at(&name, directory, &folder)) {
            chosen.project = Some(project);
            continue;
        }
        let names = Vec::from_iter(wheels.iter().chain(archive).map(|archive| (file_name(archive), archive)));
        let ranked = names.iter().filter_map(|(name, archive)| {
            let (build, tags) = parts(name)?;
            Some(((target.rank(tags)?, Reverse(build), name), archive))
        });
        let Some(((.., file_name), archive)) = ranked.min_by_key(|(rank, _)| *rank) else {
            let tags = Vec::from_iter(names.iter().filter_map(|(name, _)| Some(parts(name)?.1)));
            return Err(no_wheel(file, package, &tags, target));
        };
        let wheel = wheel(name, file_name, archive, &folder);
        chosen.wheels.push(wheel.with_context(|| format!("cannot use {file_name}"))?);
    }
    Ok(chosen)
}

fn check_python(subject: &str, wanted: Option<&str>, target: &Target) -> Result<()> {
    let Some(wanted) = wanted else { return Ok(()) };
    ensure!(
        is_among(target.release(), wanted).with_context(|| format!("`requires-python` of {subject}"))?,
        "{subject} requires Python {wanted}, and the image has {target}",
        hint = "let the project's `requires-python` admit that one, and {}",
        lock_again(target)
    );
    Ok(())
}

fn lock_again(target: &Target) -> String {
    format!(
        "lock for every platform, with `uv export --format pylock.toml -o pylock.toml` or `uv pip compile --universal \
         --python-version 3.{} requirements.txt -o pylock.toml`",
        target.minor
    )
}

fn file_name(archive: &Archive) -> String {
    let of_path = || Some(archive.path.as_ref()?.rsplit(['/', '\\']).next()?.to_owned());
    let of_url = || String::from_utf8(download::saved_name(archive.url.as_ref()?)?).ok();
    archive.name.clone().or_else(of_path).or_else(of_url).unwrap_or_default()
}

/// The build number and the tags of `NAME-VERSION[-BUILD]-PYTHON-ABI-PLATFORM.whl`.
fn parts(file_name: &str) -> Option<((Option<u64>, &str), &str)> {
    let rest = file_name.strip_suffix(".whl").filter(|name| !name.contains('/'))?.splitn(3, '-').nth(2)?;
    let (build, tags) = if rest.matches('-').count() == 3 { rest.split_once('-')? } else { ("", rest) };
    let suffix = build.trim_start_matches(|it: char| it.is_ascii_digit());
    Some(((build[..build.len() - suffix.len()].parse().ok(), suffix), tags))
}

fn wheel(package: String, name: &str, archive: &Archive, folder: &Path) -> Result<Wheel> {
    let (_, hash) = archive.hashes.iter().find(|(kind, _)| kind.eq_ignore_ascii_case("sha256")).with_context(|| {
        error!("it has no `sha256` among its `hashes`", hint = "lock against an index that states one, or add it")
    })?;
    let place = match (&archive.path, &archive.url) {
        (Some(path), _) => Place::Path(folder.join(path.replace('\\', "/"))),
        (None, Some(url)) => match url.strip_prefix("file://") {
            Some(path) => Place::Path(local_file(path, folder)),
            None => download::check(url).map(|()| Place::Url(url.clone()))?,
        },
        (None, None) => bail!("it has neither `url` nor `path`", hint = "write the file again"),
    };
    Ok(Wheel { package, name: name.to_owned(), digest: parse_sha256(hash)?, size: archive.size, place })
}

/// pip and uv write what `--find-links` found as an absolute URL, which holds for one checkout only. The hash tells
/// whether a file with the same end of its path below `folder` is the same wheel.
fn local_file(url_path: &str, folder: &Path) -> PathBuf {
    let path = PathBuf::from(OsString::from_vec(percent_encoding::percent_decode_str(url_path).collect()));
    let mut places = (0..path.iter().count()).map(|skipped| folder.join(PathBuf::from_iter(path.iter().skip(skipped))));
    places.find(|place| place.is_file()).unwrap_or(path)
}

/// `tags` are those of the wheels that it does have.
fn no_wheel(file: &LockFile, package: &Package, tags: &[&str], target: &Target) -> Error {
    let name = &package.name;
    let subject = package.version.as_ref().map_or(name.clone(), |version| format!("{name} {version}"));
    let build = format!(
        "build its wheel with `pip wheel` and lock that file with `--find-links`, or leave it out with skip = [{name:?}]"
    );
    if tags.is_empty() {
        let kind = match package {
            Package { vcs: Some(_), .. } => "a repository",
            Package { directory: Some(_), .. } => "a folder",
            Package { sdist: None, archive: None, .. } => "a name",
            _ => "an archive",
        };
        return error!(
            "{subject} has no wheel: it is locked as {kind}, and scratchkit builds no source code",
            hint = "lock a version that has a wheel, {build}"
        );
    }
    let hint = if file.created_by == "pip" {
        format!(
            "`pip lock` writes a file for one Python and one platform only, those that it runs on; run it with Python \
             3.{} on {}, or {}",
            target.minor,
            target.platform,
            lock_again(target)
        )
    } else {
        format!("{}; if it has no such wheel, lock another version, {build}", lock_again(target))
    };
    // Those that nearly fit come first.
    let mut tags = tags.to_vec();
    tags.sort_by_key(|tags| (!tags.contains("linux"), !tags.ends_with(target.machine())));
    let more = (tags.len() > SHOWN).then(|| format!("  and {} more", tags.len() - SHOWN));
    error!("{subject} has no wheel for {target}", hint = "{hint}")
        .with_details(tags.iter().take(SHOWN).map(|tags| format!("  it has {tags}")).chain(more))
}
