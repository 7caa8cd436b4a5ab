//! Inflates a gzip layer of our own on several threads.
//!
//! Our compressor ends each chunk with an empty stored block, and no chunk refers back to an earlier one. So the stream
//! can be cut at those blocks. Their bytes also occur by chance, but then the piece before them does not inflate.

use crate::Digest;
use crc32fast::Hasher as Crc;
use crossbeam_channel::{Receiver, bounded};
use libdeflater::Decompressor;
use memchr::memmem;
use scratchkit_common::{Result, threads};
use scratchkit_tree::Content;
use scratchkit_tree::archive::decompress::decompress;
use scratchkit_tree::digest::{self, Hashing};
use std::collections::VecDeque;
use std::io::{self, Read};

/// That of our compressor: no name, no time, an unknown system. Go writes it too.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
/// The lengths of an empty stored block.
const MARK: [u8; 4] = [0, 0, 0xff, 0xff];
const EMPTY_FINAL_BLOCK: [u8; 2] = [3, 0];
/// No chunk of ours is larger.
const MAX_CHUNK: usize = 1 << 20;
/// A chunk that does not compress grows a little.
const MAX_PIECE: usize = 2 * MAX_CHUNK;
const READ_SIZE: u64 = 256 << 10;
/// Hashing the files takes as long as inflating them, so more threads would only wait.
const MAX_AHEAD: usize = 6;

pub(super) struct Inflater<'a> {
    blob: &'a Content,
    digest: &'a Digest,
    compressed: Hashing<Box<dyn Read>>,
    /// What has been read, and is in no piece yet.
    uncut: Vec<u8>,
    pending: VecDeque<Receiver<Piece>>,
    current: Piece,
    position: usize,
    spare: Vec<Piece>,
    /// Of all pieces that became `current`.
    crc: Crc,
    size: u64,
    /// Takes over where the stream turns out not to be in our form.
    ordinary: Option<Box<dyn Read>>,
}

#[derive(Default)]
struct Piece {
    deflated: Vec<u8>,
    raw: Vec<u8>,
    /// `None` if it does not inflate.
    length: Option<usize>,
    crc: Crc,
}

impl Piece {
    fn inflate(&mut self) {
        self.raw.resize(MAX_CHUNK, 0);
        self.deflated.extend(EMPTY_FINAL_BLOCK);
        self.length = Decompressor::new().deflate_decompress(&self.deflated, &mut self.raw).ok();
        self.deflated.truncate(self.deflated.len() - EMPTY_FINAL_BLOCK.len());
        self.crc.reset();
        self.crc.update(&self.raw[..self.length.unwrap_or(0)]);
    }
}

impl<'a> Inflater<'a> {
    /// `None` for a blob that is plainly not ours.
    pub(super) fn open(blob: &'a Content, digest: &'a Digest) -> io::Result<Option<Self>> {
        if blob.head(HEADER.len() as u64)? != HEADER {
            return Ok(None);
        }
        let mut compressed = Hashing::new(Box::new(blob.open()?) as Box<dyn Read>);
        compressed.read_exact(&mut [0; HEADER.len()])?;
        let (uncut, pending, current, spare, crc) = Default::default();
        Ok(Some(Self {
            blob,
            digest,
            compressed,
            uncut,
            pending,
            current,
            position: 0,
            spare,
            crc,
            size: 0,
            ordinary: None,
        }))
    }

    /// Reads the rest, and checks the blob's digest.
    pub(super) fn finish(mut self) -> Result<()> {
        io::copy(&mut self, &mut io::sink())?;
        io::copy(&mut self.compressed, &mut io::sink())?;
        digest::verify(&self.compressed.digest(), self.digest)
    }

    /// Starts to inflate the next piece. Returns false if there is no further mark within reach.
    fn start_piece(&mut self) -> io::Result<bool> {
        let mut searched = 0;
        let end = loop {
            if let Some(at) = memmem::find(&self.uncut[searched..], &MARK) {
                break searched + at + MARK.len();
            }
            searched = self.uncut.len().saturating_sub(MARK.len());
            if searched > MAX_PIECE || (&mut self.compressed).take(READ_SIZE).read_to_end(&mut self.uncut)? == 0 {
                return Ok(false);
            }
        };
        let (mut piece, (done, pending)) = (self.spare.pop().unwrap_or_default(), bounded(1));
        piece.deflated.clear();
        piece.deflated.extend_from_slice(&self.uncut[..end]);
        self.uncut.drain(..end);
        threads::spawn(move || {
            piece.inflate();
            // The reader is gone only after an error.
            let _ = done.send(piece);
        });
        self.pending.push_back(pending);
        Ok(true)
    }

    fn next_piece(&mut self) -> io::Result<Option<Piece>> {
        while self.pending.len() < MAX_AHEAD && self.start_piece()? {}
        self.pending.pop_front().map(|piece| piece.recv().map_err(io::Error::other)).transpose()
    }

    /// Returns false at the end of the stream.
    fn advance(&mut self) -> io::Result<bool> {
        let Some(mut piece) = self.next_piece()? else {
            let (crc, size) = (self.crc.clone().finalize().to_le_bytes(), (self.size as u32).to_le_bytes());
            let is_complete = self.uncut == [&EMPTY_FINAL_BLOCK[..], &crc, &size].concat();
            return if is_complete { Ok(false) } else { self.fall_back().map(|()| true) };
        };
        // The mark was one by chance.
        for _ in 0..MAX_AHEAD {
            if piece.length.is_none()
                && let Some(next) = self.next_piece()?
            {
                piece.deflated.extend_from_slice(&next.deflated);
                piece.inflate();
            }
        }
        let Some(length) = piece.length else { return self.fall_back().map(|()| true) };
        self.crc.combine(&piece.crc);
        (self.size, self.position) = (self.size + length as u64, 0);
        self.spare.push(std::mem::replace(&mut self.current, piece));
        Ok(true)
    }

    /// Starts again with an ordinary decoder, which must agree with what was handed out so far.
    fn fall_back(&mut self) -> io::Result<()> {
        let ordinary = decompress(self.blob.open()?).map_err(|error| io::Error::other(error.message()))?;
        let mut start = flate2::CrcReader::new(ordinary.take(self.size));
        io::copy(&mut start, &mut io::sink())?;
        if start.crc().sum() != self.crc.clone().finalize() {
            return Err(io::Error::other("its gzip stream is damaged"));
        }
        self.ordinary = Some(start.into_inner().into_inner());
        Ok(())
    }
}

impl Read for Inflater<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if let Some(ordinary) = &mut self.ordinary {
                return ordinary.read(buffer);
            }
            let mut rest = &self.current.raw[self.position..self.current.length.unwrap_or(0)];
            if !rest.is_empty() {
                return rest.read(buffer).inspect(|read| self.position += read);
            }
            if !self.advance()? {
                return Ok(0);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Compression;
    use std::io::Write;

    /// The bytes, and whether the ordinary decoder was needed.
    fn inflated(blob: Vec<u8>) -> Result<(Vec<u8>, bool)> {
        let (digest, blob, mut bytes) = (digest::of(&blob), Content::memory(blob), Vec::new());
        let mut inflater = Inflater::open(&blob, &digest)?.unwrap();
        inflater.read_to_end(&mut bytes)?;
        let has_fallen_back = inflater.ordinary.is_some();
        inflater.finish().map(|()| (bytes, has_fallen_back))
    }

    /// Noise is stored as it is, so the marks in it reach the compressed stream.
    fn noise_with_marks() -> Vec<u8> {
        let words = (0..400_000_u64).map(|number| xxhash_rust::xxh3::xxh3_64(&number.to_le_bytes()));
        let mut bytes = Vec::from_iter(words.flat_map(u64::to_le_bytes));
        [1000, 2_000_000].into_iter().for_each(|at| bytes[at..][..MARK.len()].copy_from_slice(&MARK));
        [bytes, b"text ".repeat(300_000)].concat()
    }

    #[test]
    fn our_own_stream_needs_no_other_decoder_and_damage_is_found() {
        let (raw, mut blob) = (noise_with_marks(), Vec::new());
        Compression::default().compress(&mut blob, 2, |out| Ok(out.write_all(&raw)?)).unwrap();
        assert!(inflated(blob.clone()).unwrap() == (raw, false));
        assert!(inflated(blob[..blob.len() - 1].to_vec()).is_err());
        blob[5000] ^= 1;
        assert!(inflated(blob).is_err());
    }

    #[test]
    fn chunks_that_refer_back_are_left_to_the_ordinary_decoder() {
        let raw = noise_with_marks();
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
        raw.chunks(300_000).try_for_each(|chunk| encoder.write_all(chunk).and_then(|()| encoder.flush())).unwrap();
        assert!(inflated(encoder.finish().unwrap()).unwrap() == (raw, true));
    }
}
