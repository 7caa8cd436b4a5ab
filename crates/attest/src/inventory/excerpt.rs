//! Some parts of a file that is too large to hold, and which other part a reader has asked for.

use super::crates::MAX_LIST;
use super::go;
use memchr::memmem;
use std::cell::Cell;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

/// Kept on both sides of what is asked for, because a program's small sections lie together.
const MARGIN: u64 = 256 << 10;

/// A program may have Go's magic bytes as a constant too, or hold other programs.
const MAX_PARTS: usize = 16;
/// Go aligns its build information.
const GO_ALIGNMENT: u64 = 16;

pub(super) struct Excerpt {
    size: u64,
    /// Each with its offset.
    parts: Vec<(u64, Vec<u8>)>,
    /// The offset and length of the last read that failed.
    missed: Cell<Option<(u64, u64)>>,
}

impl Excerpt {
    pub(super) fn empty(size: u64) -> Self {
        Self { size, parts: Vec::new(), missed: Cell::new(None) }
    }

    pub(super) fn lacks_a_part(&self) -> bool {
        self.missed.get().is_some()
    }

    /// Takes the part that was missed from the whole `file`. The first time, it takes both ends, where the headers are,
    /// and whatever may be Go's build information.
    pub(super) fn add_from(&mut self, file: &mut dyn Read) -> io::Result<()> {
        let around = |(offset, length): (u64, u64)| -> Range<u64> {
            offset.saturating_sub(MARGIN)..(offset + length + MARGIN).min(self.size)
        };
        let wanted = self.missed.take().map_or_else(|| vec![(0, 0), (self.size, 0)], |missed| vec![missed]);
        let mut position = 0;
        for range in wanted.into_iter().map(around).collect::<Vec<_>>() {
            let start = range.start.max(position);
            self.pass_over(file, position..start)?;
            let mut bytes = vec![0; (range.end - start) as usize];
            file.read_exact(&mut bytes)?;
            self.parts.push((start, bytes));
            position = range.end;
        }
        Ok(())
    }

    fn pass_over(&mut self, file: &mut dyn Read, range: Range<u64>) -> io::Result<()> {
        let (mut block, mut is_wanted) = (vec![0; MARGIN as usize], false);
        for start in range.clone().step_by(block.len()) {
            let block = &mut block[..MARGIN.min(range.end - start) as usize];
            file.read_exact(block)?;
            let has_magic =
                memmem::find_iter(block, go::MAGIC).any(|at| (start + at as u64).is_multiple_of(GO_ALIGNMENT));
            // The information may go on in the next block.
            if (std::mem::replace(&mut is_wanted, has_magic) || has_magic) && self.parts.len() < MAX_PARTS {
                self.parts.push((start, block.to_vec()));
            }
        }
        Ok(())
    }

    pub(super) fn open(&self) -> impl Read + Seek {
        Reader { excerpt: self, position: 0 }
    }
}

struct Reader<'a> {
    excerpt: &'a Excerpt,
    position: u64,
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Excerpt { size, parts, missed } = self.excerpt;
        let length = size.saturating_sub(self.position).min(buffer.len() as u64);
        if length == 0 {
            return Ok(0);
        }
        let mut rests = parts.iter().filter_map(|(at, bytes)| bytes.get(self.position.checked_sub(*at)? as usize..));
        let Some(mut rest) = rests.find(|rest| !rest.is_empty()) else {
            missed.set(Some((self.position, length.min(MAX_LIST))));
            return Err(io::Error::other("this part of it was not kept"));
        };
        rest.read(buffer).inspect(|read| self.position += *read as u64)
    }
}

impl Seek for Reader<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(distance) => self.excerpt.size.checked_add_signed(distance),
            SeekFrom::Current(distance) => self.position.checked_add_signed(distance),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
