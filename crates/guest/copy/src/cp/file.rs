//! Writes one file: atomically where a rename can work, and otherwise in place.

use super::attributes::{self, Node, Original};
use super::content::{self, Named};
use super::settings::{Settings, Update};
use super::staged::Staged;
use crate::files::{is_symlink, kind, open, read_link};
use crate::report::{Context, Outcome, Report, failure};
use alloc::vec::Vec;
use rustix::fd::{AsFd, BorrowedFd};
use rustix::fs::{self, Access, AtFlags, CWD, OFlags, Stat, StatxAttributes, StatxFlags};
use rustix::io::{Errno, Result};
use scratchkit_bare::path::{self, Quoted};
use scratchkit_bare::text;

const CANNOT_CREATE: &str = "cannot create regular file";
/// The kernel's own limit.
const MOST_SYMLINKS: usize = 40;

pub struct FileCopy<'a> {
    pub settings: &'a Settings<'a>,
    pub report: &'a Report,
    pub buffer: &'a mut [u8],
    pub source: Original<'a>,
    pub destination: &'a [u8],
}

impl FileCopy<'_> {
    /// Writes to a destination that exists, keeping its mode and owner, and following it if it is a symlink.
    pub fn overwrite(&mut self, input: BorrowedFd<'_>, old: &Stat) -> Outcome {
        if !kind(old).is_file() {
            return self.write_in_place(input);
        }
        match check_writable(self.destination) {
            Err(_) if self.settings.force => return self.create(input),
            writable => writable.context(CANNOT_CREATE, self.destination)?,
        }
        match replaceable_entry(self.destination) {
            Some(entry) => self.write_atomically(input, &entry, Some(old)),
            None => self.write_in_place(input),
        }
    }

    /// Makes a new file, in place of any entry of that name.
    pub fn create(&mut self, input: BorrowedFd<'_>) -> Outcome {
        match self.destination {
            [] => Err(failure(CANNOT_CREATE, self.destination, Errno::NOENT)),
            [.., b'/'] => Err(failure(CANNOT_CREATE, self.destination, Errno::NOTDIR)),
            destination => self.write_atomically(input, destination, None),
        }
    }

    fn write_atomically(&mut self, input: BorrowedFd<'_>, entry: &[u8], old: Option<&Stat>) -> Outcome {
        let mode = self.initial_mode(old);
        let mut staged = match Staged::create(entry, mode) {
            Err(errno) if old.is_some() && forbids_rename(errno) => return self.write_in_place(input),
            staged => staged.context(CANNOT_CREATE, self.destination)?,
        };
        let mut attributes_set = self.fill(&staged, input, old)?;
        let replace = !matches!(self.settings.update, Update::None | Update::NoneFail);
        let mut published = staged.publish(entry, replace);
        if staged.is_nameless() && matches!(published, Err(Errno::NOENT | Errno::PERM | Errno::OPNOTSUPP)) {
            // It cannot be linked, as on an older kernel without /proc. The input may be a pipe, and used up.
            let named = Staged::create_named(entry, mode).context(CANNOT_CREATE, self.destination)?;
            attributes_set = self.fill(&named, self.reread(&staged)?, old)?;
            staged = named;
            published = staged.publish(entry, replace);
        }
        match published {
            // Another process was first.
            Err(Errno::EXIST) if !replace => keep_existing(self.settings, self.destination, self.buffer),
            Err(errno) if old.is_some() && forbids_rename(errno) => self.write_in_place(self.reread(&staged)?),
            published => {
                published.context(CANNOT_CREATE, self.destination)?;
                self.report.record(attributes_set);
                Ok(())
            }
        }
    }

    /// A file whose mode is set later starts private.
    fn initial_mode(&self, old: Option<&Stat>) -> u32 {
        let keep = &self.settings.preserve;
        let natural = if keep.default_mode { 0o666 } else { self.source.stat.st_mode & 0o777 };
        if old.is_some() || keep.mode { 0o600 } else { natural }
    }

    /// As in GNU, a copy whose attributes could not be preserved is still kept; that failure is the inner one.
    fn fill(&mut self, staged: &Staged, input: BorrowedFd<'_>, old: Option<&Stat>) -> Outcome<Outcome> {
        let (file, name) = (staged.file.as_fd(), self.destination);
        let node = Node::Open(file);
        // A named file must not show a secret before `--mode` has narrowed it.
        let hidden = match self.settings.mode {
            Some(_) if !staged.is_nameless() => Some(fs::fstat(file).context("cannot stat", name)?.st_mode & 0o777),
            _ => None,
        };
        let set_mode = |mode| node.set_mode(mode).context("setting permissions for", name);
        hidden.map_or(Ok(()), |mode| set_mode(mode & 0o700))?;
        content::copy(Named { file: input, name: self.source.path }, Named { file, name }, self.buffer)?;
        self.verify(file)?;
        hidden.map_or(Ok(()), set_mode)?;
        if let Some(stat) = old {
            attributes::inherit(self.settings, node, Original { path: name, stat }, name)?;
        }
        Ok(attributes::apply(self.settings, node, self.source, name))
    }

    fn reread<'s>(&self, staged: &'s Staged) -> Outcome<BorrowedFd<'s>> {
        content::rewind(Named { file: staged.file.as_fd(), name: self.destination })?;
        Ok(staged.file.as_fd())
    }

    fn verify(&mut self, file: BorrowedFd<'_>) -> Outcome {
        self.settings.sha256.as_ref().map_or(Ok(()), |sha256| sha256.verify(file, self.source.path, self.buffer))
    }

    fn write_in_place(&mut self, input: BorrowedFd<'_>) -> Outcome {
        let name = self.destination;
        let mut from = Named { file: input, name: self.source.path };
        let spool;
        if self.settings.sha256.is_some() && !kind(self.source.stat).is_file() {
            // A stream can be read only once, and must be verified before the destination is touched.
            spool = content::memory_file(from.name)?;
            let stream = core::mem::replace(&mut from.file, spool.as_fd());
            content::copy(Named { file: stream, ..from }, from, self.buffer)?;
            content::rewind(from)?;
        }
        self.verify(from.file)?;
        let output = match open(name, OFlags::WRONLY | OFlags::TRUNC, 0) {
            Err(_) if self.settings.force => return self.create(from.file),
            output => output.context(CANNOT_CREATE, name)?,
        };
        content::copy(from, Named { file: output.as_fd(), name }, self.buffer)?;
        // The source may have changed since the first look.
        self.verify(from.file)?;
        // `cp -p FILE /dev/null` must not change the device.
        if kind(&fs::fstat(&output).context("cannot stat", name)?).is_file() {
            self.report.record(attributes::apply(self.settings, Node::Open(output.as_fd()), self.source, name));
        }
        Ok(())
    }
}

/// Leaves a destination as it is. With `--sha256`, success still means that it has that digest.
pub fn keep_existing(settings: &Settings<'_>, destination: &[u8], buffer: &mut [u8]) -> Outcome {
    if settings.update == Update::NoneFail {
        return Err(text!("not replacing ", Quoted(destination)));
    }
    let Some(sha256) = &settings.sha256 else { return Ok(()) };
    let file = open(destination, OFlags::RDONLY | OFlags::NONBLOCK, 0).context("cannot open", destination)?;
    let verified = sha256.verify(file.as_fd(), destination, buffer);
    verified.map_err(|message| text!(message, "; to replace it, leave out -n and --update"))
}

/// A running program counts as writable, since it will be replaced and not written.
fn check_writable(file: &[u8]) -> Result<()> {
    // Opening is the last word, but on an overlay it copies the whole old file up.
    match fs::access(file, Access::WRITE_OK).or_else(|_| open(file, OFlags::WRONLY, 0).map(drop)) {
        Err(Errno::TXTBSY) => Ok(()),
        result => result,
    }
}

/// The folder entry that `destination` leads to, unless that is a mount point or an open descriptor (/dev/stdout).
fn replaceable_entry(destination: &[u8]) -> Option<Vec<u8>> {
    let mut entry = destination.to_vec();
    for _ in 0..MOST_SYMLINKS {
        if !is_symlink(&entry) {
            break;
        }
        let folder = path::folder(&entry);
        if fs::statfs(folder).ok()?.f_type == fs::PROC_SUPER_MAGIC {
            return None;
        }
        entry = path::join(folder, &read_link(&entry).ok()?);
    }
    // Before Linux 5.8 a mount point shows only when the rename fails.
    let is_mounted = fs::statx(CWD, &entry[..], AtFlags::empty(), StatxFlags::empty())
        .is_ok_and(|stat| stat.stx_attributes.contains(StatxAttributes::MOUNT_ROOT));
    (!is_mounted).then_some(entry)
}

/// Whether an error says that the entry cannot be replaced at all. A full disk does not: the old file must survive it.
fn forbids_rename(errno: Errno) -> bool {
    use Errno as E;
    matches!(errno, E::ACCESS | E::PERM | E::ROFS | E::BUSY | E::XDEV | E::NOENT | E::OPNOTSUPP | E::NOSYS)
}
