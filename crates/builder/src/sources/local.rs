//! `path`: a file or a folder on the host. Only names, contents, link targets and the executable bit count.

use super::filter::{Filter, Verdict};
use super::placement::Placement;
use crate::definition::{Add, Problem};
use scratchkit_common::{Context, Result, bail, error, threads};
use scratchkit_tree::{Claim, Content, Entry, ImagePath, Kind, Meta, OnConflict, Origin, Tree};
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const ENTRIES_WORTH_A_THREAD: usize = 128;

pub(super) fn metadata(path: &Path) -> Result<Metadata> {
    fs::metadata(path).map_err(|error| {
        let pattern = path.as_os_str().as_bytes().contains(&b'*');
        let hint = if pattern {
            "name the folder, and put patterns in `include`"
        } else if path.to_string_lossy().contains("://") {
            "for a download, use `url`"
        } else {
            "`path` is relative to the definition"
        };
        error!("cannot read {}: {error}", path.display(), hint = "{hint}")
    })
}

/// A build must not replace, or pack, what it is made from.
pub(crate) fn refuse_output(input: &Path, outputs: &[PathBuf]) -> Result<()> {
    let identity = |path: &Path| path.metadata().ok().map(|found| (found.dev(), found.ino()));
    let input_identity = identity(input);
    if input_identity.is_some() && outputs.iter().any(|output| identity(output) == input_identity) {
        bail!("{} is both an input and an output of this build", input.display(), hint = "write the output elsewhere");
    }
    Ok(())
}

/// `path` is one file.
pub(super) fn refuse_choosing(path: &Path, add: &Add) -> Result<()> {
    let patterns = add.include.as_ref().or(add.exclude.as_ref()).map(|patterns| patterns.span);
    let libraries = add.libs.as_ref().map(|libs| libs.span).or(add.dlopen.as_ref().map(|names| names.span));
    let Some(span) = patterns.or(libraries) else { return Ok(()) };
    let cure = "name a folder, or set `extract = true` for an archive; libraries can also come from `deb` or `image`";
    Err(Problem::new(span, format!("{} is one file, so there is nothing to choose from\nhint: {cure}", path.display()))
        .into())
}

pub(super) fn add_folder(placement: &mut Placement<'_>, top: &Path, outputs: &[PathBuf]) -> Result<()> {
    let (to, origin) = (placement.to()?, placement.origin.clone());
    let filter = Filter::new(placement.add, &Tree::default())?;
    walk(top, &to, filter, &origin, outputs, &mut |path, entry| placement.put(path, entry))
}

/// All that is not excluded, so that libraries can be looked up in it.
pub(super) fn whole_folder(top: &Path, placement: &Placement<'_>, outputs: &[PathBuf]) -> Result<Tree> {
    let mut tree = Tree::default();
    let filter = Filter::new(placement.add, &tree)?.without_include();
    let mut keep = |path: &ImagePath, entry| tree.insert(path, entry, OnConflict::Unpack).map(drop);
    walk(top, &ImagePath::ROOT, filter, &placement.origin, outputs, &mut keep)?;
    Ok(tree)
}

fn walk(
    top: &Path,
    to: &ImagePath,
    mut filter: Filter<'_>,
    origin: &Arc<Origin>,
    outputs: &[PathBuf],
    put: &mut dyn FnMut(&ImagePath, Entry) -> Result<()>,
) -> Result<()> {
    let outputs: Vec<Metadata> = outputs.iter().filter_map(|output| output.metadata().ok()).collect();
    let folder = || Entry::folder(Claim::Exists, 0o755, origin);
    // The folders above the current entry that are added only if something in them is.
    let mut passed = vec![Some(to.clone())];
    let mut levels = vec![Level::read(top.to_owned(), Vec::new())?];
    while let Some(level) = levels.last_mut() {
        let Some((name, metadata)) = level.entries.pop() else {
            levels.pop();
            continue;
        };
        let (host, relative) = (level.host.join(&name), [&level.prefix, name.as_bytes()].concat());
        let verdict = filter.judge(&relative);
        let is_gone = || matches!(&*metadata, Err(error) if error.kind() == io::ErrorKind::NotFound);
        if verdict == Verdict::Drop || verdict == Verdict::Pass && is_gone() {
            continue;
        }
        let metadata = metadata.with_context(|| format!("cannot read {}", host.display()))?;
        let path = to.join(&relative)?;
        passed.truncate(levels.len());
        if metadata.is_dir() {
            levels.push(Level::read(host.clone(), [&relative[..], b"/"].concat())?);
        }
        if verdict == Verdict::Pass {
            passed.push(Some(path));
            continue;
        }
        for parent in passed.iter_mut().filter_map(Option::take) {
            put(&parent, folder())?;
        }
        passed.push(None);
        if outputs.iter().any(|output| (output.dev(), output.ino()) == (metadata.dev(), metadata.ino())) {
            bail!(
                "the output {} is inside this input",
                host.display(),
                hint = "write it elsewhere, or add it to `exclude`"
            );
        }
        let entry = if metadata.is_dir() {
            folder()
        } else if metadata.is_symlink() {
            Entry::symlink(fs::read_link(&host)?.into_os_string().into_vec(), origin)
        } else if !metadata.is_file() {
            Entry { kind: Kind::Special, meta: Meta::with_mode(0), origin: origin.clone() }
        } else {
            let (content, mode) = file(host, &metadata)?;
            Entry::file(content, mode, origin)
        };
        put(&path, entry)?;
    }
    put(to, folder())?;
    filter.finish()
}

/// One folder of a walk. Unlike walkdir, this asks for metadata relative to the open folder, and a rebuild of many files
/// consists mostly of those calls.
struct Level {
    host: PathBuf,
    /// What precedes a name in its path from the top.
    prefix: Vec<u8>,
    /// The first name comes last.
    entries: Vec<(OsString, Box<io::Result<Metadata>>)>,
}

impl Level {
    fn read(host: PathBuf, prefix: Vec<u8>) -> Result<Self> {
        let listed = fs::read_dir(&host).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let listed = listed.with_context(|| format!("cannot read the folder {}", host.display()))?;
        let mut entries =
            threads::map(&listed, ENTRIES_WORTH_A_THREAD, |entry| (entry.file_name(), Box::new(entry.metadata())));
        entries.sort_unstable_by(|(a, _), (b, _)| b.cmp(a));
        Ok(Self { host, prefix, entries })
    }
}

pub(super) fn file(path: PathBuf, metadata: &Metadata) -> Result<(Content, u32)> {
    if !metadata.is_file() {
        bail!("{} is a device, a pipe or a socket", path.display(), hint = "name a regular file or a folder");
    }
    Ok((Content::input(path, metadata), plain_mode(metadata.mode())))
}

/// The owner's executable bit alone counts, as in git: the other bits depend on a umask.
pub(super) fn plain_mode(mode: u32) -> u32 {
    if mode & 0o100 == 0 { 0o644 } else { 0o755 }
}
