//! Recognises and undoes gzip, xz, zstd and bzip2.

use bzip2::bufread::BzDecoder;
use flate2::bufread::GzDecoder;
use liblzma::bufread::XzDecoder;
use liblzma::stream::MtStreamBuilder;
use scratchkit_common::{Result, threads};
use std::io::{self, BufRead, BufReader, Read};

/// `xz -9` and `zstd --ultra` need half of this, or less.
const MAX_WINDOW_BITS: u32 = 28;
/// Each of xz's threads holds a whole block, which takes about 40 MiB in a Debian package.
const MAX_XZ_BUFFERS: u64 = 128 << 20;

/// Undoes the compression that the first bytes announce. Media types and file names often misstate it.
pub fn decompress<'a>(compressed: impl Read + 'a) -> Result<Box<dyn Read + 'a>> {
    let mut input = BufReader::with_capacity(1 << 16, compressed);
    Ok(match format(input.fill_buf()?) {
        Some(Format::Gzip) => Box::new(Members(Some(GzDecoder::new(input)))),
        Some(Format::Xz) => Box::new(Members(Some(xz_decoder(input)?))),
        Some(Format::Zstd) => {
            let mut decoder = zstd::Decoder::with_buffer(input)?;
            decoder.window_log_max(MAX_WINDOW_BITS)?;
            Box::new(decoder)
        }
        Some(Format::Bzip2) => Box::new(Members(Some(BzDecoder::new(input)))),
        None => Box::new(input),
    })
}

/// Large packages consist of blocks, which it unpacks side by side.
fn xz_decoder<R: BufRead>(input: R) -> io::Result<XzDecoder<R>> {
    let mut builder = MtStreamBuilder::new();
    builder.threads(threads::budget() as u32).memlimit_threading(MAX_XZ_BUFFERS).memlimit_stop(1 << MAX_WINDOW_BITS);
    Ok(XzDecoder::new_stream(input, builder.decoder()?))
}

/// A decoder that stops at the end of one member, of which `cat` and parallel compressors write several in a row.
trait Decoder: Read + Sized {
    fn input(&mut self) -> &mut dyn BufRead;
    fn restart(self) -> io::Result<Self>;
}

impl<R: BufRead> Decoder for GzDecoder<R> {
    fn input(&mut self) -> &mut dyn BufRead {
        self.get_mut()
    }

    fn restart(self) -> io::Result<Self> {
        Ok(Self::new(self.into_inner()))
    }
}

impl<R: BufRead> Decoder for BzDecoder<R> {
    fn input(&mut self) -> &mut dyn BufRead {
        self.get_mut()
    }

    fn restart(self) -> io::Result<Self> {
        Ok(Self::new(self.into_inner()))
    }
}

impl<R: BufRead> Decoder for XzDecoder<R> {
    fn input(&mut self) -> &mut dyn BufRead {
        self.get_mut()
    }

    fn restart(self) -> io::Result<Self> {
        xz_decoder(self.into_inner())
    }
}

/// Unlike the libraries' own readers of several members, it skips the zeros with which bsdtar and xz pad them.
struct Members<D>(Option<D>);

impl<D: Decoder> Read for Members<D> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = self.0.as_mut().filter(|_| !buffer.is_empty()) {
            if let length @ 1.. = member.read(buffer)? {
                return Ok(length);
            }
            let input = member.input();
            while let zeros @ 1.. = input.fill_buf()?.iter().take_while(|byte| **byte == 0).count() {
                input.consume(zeros);
            }
            let has_more = !input.fill_buf()?.is_empty();
            self.0 = self.0.take().filter(|_| has_more).map(D::restart).transpose()?;
        }
        Ok(0)
    }
}

pub enum Format {
    Gzip,
    Xz,
    Zstd,
    Bzip2,
}

pub fn format(head: &[u8]) -> Option<Format> {
    match head {
        [0x1f, 0x8b, ..] => Some(Format::Gzip),
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Format::Xz),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Format::Zstd),
        [b'B', b'Z', b'h', b'1'..=b'9', 0x31, 0x41, 0x59, ..]
        | [b'B', b'Z', b'h', b'1'..=b'9', 0x17, 0x72, 0x45, ..] => Some(Format::Bzip2),
        _ => None,
    }
}

#[test]
fn gzip_may_have_several_members_and_then_zeros() {
    let member = |text: &'static [u8]| flate2::read::GzEncoder::new(text, flate2::Compression::fast());
    let mut text = String::new();
    decompress(member(b"a").chain(member(b"")).chain(member(b"b")).chain(&[0; 512][..]))
        .and_then(|mut reader| Ok(reader.read_to_string(&mut text)?))
        .unwrap();
    assert_eq!(text, "ab");
}

#[test]
fn xz_may_have_several_streams_of_several_blocks_and_must_be_whole() {
    let text = Vec::from_iter((0..300_000_u32).map(|number| (number % 251) as u8));
    let encoder = MtStreamBuilder::new().threads(2).block_size(1 << 16).preset(0).encoder().unwrap();
    let mut stream = Vec::new();
    liblzma::bufread::XzEncoder::new_stream(&text[..], encoder).read_to_end(&mut stream).unwrap();
    let unpack = |packed: &[u8]| {
        let mut bytes = Vec::new();
        decompress(packed).unwrap().read_to_end(&mut bytes).map(|_| bytes)
    };
    assert!(unpack(&[&stream[..], &[0; 4], &stream, &[0; 512]].concat()).unwrap() == text.repeat(2));
    assert!(unpack(&stream[..stream.len() - 1]).is_err() && unpack(&stream[..stream.len() / 2]).is_err());
}
