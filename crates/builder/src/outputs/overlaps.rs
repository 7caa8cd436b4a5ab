//! The files that an output must not replace.

use scratchkit_common::{Result, WholeFile, bail, ensure};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// A device and an inode.
type FileIdentity = (u64, u64);

/// No output may replace another, a part of a layout, or some definition or lock.
pub(super) fn refuse_overlaps(files: &[(&'static str, PathBuf)], layout: Option<&Path>) -> Result<()> {
    let layout = layout.map(real_path).transpose()?;
    let mut seen: Vec<(&str, PathBuf, Option<FileIdentity>)> = Vec::new();
    for &(flag, ref path) in files {
        let (real, found, shown) = (real_path(path)?, path.metadata().ok(), path.display());
        if found.as_ref().is_some_and(|found| !found.is_file() && !found.is_dir()) {
            continue;
        }
        ensure!(!path.is_dir(), "{shown} is a folder", hint = "{flag} takes a file's name");
        refuse_definition(flag, path)?;
        let identity = found.map(|found| (found.dev(), found.ino()));
        if let Some((other, ..)) =
            seen.iter().find(|(_, at, same)| *at == real || identity.is_some() && *same == identity)
        {
            bail!("{other} and {flag} name one file, {shown}", hint = "give each its own");
        }
        let is_ours =
            |name: &str| ["index.json", "oci-layout", "blobs"].contains(&name) || name.starts_with("scratchkit-");
        let inside = layout.as_ref().and_then(|layout| real.strip_prefix(layout).ok());
        let is_of_layout =
            inside.is_some_and(|inside| inside.iter().next().is_none_or(|name| is_ours(&name.to_string_lossy())));
        ensure!(
            !is_of_layout,
            "{flag} names {shown}, which is part of the layout that --out names",
            hint = "give it another name"
        );
        let is_of = |top: &Path| {
            let first = real.strip_prefix(top).ok().and_then(|inside| inside.iter().next());
            top.join("oci-layout").is_file() && first.is_some_and(|name| is_ours(&name.to_string_lossy()))
        };
        ensure!(
            !real.ancestors().any(is_of),
            "{flag} names {shown}, which is part of a layout",
            hint = "give it another name"
        );
        seen.push((flag, real, identity));
    }
    Ok(())
}

/// With symlinks resolved, also where their targets do not exist yet.
fn real_path(path: &Path) -> Result<PathBuf> {
    let path = WholeFile::target(path).or_else(|_| std::path::absolute(path))?;
    let existing =
        path.ancestors().find_map(|folder| Some(folder.canonicalize().ok()?.join(path.strip_prefix(folder).ok()?)));
    Ok(existing.unwrap_or(path))
}

/// `--sbom debug.toml` is a slip that is easy to make, since other builders take `--sbom` without a value.
pub fn refuse_definition(flag: &str, path: &Path) -> Result<()> {
    let is_definition = |path: &Path| {
        path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml") || it.eq_ignore_ascii_case("lock"))
    };
    ensure!(
        !path.canonicalize().is_ok_and(|real| is_definition(path) || is_definition(&real)),
        "{flag} would replace {}, which is a definition or a lock",
        path.display(),
        hint = "{flag} takes the name of the file to write"
    );
    Ok(())
}
