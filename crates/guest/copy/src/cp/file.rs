//! Writes one file: atomically where a rename can work, and otherwise in place.

use super::attributes::{self, Node, Original};
use super::content::{self, Named};
use super::settings::{Settings, Update};
use crate::files::{kind, open};
use crate::report::{Context, Outcome, Report, failure};
use rustix::fd::{AsFd, BorrowedFd};
use rustix::fs::{self, CWD, OFlags, Stat};
use rustix::io::Errno;
use scratchkit_bare::path::Quoted;
use scratchkit_bare::staged::{Staged, check_writable, forbids_rename, replaceable_entry};
use scratchkit_bare::{sync, text};

const CANNOT_CREATE: &str = "cannot create regular file";

pub struct FileCopy<'a> {
    pub settings: &'a Settings<'a>,
    pub report: &'a Report,
    pub buffer: &'a mut [u8],
    pub batch: &'a mut sync::Batch,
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
        let mut staged = match Staged::create(CWD, entry, mode) {
            Err(errno) if old.is_some() && forbids_rename(errno) => return self.write_in_place(input),
            staged => staged.context(CANNOT_CREATE, self.destination)?,
        };
        let mut attributes_set = self.fill(&staged, input, old)?;
        let replace = !matches!(self.settings.update, Update::None | Update::NoneFail);
        let mut published = staged.publish(replace);
        if let Some(named) = staged.substitute(published, mode) {
            // The input may be a pipe, and used up.
            let named = named.context(CANNOT_CREATE, self.destination)?;
            attributes_set = self.fill(&named, self.reread(&staged)?, old)?;
            staged = named;
            published = staged.publish(replace);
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
    fn fill(&mut self, staged: &Staged<'_>, input: BorrowedFd<'_>, old: Option<&Stat>) -> Outcome<Outcome> {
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
        // With -n or --update, running again after a crash would keep a file that the crash had emptied.
        let is_final = self.settings.update != Update::All;
        if is_final { sync::file(file) } else { self.batch.add(staged) }.context("error writing", name)?;
        hidden.map_or(Ok(()), set_mode)?;
        if let Some(stat) = old {
            attributes::inherit(self.settings, node, Original { path: name, stat }, name)?;
        }
        Ok(attributes::apply(self.settings, node, self.source, name))
    }

    fn reread<'s>(&self, staged: &'s Staged<'_>) -> Outcome<BorrowedFd<'s>> {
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
        sync::file(output.as_fd()).context("error writing", name)?;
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
