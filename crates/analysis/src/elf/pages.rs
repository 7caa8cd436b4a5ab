//! A reader for many small reads that jump between a few places, as those of an ELF file's tables do.

use scratchkit_tree::Content;
use std::collections::{BTreeMap, btree_map};
use std::io::{self, Read, Seek, SeekFrom};

const PAGE: u64 = 4096;

/// Reads each page of the file once.
pub(super) struct Pages<R> {
    file: R,
    size: u64,
    pages: BTreeMap<u64, Vec<u8>>,
}

pub(super) fn open(content: &Content) -> io::Result<Pages<impl Read + Seek>> {
    Ok(Pages { file: content.open()?, size: content.size(), pages: BTreeMap::new() })
}

impl<R: Read + Seek> Read for Pages<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let position = self.file.stream_position()?.min(self.size);
        let start = position - position % PAGE;
        let page = match self.pages.entry(start) {
            btree_map::Entry::Occupied(known) => known.into_mut(),
            btree_map::Entry::Vacant(place) => {
                let mut page = vec![0; PAGE.min(self.size - start) as usize];
                self.file.seek(SeekFrom::Start(start))?;
                self.file.read_exact(&mut page)?;
                place.insert(page)
            }
        };
        let read = (&page[(position - start) as usize..]).read(buffer)?;
        self.file.seek(SeekFrom::Start(position + read as u64)).map(|_| read)
    }
}

impl<R: Seek> Seek for Pages<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}
