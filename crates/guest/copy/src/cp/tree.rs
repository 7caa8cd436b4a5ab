//! Decides what happens to each source, and walks folders.

use super::attributes::{self, Node, Original};
use super::content::{self, Named};
use super::file::{FileCopy, keep_existing};
use super::path_table::PathTable;
use super::settings::{Follow, Settings, Update};
use super::volume::{self, Snapshot};
use crate::files::{self, Identity, identity, is_symlink, kind, same_entry, same_file, status};
use crate::report::{Context, Outcome, Report, failure};
use alloc::vec::Vec;
use rustix::fd::{AsFd, OwnedFd};
use rustix::fs::{self, AtFlags, CWD, Mode, OFlags, Stat};
use rustix::io::Errno;
use scratchkit_bare::output::write_all;
use scratchkit_bare::path::{self, Quoted};
use scratchkit_bare::staged::create_or_replace;
use scratchkit_bare::{sync, text};

const BUFFER_SIZE: usize = 256 << 10;

pub struct Copier<'a> {
    settings: &'a Settings<'a>,
    report: &'a Report,
    buffer: Vec<u8>,
    batch: sync::Batch,
    /// Where files that may be met again were copied to.
    first_copies: PathTable,
    /// The source of each file that an operand has made.
    made_by_operands: PathTable,
    /// The folders being copied, outermost first, each with its copy.
    open_folders: Vec<(Identity, Identity)>,
}

/// One source and its destination.
#[derive(Clone, Copy)]
struct Job<'a> {
    source: Original<'a>,
    snapshot: Option<&'a Snapshot>,
    destination: &'a [u8],
    /// What is at the destination already.
    old: Option<&'a Stat>,
}

impl<'a> Copier<'a> {
    pub fn new(settings: &'a Settings<'a>, report: &'a Report) -> Self {
        Self {
            settings,
            report,
            buffer: alloc::vec![0; BUFFER_SIZE],
            batch: sync::Batch::default(),
            first_copies: PathTable::default(),
            made_by_operands: PathTable::default(),
            open_folders: Vec::new(),
        }
    }

    pub fn copy_operand(&mut self, source: &[u8], destination: &[u8]) -> Outcome {
        let made = || status(destination, false).ok().filter(|stat| !kind(stat).is_dir()).map(|stat| identity(&stat));
        let before = made();
        if let Some(earlier) = before.and_then(|file| self.made_by_operands.get(file))
            && path::name(earlier) == path::name(source)
        {
            if same_entry(earlier, source) || self.settings.update == Update::None {
                return Ok(());
            }
            return Err(text!("will not overwrite just-created ", Quoted(destination), " with ", Quoted(source)));
        }
        if self.copy(source, None, destination)?
            && let Some(file) = made()
        {
            self.made_by_operands.insert(file, source);
        }
        Ok(())
    }

    pub fn finish(mut self) -> Outcome {
        self.batch.finish().map_err(|errno| text!("error writing the copies: ", errno))
    }

    fn follows(&self) -> bool {
        self.settings.follow == Follow::Always
            || self.settings.follow == Follow::Operands && self.open_folders.is_empty()
    }

    /// Whether a source of this kind is read, as opposed to made anew like a symlink or a device.
    fn is_read(&self, source: &Stat) -> bool {
        let kind = kind(source);
        kind.is_file() || !(self.settings.recursive || kind.is_dir() || kind.is_symlink())
    }

    /// Returns whether the destination was written.
    fn copy(&mut self, path: &[u8], snapshot: Option<&Snapshot>, destination: &[u8]) -> Outcome<bool> {
        let settings = self.settings;
        let stat = &match snapshot {
            Some(snapshot) => snapshot.stat,
            None => status(path, self.follows()).context("cannot stat", path)?,
        };
        if kind(stat).is_dir() && !settings.recursive {
            return Err(text!("-r not specified; omitting directory ", Quoted(path)));
        }
        if settings.sha256.is_some() && !self.is_read(stat) {
            return Err(text!("--sha256 verifies a file's contents, and ", Quoted(path), " is not copied as a file"));
        }
        let writes_through = self.is_read(stat) && !settings.remove_destination;
        let old = match status(destination, writes_through) {
            Err(Errno::NOENT) if writes_through && is_symlink(destination) => {
                return Err(text!("not writing through dangling symlink ", Quoted(destination)));
            }
            Err(Errno::NOENT) => None,
            Err(Errno::LOOP) if settings.force && settings.update != Update::None => None,
            old => Some(old.context("cannot stat", destination)?),
        };
        let job = Job { source: Original { path, stat }, snapshot, destination, old: old.as_ref() };
        if let Some(old) = &old
            && !self.may_replace(job, old)?
        {
            return Ok(false);
        }
        if kind(stat).is_dir() { self.copy_folder(job) } else { self.copy_leaf(job) }.map(|()| true)
    }

    fn may_replace(&mut self, job: Job<'_>, old: &Stat) -> Outcome<bool> {
        let Job { source: Original { path, stat }, destination, .. } = job;
        let is_folder = kind(stat).is_dir();
        if !is_folder && matches!(self.settings.update, Update::None | Update::NoneFail) {
            return keep_existing(self.settings, destination, &mut self.buffer).map(|()| false);
        }
        if self.would_destroy_source(job, old) {
            return Err(text!(Quoted(path), " and ", Quoted(destination), " are the same file"));
        }
        let is_newer = (stat.st_mtime, stat.st_mtime_nsec) > (old.st_mtime, old.st_mtime_nsec);
        if !is_folder && self.settings.update == Update::Older && !is_newer {
            keep_existing(self.settings, destination, &mut self.buffer)?;
            if !self.link_to_first_copy(job)? {
                self.remember_copy(job);
            }
            return Ok(false);
        }
        match (is_folder, kind(old).is_dir()) {
            (true, false) => {
                Err(text!("cannot overwrite non-directory ", Quoted(destination), " with directory ", Quoted(path)))
            }
            (false, true) => Err(text!("cannot overwrite directory ", Quoted(destination), " with non-directory")),
            _ => Ok(true),
        }
    }

    fn would_destroy_source(&self, job: Job<'_>, old: &Stat) -> bool {
        let Job { source: Original { path, stat }, destination, .. } = job;
        let is_symlink = kind(stat).is_symlink();
        if kind(old).is_symlink() && (is_symlink || self.settings.remove_destination) {
            return is_symlink && same_entry(path, destination);
        }
        if self.settings.remove_destination && identity(stat) == identity(old) && !kind(stat).is_dir() {
            return old.st_nlink == 1 || same_entry(path, destination) || files::is_symlink(path);
        }
        same_file(path, destination)
    }

    fn announce(&self, job: Job<'_>) {
        if self.settings.verbose {
            self.report.print(&text!(Quoted(job.source.path), " -> ", Quoted(job.destination)));
        }
    }

    fn copy_leaf(&mut self, job: Job<'_>) -> Outcome {
        self.announce(job);
        if !self.link_to_first_copy(job)? {
            if self.is_read(job.source.stat) { self.copy_file(job) } else { self.recreate(job) }?;
            self.remember_copy(job);
        }
        Ok(())
    }

    fn remember_copy(&mut self, job: Job<'_>) {
        if self.settings.preserve.links && job.snapshot.is_none() && (job.source.stat.st_nlink > 1 || self.follows()) {
            self.first_copies.insert(identity(job.source.stat), job.destination);
        }
    }

    /// Returns whether there was one.
    fn link_to_first_copy(&self, job: Job<'_>) -> Outcome<bool> {
        let Some(first) = self.first_copies.get(identity(job.source.stat)) else { return Ok(false) };
        // The first copy may have been written through a symlink.
        let flags = if kind(job.source.stat).is_file() { AtFlags::SYMLINK_FOLLOW } else { AtFlags::empty() };
        create_or_replace(CWD, job.destination, &mut |name| fs::linkat(CWD, first, CWD, name, flags))
            .context("cannot create hard link", job.destination)?;
        Ok(true)
    }

    fn copy_file(&mut self, job: Job<'_>) -> Outcome {
        let Job { source, destination, .. } = job;
        let (settings, report) = (self.settings, self.report);
        let input = open_source(job)?;
        let starts_afresh = |old: &Stat| settings.remove_destination || settings.preserve.links && old.st_nlink > 1;
        let mut copy =
            FileCopy { settings, report, buffer: &mut self.buffer, batch: &mut self.batch, source, destination };
        match job.old {
            Some(old) if !starts_afresh(old) => copy.overwrite(input.as_fd(), old),
            _ => copy.create(input.as_fd()),
        }
    }

    /// Makes a symlink, pipe, socket or device like the source.
    fn recreate(&self, job: Job<'_>) -> Outcome {
        let Job { source: Original { path, stat }, destination, .. } = job;
        if kind(stat).is_symlink() {
            let target = files::read_link(path).context("cannot read symbolic link", path)?;
            create_or_replace(CWD, destination, &mut |name| fs::symlink(&target[..], name))
                .context("cannot create symbolic link", destination)?;
        } else {
            let mode = Mode::from_raw_mode(if self.settings.preserve.default_mode { 0o666 } else { stat.st_mode });
            create_or_replace(CWD, destination, &mut |name| fs::mknodat(CWD, name, kind(stat), mode, stat.st_rdev))
                .context("cannot create special file", destination)?;
        }
        attributes::apply(self.settings, Node::At(destination), job.source, destination)
    }

    fn copy_folder(&mut self, job: Job<'_>) -> Outcome {
        let Job { source: Original { path, stat }, destination, .. } = job;
        let folder = identity(stat);
        if self.open_folders.iter().any(|(source, _)| *source == folder) {
            return Err(text!("cannot copy cyclic symbolic link ", Quoted(path)));
        }
        let outermost = self.open_folders.is_empty();
        if self.open_folders.iter().any(|(_, copy)| *copy == folder) || outermost && lies_within(destination, folder) {
            return Err(text!("cannot copy a directory, ", Quoted(path), ", into itself, ", Quoted(destination)));
        }
        let is_volume = self.settings.from_volume && job.snapshot.is_none();
        let volume = if is_volume { volume::snapshot(path, &mut self.buffer)? } else { None };
        // A volume's top folder is often writable by all; the folder of its current version is not.
        let source = Original { path, stat: volume.as_ref().map_or(stat, |volume| &volume.stat) };
        let (copy, is_new) = match job.old {
            Some(old) => (*old, false),
            None => self.make_folder(Job { source, ..job })?,
        };
        let node = Node::At(destination);
        let opened_up = is_new && copy.st_mode & 0o700 != 0o700;
        if opened_up {
            node.set_mode(copy.st_mode & 0o7777 | 0o700).context("setting permissions for", destination)?;
        }
        self.open_folders.push((folder, identity(&copy)));
        self.copy_entries(path, volume.as_ref().or(job.snapshot), destination);
        self.open_folders.pop();
        if opened_up {
            node.set_mode(copy.st_mode & 0o7777).context("setting permissions for", destination)?;
        }
        // Such as an emptyDir: the caller may fill it, but can never set its times or mode.
        if !is_new && self.settings.user != 0 && self.settings.user != copy.st_uid {
            return Ok(());
        }
        attributes::apply(self.settings, node, source, destination)
    }

    /// Also returns whether it was this process that made it.
    fn make_folder(&self, job: Job<'_>) -> Outcome<(Stat, bool)> {
        let keep = &self.settings.preserve;
        let natural = if keep.default_mode { 0o777 } else { job.source.stat.st_mode };
        let made = fs::mkdir(job.destination, Mode::from_raw_mode(if keep.mode { 0o700 } else { natural }));
        match (made, status(job.destination, false)) {
            (Ok(()) | Err(Errno::EXIST), Ok(stat)) if kind(&stat).is_dir() => {
                self.announce(job);
                Ok((stat, made.is_ok()))
            }
            (made, found) => {
                Err(failure("cannot create directory", job.destination, made.and(found).err().unwrap_or(Errno::EXIST)))
            }
        }
    }

    fn copy_entries(&mut self, folder: &[u8], snapshot: Option<&Snapshot>, destination: &[u8]) {
        let report = self.report;
        let mut copy = |name: &[u8], snapshot: Option<&Snapshot>| {
            report.record(self.copy(&path::join(folder, name), snapshot, &path::join(destination, name)).map(drop));
        };
        match snapshot {
            Some(snapshot) => snapshot.entries.iter().for_each(|(name, entry)| copy(name, entry.as_ref())),
            None => match files::list(folder) {
                Ok(names) => names.iter().for_each(|name| copy(name, None)),
                Err(errno) => report.record(Err(failure("cannot access", folder, errno))),
            },
        }
    }
}

fn open_source(job: Job<'_>) -> Outcome<OwnedFd> {
    let name = job.source.path;
    let Some(snapshot) = job.snapshot else {
        return files::open(name, OFlags::RDONLY, 0)
            .map_err(|errno| text!("cannot open ", Quoted(name), " for reading: ", errno));
    };
    let file = content::memory_file(name)?;
    write_all(file.as_fd(), &snapshot.bytes).context("cannot buffer", name)?;
    content::rewind(Named { file: file.as_fd(), name })?;
    Ok(file)
}

/// Whether `folder` is above `path`, which need not exist.
fn lies_within(path: &[u8], folder: Identity) -> bool {
    let mut above = if status(path, true).is_ok() { path } else { path::folder(path) }.to_vec();
    let mut below = None;
    while let Ok(here) = status(&above, true).map(|stat| identity(&stat))
        && below != Some(here)
    {
        if here == folder {
            return true;
        }
        (above, below) = (path::join(&above, b".."), Some(here));
    }
    false
}
