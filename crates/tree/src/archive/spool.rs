//! Where the members of an archive or an image are kept, and how much of them is accepted.

use crate::Content;
use crate::tree::MAX_ENTRIES;
use scratchkit_common::{Context, Result, ensure};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

/// The largest images in use, for machine learning, unpack to about half of this.
const MAX_UNPACKED: u64 = 64 << 30;
/// Names, link targets and extension headers, which stay in memory.
const MAX_METADATA: usize = 256 << 20;
const PIECE: usize = 1 << 16;

/// One nameless temporary file, so that no name from an archive touches the host.
pub struct Spool {
    file: Option<Arc<File>>,
    /// `file` is the archive itself, and the stream reads from it with no buffer between.
    is_in_place: bool,
    size: u64,
    headers: usize,
    metadata: usize,
    buffer: Vec<u8>,
}

impl Spool {
    pub fn temporary() -> Result<Self> {
        let file = tempfile::tempfile().context("cannot create a temporary file").hint("TMPDIR chooses the folder")?;
        Ok(Self { file: Some(Arc::new(file)), ..Self::discarding() })
    }

    /// Keeps sizes only, for a listing.
    pub fn discarding() -> Self {
        Self { file: None, is_in_place: false, size: 0, headers: 0, metadata: 0, buffer: vec![0; PIECE] }
    }

    /// Copies nothing, for a plain tar archive.
    pub fn in_place(archive: &Arc<File>) -> Self {
        Self { file: Some(archive.clone()), is_in_place: true, ..Self::discarding() }
    }

    /// Counts one header of `size` bytes against the limits.
    pub fn count_metadata(&mut self, size: usize) -> Result<()> {
        self.headers += 1;
        self.metadata += size;
        // Every entry may have an extension header.
        ensure!(self.headers <= 2 * MAX_ENTRIES, "it has more than the limit of {MAX_ENTRIES} entries");
        ensure!(self.metadata <= MAX_METADATA, "its names and headers pass the limit of {} MiB", MAX_METADATA >> 20);
        Ok(())
    }

    /// Takes exactly `size` bytes from `stream`.
    pub fn keep(&mut self, stream: &mut dyn Read, size: u64) -> Result<Content> {
        let start = self.size;
        self.size = start.saturating_add(size);
        ensure!(self.size <= MAX_UNPACKED, "with it, the files pass the limit of {} GiB", MAX_UNPACKED >> 30);
        if let Some(archive) = self.file.as_ref().filter(|_| self.is_in_place) {
            let end = archive.as_ref().seek(SeekFrom::Current(size as i64))?;
            ensure!(end <= archive.metadata()?.len(), "the archive is cut short");
            return Ok(Content::span(archive, end - size, size));
        }
        for offset in (start..self.size).step_by(PIECE) {
            let piece = &mut self.buffer[..(self.size - offset).min(PIECE as u64) as usize];
            stream.read_exact(piece).map_err(|error| match error.kind() {
                io::ErrorKind::UnexpectedEof => io::Error::other("the archive is cut short"),
                _ => error,
            })?;
            // Zeros become holes, so that a small archive of them cannot fill the disk. The end sets the file's length.
            let is_needed = offset + piece.len() as u64 == self.size || piece.iter().any(|byte| *byte != 0);
            if let Some(file) = self.file.as_ref().filter(|_| is_needed) {
                file.write_all_at(piece, offset)
                    .context("cannot write a temporary file")
                    .hint("TMPDIR chooses the folder")?;
            }
        }
        Ok(self.file.as_ref().map_or_else(|| Content::discarded(size), |file| Content::span(file, start, size)))
    }
}
