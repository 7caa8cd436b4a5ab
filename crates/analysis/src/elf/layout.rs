//! Where the tables of an ELF file lie, so that the large ones can be read when they are needed.

use object::elf::DynamicTag;
use object::{Endian, Endianness};
use scratchkit_common::{Context, Result, ensure};
use scratchkit_tree::Content;
use std::io::{Read, Seek, SeekFrom};

/// The largest libraries have tables of a few dozen MiB.
const MAX_TABLE: u64 = 256 << 20;

#[derive(Default)]
pub(crate) struct Layout {
    pub(super) endian: Endianness,
    pub(super) entries: Vec<(DynamicTag, u64)>,
    /// The address, the offset and the length of each loaded segment.
    pub(super) segments: Vec<(u64, u64, u64)>,
}

impl Layout {
    pub(super) fn value(&self, wanted: DynamicTag) -> Option<u64> {
        self.entries.iter().find(|(tag, _)| *tag == wanted).map(|(_, value)| *value)
    }

    /// The place in the file of the table that an entry points to.
    pub(super) fn offset(&self, tag: DynamicTag) -> Result<Option<u64>> {
        let Some(address) = self.value(tag) else { return Ok(None) };
        let found = self.segments.iter().find_map(|(start, offset, length)| {
            address.checked_sub(*start).filter(|within| within < length).map(|within| offset + within)
        });
        found.context("a table lies outside its segments").map(Some)
    }

    /// `length` bytes of a table, from `start` on. A table that the file does not have is empty.
    pub(super) fn read(&self, content: &Content, tag: DynamicTag, start: u64, length: u64) -> Result<Vec<u8>> {
        let Some(offset) = (length > 0).then(|| self.offset(tag)).transpose()?.flatten() else { return Ok(Vec::new()) };
        let offset = offset.saturating_add(start);
        ensure!(length <= MAX_TABLE && offset.saturating_add(length) <= content.size(), "a table is cut short");
        let (mut file, mut bytes) = (content.open()?, vec![0; length as usize]);
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    /// The same for a table of 32-bit words.
    pub(super) fn words(&self, content: &Content, tag: DynamicTag, start: u64, count: u64) -> Result<Vec<u32>> {
        let bytes = self.read(content, tag, start, count.saturating_mul(4))?;
        Ok(bytes.as_chunks().0.iter().map(|word| self.endian.read_u32(*word)).collect())
    }
}
