//! Output files that are either whole or untouched, also after a crash or on a full disk.

use crate::{Context, Result, TempFolder, ensure};
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

const STAGED_NAME: &str = "file";
/// Linux's own limit for one lookup.
const MAX_LINKS: usize = 40;

/// A file that is written under a temporary name. Dropping it leaves an earlier file as it was.
pub struct WholeFile {
    /// As the user wrote it.
    path: PathBuf,
    /// The regular file that `path` leads to, or `None` for a pipe or a device, which cannot be replaced.
    target: Option<PathBuf>,
    folder: TempFolder,
}

impl WholeFile {
    /// Fails now if the file could not be written later. A symlink is written through, and missing folders are made.
    pub fn create(path: &Path) -> Result<Self> {
        let create = || -> Result<Self> {
            ensure!(!path.is_dir(), "it is a folder", hint = "give the name of a file");
            let target = regular_target(path)?;
            let parent = target.as_deref().and_then(Path::parent).map_or_else(tempfile::env::temp_dir, Path::to_owned);
            Ok(Self { path: path.to_owned(), target, folder: TempFolder::new_in(&parent)? })
        };
        create().with_context(|| format!("cannot write {}", path.display()))
    }

    /// Creates, fills and commits one.
    pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
        let file = Self::create(path)?;
        file.fill(|out| Ok(out.write_all(bytes)?))?;
        file.commit()
    }

    /// Writes the contents, which stay out of sight until [`commit`](Self::commit).
    pub fn fill(&self, write: impl FnOnce(&mut BufWriter<File>) -> Result<()>) -> Result<()> {
        let fill = || -> Result<()> {
            let mut out = BufWriter::new(File::create(self.folder.path().join(STAGED_NAME))?);
            write(&mut out)?;
            out.flush()?;
            if let Some(earlier) = self.target.as_ref().and_then(|target| target.metadata().ok()) {
                out.get_ref().set_permissions(earlier.permissions())?;
            }
            Ok(out.get_ref().sync_all()?)
        };
        fill().with_context(|| format!("cannot write {}", self.path.display()))
    }

    pub fn commit(self) -> Result<()> {
        let staged = self.folder.path().join(STAGED_NAME);
        let stream = || io::copy(&mut File::open(&staged)?, &mut File::options().append(true).open(&self.path)?);
        let committed = self.target.as_ref().map_or_else(|| stream().map(drop), |target| fs::rename(&staged, target));
        committed.with_context(|| format!("cannot write {}", self.path.display()))
    }
}

/// Follows symlinks also where their target does not exist yet.
fn regular_target(path: &Path) -> Result<Option<PathBuf>> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let folder = path.parent().context("it has no folder")?;
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        // `/dev/stdout` leads here. Whoever opened that file would not see one that takes its place.
        if folder.starts_with("/proc") {
            return Ok(None);
        }
        match path.symlink_metadata() {
            Ok(found) if found.is_symlink() => path = folder.join(fs::read_link(&path)?),
            Ok(found) if !found.is_file() => return Ok(None),
            _ => return Ok(Some(folder.join(path.file_name().context("it names no file")?))),
        }
    }
    crate::bail!("its symlinks lead in a circle")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_is_written_through_and_a_failure_leaves_the_old_file_alone() {
        let folder = tempfile::tempdir().unwrap();
        let (link, target) = (folder.path().join("link"), folder.path().join("deep/target"));
        std::os::unix::fs::symlink("deep/target", &link).unwrap();
        WholeFile::write(&link, b"old").unwrap();

        let file = WholeFile::create(&link).unwrap();
        assert!(
            file.fill(|out| out.write_all(b"new").map_err(Into::into).and_then(|()| crate::bail!("full"))).is_err()
        );
        drop(file);
        assert!(link.is_symlink());
        assert_eq!(fs::read(&target).unwrap(), b"old");
        assert_eq!(fs::read_dir(target.parent().unwrap()).unwrap().count(), 1);
    }
}
