//! `path`: a file or a folder on the host. Only names, contents, link targets and the executable bit count.

use super::filter::{Filter, Verdict};
use super::placement::Placement;
use crate::definition::{Add, Problem};
use anyhow::{Context, Result, anyhow, bail};
use scratchkit_oci::{Claim, Content, Entry};
use std::fs::{self, Metadata};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

pub(super) fn add(placement: &mut Placement<'_>, path: &Path, add: &Add, outputs: &[PathBuf]) -> Result<()> {
    let metadata = fs::metadata(path).map_err(|error| {
        let pattern = path.as_os_str().as_bytes().contains(&b'*');
        let hint = if pattern {
            "name the folder, and put patterns in `include`"
        } else {
            "`path` is relative to the definition"
        };
        anyhow!("cannot read {}: {error}\nhint: {hint}", path.display())
    })?;
    if metadata.is_dir() {
        return add_folder(placement, path, add, outputs);
    }
    if let Some(patterns) = add.include.as_ref().or(add.exclude.as_ref()) {
        let message =
            format!("{} is one file, so there is nothing to choose from\nhint: remove this key", path.display());
        return Err(Problem::new(patterns.span, message).into());
    }
    let (content, mode) = file(path.to_owned(), &metadata)?;
    placement.single_file(path.file_name().map(OsStrExt::as_bytes), content, mode)
}

fn add_folder(placement: &mut Placement<'_>, top: &Path, add: &Add, outputs: &[PathBuf]) -> Result<()> {
    let (to, origin) = (placement.to()?, placement.origin.clone());
    let outputs: Vec<Metadata> = outputs.iter().filter_map(|output| output.metadata().ok()).collect();
    let folder = || Entry::folder(Claim::Exists, 0o755, &origin);
    let mut filter = Filter::new(add)?;
    // The folders above the current entry that are added only if something in them is.
    let mut passed = vec![Some(to.clone())];
    let mut walk = WalkDir::new(top).min_depth(1).sort_by_file_name().into_iter();
    while let Some(found) = walk.next() {
        let found = found.with_context(|| format!("cannot read the folder {}", top.display()))?;
        let relative = found.relative_path().as_os_str().as_bytes();
        let verdict = filter.judge(relative);
        if verdict == Verdict::Drop {
            if found.file_type().is_dir() {
                walk.skip_current_dir();
            }
            continue;
        }
        let path = to.join(relative)?;
        passed.truncate(found.depth());
        if verdict == Verdict::Pass {
            passed.push(Some(path));
            continue;
        }
        for parent in passed.iter_mut().filter_map(Option::take) {
            placement.put(&parent, folder())?;
        }
        passed.push(None);
        let host = found.into_path();
        let metadata = fs::symlink_metadata(&host).with_context(|| format!("cannot read {}", host.display()))?;
        if outputs.iter().any(|output| (output.dev(), output.ino()) == (metadata.dev(), metadata.ino())) {
            bail!(
                "the output {} is inside this input\nhint: write it elsewhere, or add it to `exclude`",
                host.display()
            );
        }
        let entry = if metadata.is_dir() {
            folder()
        } else if metadata.is_symlink() {
            Entry::symlink(fs::read_link(&host)?.into_os_string().into_vec(), &origin)
        } else {
            let (content, mode) = file(host, &metadata)?;
            Entry::file(content, mode, &origin)
        };
        placement.put(&path, entry)?;
    }
    placement.put(&to, folder())?;
    filter.finish()
}

fn file(path: PathBuf, metadata: &Metadata) -> Result<(Content, u32)> {
    if !metadata.is_file() {
        bail!("{} is a device, a pipe or a socket\nhint: leave it out with `exclude`", path.display());
    }
    // The owner's bit alone, as git has it: the others depend on the umask of the checkout.
    let mode = if metadata.mode() & 0o100 == 0 { 0o644 } else { 0o755 };
    Ok((Content::host(path, metadata), mode))
}
