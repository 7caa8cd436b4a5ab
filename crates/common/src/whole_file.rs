//! Output files that are either whole or untouched, also after a crash or on a full disk.

use crate::{Context, Result, TempFolder, bail, ensure, error};
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Read, Seek, SeekFrom, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

const STAGED_NAME: &str = "file";
/// Linux's own limit for one lookup.
const MAX_LINKS: usize = 40;

/// A file that is written under a temporary name. Dropping it leaves an earlier file as it was.
pub struct WholeFile {
    /// As the user wrote it.
    path: PathBuf,
    target: Target,
    folder: TempFolder,
}

enum Target {
    /// A regular file, or a name that is free.
    Replace(PathBuf),
    /// A file that may be written, in a folder that may not.
    Overwrite(PathBuf),
    /// A pipe, a device, or a file that whoever started us has opened.
    Stream(PathBuf),
}

impl WholeFile {
    /// Fails now if the file could not be written later. A symlink is written through, and missing folders are made.
    pub fn create(path: &Path) -> Result<Self> {
        let create = || -> Result<Self> {
            let is_folder = path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/");
            ensure!(!is_folder, "it is a folder", hint = "give the name of a file");
            let mut target = follow(path)?;
            if let Target::Replace(file) = &target {
                match TempFolder::new_in(file.parent().context("it has no folder")?) {
                    Ok(folder) => return Ok(Self { path: path.to_owned(), target, folder }),
                    Err(error) if is_closed(&error) && File::options().write(true).open(file).is_ok() => {
                        target = Target::Overwrite(file.clone());
                    }
                    Err(error) => return Err(error.into()),
                }
            }
            let folder = TempFolder::new_in(&tempfile::env::temp_dir());
            let folder = folder.context("cannot create a temporary folder").hint("TMPDIR chooses its place")?;
            Ok(Self { path: path.to_owned(), target, folder })
        };
        create().with_context(|| format!("cannot write {}", path.display()))
    }

    /// Where writing to `path` would land, with its symlinks followed.
    pub fn target(path: &Path) -> Result<PathBuf> {
        let (Target::Replace(target) | Target::Overwrite(target) | Target::Stream(target)) = follow(path)?;
        Ok(target)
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
            let Target::Replace(target) = &self.target else { return Ok(()) };
            if let Ok(earlier) = target.metadata() {
                let _only_root_may = fchown(out.get_ref(), Some(earlier.uid()), Some(earlier.gid()));
                let _not_on_every_file_system = out.get_ref().set_permissions(earlier.permissions());
            }
            Ok(out.get_ref().sync_all()?)
        };
        fill().with_context(|| format!("cannot write {}", self.path.display()))
    }

    pub fn commit(self) -> Result<()> {
        let staged = self.folder.path().join(STAGED_NAME);
        let commit = || match &self.target {
            Target::Replace(target) => match fs::rename(&staged, target) {
                // A file that is mounted by itself, as into a container.
                Err(error) if error.kind() == ErrorKind::ResourceBusy => overwrite(&staged, target),
                renamed => renamed,
            },
            Target::Overwrite(target) => overwrite(&staged, target),
            Target::Stream(target) => io::copy(&mut File::open(&staged)?, &mut open_stream(target)?).map(drop),
        };
        let committed = commit().map_err(|cause| match cause.kind() {
            ErrorKind::BrokenPipe => error!("its reader closed it before the end", hint = "see why that command ended"),
            _ => cause.into(),
        });
        committed.with_context(|| format!("cannot write {}", self.path.display()))
    }
}

fn is_closed(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem)
}

/// Follows symlinks also where their target does not exist yet.
fn follow(path: &Path) -> Result<Target> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let folder = path.parent().context("it has no folder")?;
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        let file = folder.join(path.file_name().context("it names no file")?);
        match file.symlink_metadata() {
            // `/dev/stdout` leads here. Whoever opened that file would not see one that takes its place.
            found if folder.starts_with("/proc") => return Ok(found.map(|_| Target::Stream(file))?),
            Ok(found) if found.is_symlink() => path = folder.join(fs::read_link(&file)?),
            Ok(found) if !found.is_file() => return Ok(Target::Stream(file)),
            _ => return Ok(Target::Replace(file)),
        }
    }
    bail!("its symlinks lead in a circle")
}

/// Our own stdout and stderr are not opened again: that fails for a socket, and for another user's pipe.
fn open_stream(path: &Path) -> io::Result<File> {
    let own = Path::new("/proc/self/fd").canonicalize().unwrap_or_default();
    match path.strip_prefix(own).ok().and_then(Path::to_str) {
        Some("1") => io::stdout().flush().and_then(|()| io::stdout().as_fd().try_clone_to_owned()).map(File::from),
        Some("2") => io::stderr().as_fd().try_clone_to_owned().map(File::from),
        _ => File::options().append(true).open(path),
    }
}

/// For a file that cannot be replaced. The part past its old end goes first, so that a full disk leaves it as it was.
fn overwrite(staged: &Path, target: &Path) -> io::Result<()> {
    let (mut from, mut to) = (File::open(staged)?, File::options().write(true).open(target)?);
    let (size, old_size) = (from.metadata()?.len(), to.seek(SeekFrom::End(0))?);
    from.seek(SeekFrom::Start(old_size))?;
    io::copy(&mut from, &mut to).inspect_err(|_| drop(to.set_len(old_size)))?;
    from.rewind().and_then(|()| to.rewind())?;
    io::copy(&mut from.take(old_size), &mut to)?;
    to.set_len(size)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_overwritten_by_a_longer_and_a_shorter_one() {
        let folder = tempfile::tempdir().unwrap();
        let (staged, target) = (folder.path().join("staged"), folder.path().join("target"));
        fs::write(&target, "old").unwrap();
        for text in ["a longer text", "short"] {
            fs::write(&staged, text).and_then(|()| overwrite(&staged, &target)).unwrap();
            assert_eq!(fs::read_to_string(&target).unwrap(), text);
        }
    }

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
