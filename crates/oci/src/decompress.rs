use anyhow::Result;
use std::io::{BufRead, BufReader, Read};

/// Undoes the compression that the first bytes announce. Media types and file names often misstate it.
pub(crate) fn decompress<'a>(compressed: impl Read + 'a) -> Result<Box<dyn Read + 'a>> {
    let mut input = BufReader::with_capacity(1 << 16, compressed);
    Ok(match input.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(input)),
        _ => Box::new(input),
    })
}
