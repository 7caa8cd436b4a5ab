//! Sparse members: a map of the parts that hold data, and then only those parts. GNU tar has four forms of the map.

use super::Spool;
use super::pax::{Records, decimal};
use scratchkit_common::{Context, Result, bail, ensure};
use std::io::{self, Read};
use std::ops::Range;
use tar::{GnuExtSparseHeader, GnuSparseHeader, Header};

const BLOCK: usize = 512;

pub(super) struct Map {
    /// With the holes.
    pub(super) size: u64,
    /// The next one comes last.
    parts: Vec<Range<u64>>,
}

impl Map {
    /// `None` for a member that is not sparse. `stored` is the size that its header gives.
    pub(super) fn read(
        header: &Header,
        records: &Records,
        stream: &mut dyn Read,
        stored: u64,
        spool: &mut Spool,
    ) -> Result<Option<Self>> {
        if header.entry_type().is_gnu_sparse() {
            let gnu = header.as_gnu().context("its header is not GNU's")?;
            return Self::new(&old_gnu(gnu, stream, spool)?, gnu.real_size()?, stored).map(Some);
        }
        let Some(size) = records.number("GNU.sparse.realsize")?.or(records.number("GNU.sparse.size")?) else {
            return Ok(None);
        };
        let mut body = stream.take(stored);
        let numbers = match (records.number("GNU.sparse.major")?, records.get("GNU.sparse.map")) {
            (Some(1), _) => before_the_data(&mut body, spool)?,
            (Some(major @ 2..), _) => bail!("it is in the unknown version {major}"),
            // Version 0.1.
            (_, Some(map)) => map.split(|byte| *byte == b',').map(decimal).collect::<Result<_>>()?,
            // Version 0.0.
            (_, None) => {
                let keys = ["GNU.sparse.offset", "GNU.sparse.numbytes"];
                let pairs = records.0.iter().filter(|(key, _)| keys.contains(&key.as_str()));
                pairs.map(|(_, value)| decimal(value)).collect::<Result<_>>()?
            }
        };
        Self::new(&numbers, size, body.limit()).map(Some)
    }

    /// `numbers` are offsets and lengths in turn.
    fn new(numbers: &[u64], size: u64, stored: u64) -> Result<Self> {
        let (pairs, rest) = numbers.as_chunks();
        let (mut parts, mut end) = (Vec::new(), 0);
        for [offset, length] in pairs.iter().filter(|[_, length]| *length > 0) {
            ensure!(end <= *offset, "its parts overlap");
            end = offset.checked_add(*length).filter(|end| *end <= size).context("a part lies past its end")?;
            parts.push(*offset..end);
        }
        let total: u64 = parts.iter().map(|part| part.end - part.start).sum();
        ensure!(rest.is_empty() && total == stored, "its parts do not add up to its data");
        parts.reverse();
        Ok(Self { size, parts })
    }

    /// The whole file, with zeros in its holes.
    pub(super) fn expand(self, data: &mut dyn Read) -> impl Read {
        Expanded { map: self, data, position: 0 }
    }
}

/// Four parts are in the header, and the others in blocks that follow it.
fn old_gnu(header: &tar::GnuHeader, stream: &mut dyn Read, spool: &mut Spool) -> Result<Vec<u64>> {
    let mut numbers = Vec::new();
    let mut add = |parts: &[GnuSparseHeader]| -> io::Result<()> {
        for part in parts.iter().filter(|part| !part.is_empty()) {
            numbers.extend([part.offset()?, part.length()?]);
        }
        Ok(())
    };
    add(&header.sparse)?;
    let (mut block, mut has_more) = (GnuExtSparseHeader::new(), header.is_extended());
    while has_more {
        spool.count_metadata(BLOCK)?;
        stream.read_exact(block.as_mut_bytes()).context("it is cut short")?;
        add(block.sparse())?;
        has_more = block.is_extended();
    }
    Ok(numbers)
}

/// Version 1.0: the number of parts and then the parts, a number to a line, padded to whole blocks.
fn before_the_data(body: &mut dyn Read, spool: &mut Spool) -> Result<Vec<u64>> {
    let (mut numbers, mut line, mut block) = (Vec::new(), Vec::new(), [0; BLOCK]);
    loop {
        // Two bytes of text may become eight in memory.
        spool.count_metadata(4 * BLOCK)?;
        body.read_exact(&mut block).context("it is cut short")?;
        for byte in block {
            if byte != b'\n' {
                line.push(byte);
                continue;
            }
            numbers.push(decimal(&line)?);
            line.clear();
            if numbers.len() as u64 > numbers[0].saturating_mul(2) {
                return Ok(numbers.split_off(1));
            }
        }
    }
}

struct Expanded<'a> {
    map: Map,
    data: &'a mut dyn Read,
    position: u64,
}

impl Read for Expanded<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.map.parts.pop_if(|part| part.end == self.position);
        let next = self.map.parts.last().cloned().unwrap_or(self.map.size..self.map.size);
        let is_data = next.contains(&self.position);
        let left = if is_data { next.end } else { next.start } - self.position;
        let mut length = left.min(buffer.len() as u64) as usize;
        if is_data {
            length = self.data.read(&mut buffer[..length])?;
        } else {
            buffer[..length].fill(0);
        }
        self.position += length as u64;
        Ok(length)
    }
}
