//! Where a tar stream goes.

use oci_spec::image::Digest;
use scratchkit_common::Result;
use scratchkit_tree::digest::Hashing;
use std::io::{self, BufWriter, Read, Write};

pub(super) const PIECE: usize = 128 << 10;

/// Takes a tar stream.
pub(crate) trait Sink: Write {
    /// Reads once. Returns 0 at the reader's end.
    fn read_from(&mut self, reader: &mut dyn Read) -> io::Result<usize>;
}

/// Passes what `produce` writes on to `out`, and returns its digest.
pub(crate) fn hash_into(out: impl Write, produce: impl FnOnce(&mut dyn Sink) -> Result<()>) -> Result<Digest> {
    let mut sink = Plain { out: BufWriter::with_capacity(PIECE, Hashing::new(out)), piece: vec![0; PIECE] };
    produce(&mut sink)?;
    // For zstd this ends the last job. Otherwise timing would decide whether a job that is just full ends the frame.
    sink.out.flush()?;
    Ok(sink.out.get_ref().digest())
}

struct Plain<W> {
    out: W,
    piece: Vec<u8>,
}

impl<W: Write> Sink for Plain<W> {
    fn read_from(&mut self, reader: &mut dyn Read) -> io::Result<usize> {
        let read = reader.read(&mut self.piece)?;
        self.out.write_all(&self.piece[..read]).map(|()| read)
    }
}

impl<W: Write> Write for Plain<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
