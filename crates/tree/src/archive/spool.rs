//! Where the members of an archive or an image are kept, and how much of them is accepted.

use super::spool_file::SpoolFile;
use crate::limits::{MAX_ENTRIES, MAX_METADATA, MAX_UNPACKED};
use crate::{Content, ImagePath};
use scratchkit_common::{Result, ensure};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

/// Is given each regular file as it streams by: its name in the archive, its size, and its bytes, of which it may read
/// any part. What it returns stands for the file in the tree, and for each hard link to it.
pub type Visitor<'a> = dyn FnMut(&ImagePath, u64, &mut dyn Read) -> Result<Content> + 'a;

pub struct Spool<'a> {
    store: Store<'a>,
    size: u64,
    entries: usize,
    metadata: usize,
}

enum Store<'a> {
    Nowhere,
    Temporary(SpoolFile),
    /// The stream reads from this archive with no buffer between.
    InPlace(Arc<File>),
    Visitor(&'a mut Visitor<'a>),
}

impl<'a> Spool<'a> {
    pub fn temporary() -> Result<Self> {
        Ok(Self::new(Store::Temporary(SpoolFile::open()?)))
    }

    /// Appends to a new file that nothing else writes to.
    pub(super) fn writing_to(file: &Arc<File>) -> Self {
        Self::new(Store::Temporary(SpoolFile::new(file.clone(), Arc::default())))
    }

    /// Keeps sizes only, for a listing.
    pub fn discarding() -> Self {
        Self::new(Store::Nowhere)
    }

    /// Copies nothing, for a plain tar archive.
    pub fn in_place(archive: &Arc<File>) -> Self {
        Self::new(Store::InPlace(archive.clone()))
    }

    /// Needs no temporary file: `visitor` takes from each file what it wants.
    pub fn visiting(visitor: &'a mut Visitor<'a>) -> Self {
        Self::new(Store::Visitor(visitor))
    }

    fn new(store: Store<'a>) -> Self {
        Self { store, size: 0, entries: 0, metadata: 0 }
    }

    /// Counts members against the limit. Each layer of an image lists its parent folders again.
    pub(super) fn count_entries(&mut self, count: usize) -> Result<()> {
        self.entries += count;
        ensure!(self.entries <= 2 * MAX_ENTRIES, "it has more than the limit of {MAX_ENTRIES} entries");
        Ok(())
    }

    /// Counts bytes that are no file's contents against the limit.
    pub(super) fn count_metadata(&mut self, size: usize) -> Result<()> {
        self.metadata += size;
        ensure!(self.metadata <= MAX_METADATA, "its names and headers pass the limit of {} MiB", MAX_METADATA >> 20);
        Ok(())
    }

    /// Fails if `size` more bytes of contents would pass the limit.
    pub(super) fn check_room(&self, size: u64) -> Result<()> {
        ensure!(size <= MAX_UNPACKED - self.size, "the files pass the limit of {} GiB", MAX_UNPACKED >> 30);
        Ok(())
    }

    /// Counts bytes of contents against the limit.
    pub(super) fn count_contents(&mut self, size: u64) -> Result<()> {
        self.check_room(size).map(|()| self.size += size)
    }

    /// Takes exactly `size` bytes from the archive's own stream.
    pub(super) fn keep(&mut self, path: &ImagePath, stream: &mut dyn Read, size: u64) -> Result<Content> {
        let Store::InPlace(archive) = &self.store else { return self.keep_copy(path, stream, size) };
        self.check_room(size)?;
        self.size += size;
        let end = archive.as_ref().seek(SeekFrom::Current(size as i64))?;
        ensure!(end <= archive.metadata()?.len(), "the archive is cut short");
        Ok(Content::span(archive, end - size, size))
    }

    /// The same for bytes that the archive does not hold as they are.
    pub(super) fn keep_copy(&mut self, path: &ImagePath, stream: &mut dyn Read, size: u64) -> Result<Content> {
        self.count_contents(size)?;
        let mut body = Exact(stream.take(size));
        let content = match &mut self.store {
            Store::Nowhere => Content::discarded(size),
            Store::Temporary(file) => file.append(&mut body, size)?,
            Store::InPlace(_) => SpoolFile::open()?.append(&mut body, size)?,
            Store::Visitor(visit) => visit(path, size, &mut body)?,
        };
        if body.0.limit() > 0 {
            let capacity = body.0.limit().min(1 << 16) as usize;
            io::copy(&mut io::BufReader::with_capacity(capacity, body), &mut io::sink())?;
        }
        Ok(content)
    }
}

/// Fails where the stream ends early.
struct Exact<R>(io::Take<R>);

impl<R: Read> Read for Exact<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let cut_short = || io::Error::other("the archive is cut short");
        match self.0.read(buffer) {
            Ok(0) if self.0.limit() > 0 && !buffer.is_empty() => Err(cut_short()),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(cut_short()),
            other => other,
        }
    }
}
