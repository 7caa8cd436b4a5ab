//! Streaming gzip on several threads. The output is one gzip member, and depends on nothing but the input's bytes.

mod splice;
#[cfg(test)]
mod tests;

use super::sink::{PIECE, Sink};
use crc32fast::Hasher as Crc;
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use libdeflater::{CompressionLvl, Compressor};
use oci_spec::image::Digest;
use scratchkit_common::{Result, threads};
use scratchkit_tree::digest;
use sha2::{Digest as _, Sha256};
use std::cell::RefCell;
use std::io::{self, Read, Write};
use std::thread;

// These constants decide every layer's digest.
const CHUNK: usize = 1 << 20;
/// For machine code and for text. Searching harder for matches pays well on text, and hardly at all on machine code.
const LEVELS: [i32; 2] = [2, 5];
/// Where a layer is large enough for time to matter: these are a third faster, and 4% and 2% larger.
const BULK_LEVELS: [i32; 2] = [1, 4];
const BULK_FROM_CHUNK: u64 = 8;
/// What a chunk takes at worst: libdeflate adds 5 bytes for each 5,000 that it cannot compress, and splicing adds a few.
const ROOM: usize = CHUNK + CHUNK / 512;
/// No name, no time, an unknown system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
const EMPTY_FINAL_BLOCK: [u8; 2] = [3, 0];

/// What decides the output, besides the input. Without a level, each chunk gets the one that suits it.
pub(crate) fn identity(level: Option<u8>) -> String {
    format!("gzip {} {CHUNK} {BULK_FROM_CHUNK} {:?}", env!("LIBDEFLATE_VERSION"), levels(level))
}

/// For the start of a layer and for its bulk, the levels of machine code and of text.
type Levels = [[i32; 2]; 2];

fn levels(stated: Option<u8>) -> Levels {
    stated.map_or([LEVELS, BULK_LEVELS], |level| [[level.into(); 2]; 2])
}

/// Compresses what `produce` writes into `out`, and returns the digest of the uncompressed bytes.
///
/// The calling thread fills and hashes chunks, the pool of `jobs` threads compresses them, and one more writes them in order.
pub(crate) fn compress(
    out: &mut (impl Write + Send),
    level: Option<u8>,
    jobs: usize,
    produce: impl FnOnce(&mut Input) -> Result<()>,
) -> Result<Digest> {
    // This bound is the bound on memory. Two more chunks are being filled and written.
    let (to_writer, in_order) = bounded(jobs + jobs / 4);
    let (recycle, spare) = unbounded();
    thread::scope(|scope| {
        let writer = scope.spawn(move || write_member(out, in_order, recycle));
        let (levels, hasher) = (levels(level), Sha256::new());
        let mut input = Input { chunk: Chunk::default(), submitted: 0, levels, hasher, to_writer, spare };
        let produced = produce(&mut input).and_then(|()| Ok(input.submit()?));
        let digest = digest::finish(std::mem::take(&mut input.hasher));
        drop(input);
        // The writer's error comes first, because it makes the producer fail too.
        writer.join().expect("the writer does not panic")?;
        produced.map(|()| digest)
    })
}

fn write_member(out: &mut impl Write, in_order: Receiver<Receiver<Chunk>>, recycle: Sender<Chunk>) -> io::Result<()> {
    let mut crc = Crc::new();
    let mut size = 0_u32;
    out.write_all(&HEADER)?;
    for pending in in_order {
        let chunk = pending.recv().map_err(io::Error::other)?;
        crc.combine(&chunk.crc);
        size = size.wrapping_add(chunk.filled as u32);
        out.write_all(&chunk.buffer[..chunk.deflated])?;
        // After the last chunk nobody wants it back.
        let _ = recycle.send(Chunk { buffer: chunk.buffer, ..Chunk::default() });
    }
    out.write_all(&[&EMPTY_FINAL_BLOCK[..], &crc.finalize().to_le_bytes(), &size.to_le_bytes()].concat())
}

#[derive(Default)]
struct Chunk {
    /// It holds the input, and then the output in its place.
    buffer: Vec<u8>,
    filled: usize,
    deflated: usize,
    crc: Crc,
}

thread_local! {
static ENCODER: RefCell<Encoder> = RefCell::default();
}

#[derive(Default)]
struct Encoder {
    /// That of the last level. A new one costs less time than several would cost memory.
    compressor: Option<(i32, Compressor)>,
    scratch: Vec<u8>,
}

impl Encoder {
    /// `levels` are for machine code and for text.
    fn encode(&mut self, chunk: &mut Chunk, levels: [i32; 2]) {
        let raw = &chunk.buffer[..chunk.filled];
        let level = levels[usize::from(is_mostly_text(raw))];
        self.compressor.take_if(|(last, _)| *last != level);
        let new = || (level, Compressor::new(CompressionLvl::new(level).expect("a level of libdeflate")));
        let (_, compressor) = self.compressor.get_or_insert_with(new);
        if self.scratch.is_empty() {
            self.scratch = vec![0; ROOM];
        }
        let length = compressor.deflate_compress(raw, &mut self.scratch).expect("the buffer has the worst case's size");
        chunk.crc.update(raw);
        chunk.deflated = splice::make_continuable(&mut self.scratch, length);
        chunk.buffer[..chunk.deflated].copy_from_slice(&self.scratch[..chunk.deflated]);
    }
}

/// Judges by a sample. Zeros count for neither side, since tar pads with them.
fn is_mostly_text(bytes: &[u8]) -> bool {
    let sample = || bytes.iter().step_by(509).filter(|byte| **byte != 0);
    let text = sample().filter(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace()).count();
    text * 10 >= sample().count() * 9
}

/// Takes the bytes to compress. Chunks are cut by position, never by how the bytes were written.
pub(crate) struct Input {
    chunk: Chunk,
    submitted: u64,
    levels: Levels,
    hasher: Sha256,
    to_writer: Sender<Receiver<Chunk>>,
    spare: Receiver<Chunk>,
}

impl Sink for Input {
    /// Straight into the chunk.
    fn read_from(&mut self, reader: &mut dyn Read) -> io::Result<usize> {
        let read = reader.read(self.room())?;
        self.hasher.update(&self.chunk.buffer[self.chunk.filled..][..read]);
        self.chunk.filled += read;
        if self.chunk.filled == CHUNK {
            self.submit()?;
        }
        Ok(read)
    }
}

impl Input {
    /// What is left of the chunk, but no more than stays in the processor's cache until it is hashed.
    fn room(&mut self) -> &mut [u8] {
        if self.chunk.buffer.is_empty() {
            self.chunk = self.spare.try_recv().unwrap_or_else(|_| Chunk { buffer: vec![0; ROOM], ..Chunk::default() });
        }
        &mut self.chunk.buffer[self.chunk.filled..CHUNK.min(self.chunk.filled + PIECE)]
    }

    fn submit(&mut self) -> io::Result<()> {
        // The last chunk may be empty, and still needs a buffer.
        self.room();
        let (done, pending) = bounded(1);
        let levels = self.levels[usize::from(self.submitted >= BULK_FROM_CHUNK)];
        let mut full = std::mem::take(&mut self.chunk);
        threads::spawn(move || {
            ENCODER.with_borrow_mut(|encoder| encoder.encode(&mut full, levels));
            // The writer is gone only after an error, which it reports.
            let _ = done.send(full);
        });
        self.submitted += 1;
        self.to_writer.send(pending).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}

impl Write for Input {
    fn write(&mut self, mut bytes: &[u8]) -> io::Result<usize> {
        self.read_from(&mut bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
