//! Streaming gzip on several threads. The output is one gzip member, and depends on nothing but the input's bytes.

mod splice;
#[cfg(test)]
mod tests;

use super::sink::Sink;
use crc32fast::Hasher as Crc;
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use libdeflater::{CompressionLvl, Compressor};
use oci_spec::image::Digest;
use scratchkit_common::{Result, threads};
use scratchkit_tree::digest;
use sha2::{Digest as _, Sha256};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::thread;

// These constants decide every layer's digest.
const CHUNK: usize = 1 << 20;
/// For machine code and for text. Searching harder for matches pays well on text, and hardly at all on machine code.
const LEVELS: [i32; 2] = [2, 5];
/// Where a layer is large enough for time to matter: these are a third faster, and 4% and 2% larger.
const BULK_LEVELS: [i32; 2] = [1, 4];
const BULK_FROM_CHUNK: u64 = 8;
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
/// The calling thread fills chunks, the pool of `jobs` threads compresses them, and one more hashes and writes them in order.
pub(crate) fn compress(
    out: &mut (impl Write + Send),
    level: Option<u8>,
    jobs: usize,
    produce: impl FnOnce(&mut Input) -> Result<()>,
) -> Result<Digest> {
    // This bound is the bound on memory.
    let (to_writer, in_order) = bounded(2 * jobs + 2);
    let (recycle, spare) = unbounded();
    thread::scope(|scope| {
        let writer = scope.spawn(move || write_member(out, in_order, recycle));
        let mut input = Input { chunk: Chunk::new(), levels: levels(level), to_writer, spare };
        let produced = produce(&mut input).and_then(|()| Ok(input.submit()?));
        drop(input);
        // The writer's error comes first, because it makes the producer fail too.
        let digest = writer.join().expect("the writer does not panic")?;
        produced.map(|()| digest)
    })
}

fn write_member(
    out: &mut impl Write,
    in_order: Receiver<Receiver<Chunk>>,
    recycle: Sender<Chunk>,
) -> io::Result<Digest> {
    let (mut hasher, mut crc, mut size) = (Sha256::new(), Crc::new(), 0_u64);
    out.write_all(&HEADER)?;
    for pending in in_order {
        let mut chunk = pending.recv().map_err(io::Error::other)?;
        hasher.update(&chunk.raw[..chunk.filled]);
        crc.combine(&chunk.crc);
        size += chunk.filled as u64;
        out.write_all(&chunk.deflated)?;
        chunk.filled = 0;
        // After the last chunk nobody wants it back.
        let _ = recycle.send(chunk);
    }
    out.write_all(&[&EMPTY_FINAL_BLOCK[..], &crc.finalize().to_le_bytes(), &(size as u32).to_le_bytes()].concat())?;
    Ok(digest::finish(hasher))
}

struct Chunk {
    raw: Vec<u8>,
    filled: usize,
    /// How many come before it.
    number: u64,
    deflated: Vec<u8>,
    crc: Crc,
}

impl Chunk {
    fn new() -> Self {
        Self { raw: vec![0; CHUNK], filled: 0, number: 0, deflated: Vec::new(), crc: Crc::new() }
    }
}

thread_local! {
static ENCODER: RefCell<Encoder> = RefCell::default();
}

#[derive(Default)]
struct Encoder {
    /// By level. Each is made on first use.
    compressors: BTreeMap<i32, Compressor>,
    scratch: Vec<u8>,
}

impl Encoder {
    fn encode(&mut self, chunk: &mut Chunk, levels: Levels) {
        let raw = &chunk.raw[..chunk.filled];
        let level = levels[usize::from(chunk.number >= BULK_FROM_CHUNK)][usize::from(is_mostly_text(raw))];
        let new = || Compressor::new(CompressionLvl::new(level).expect("a level of libdeflate"));
        let compressor = self.compressors.entry(level).or_insert_with(new);
        let worst_case = compressor.deflate_compress_bound(raw.len());
        if self.scratch.len() < worst_case {
            self.scratch = vec![0; worst_case];
        }
        let length = compressor.deflate_compress(raw, &mut self.scratch).expect("the buffer has the worst case's size");
        chunk.deflated.clear();
        chunk.deflated.extend_from_slice(&self.scratch[..length]);
        splice::make_continuable(&mut chunk.deflated);
        chunk.crc.reset();
        chunk.crc.update(raw);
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
    levels: Levels,
    to_writer: Sender<Receiver<Chunk>>,
    spare: Receiver<Chunk>,
}

impl Sink for Input {
    /// Straight into the chunk.
    fn read_from(&mut self, reader: &mut dyn Read) -> io::Result<usize> {
        let read = reader.read(&mut self.chunk.raw[self.chunk.filled..])?;
        self.chunk.filled += read;
        if self.chunk.filled == CHUNK {
            self.submit()?;
        }
        Ok(read)
    }
}

impl Input {
    fn submit(&mut self) -> io::Result<()> {
        let (done, pending) = bounded(1);
        self.to_writer.send(pending).map_err(|_| io::ErrorKind::BrokenPipe)?;
        let next = Chunk { number: self.chunk.number + 1, ..self.spare.try_recv().unwrap_or_else(|_| Chunk::new()) };
        let (mut full, levels) = (std::mem::replace(&mut self.chunk, next), self.levels);
        threads::spawn(move || {
            ENCODER.with_borrow_mut(|encoder| encoder.encode(&mut full, levels));
            // The writer is gone only after an error, which it reports.
            let _ = done.send(full);
        });
        Ok(())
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
