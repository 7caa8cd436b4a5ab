//! The archive's bytes, with or without gzip (RFC 1952). `scratchkit-decompress` reads with this too.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;
use miniz_oxide::deflate::core::CompressorOxide;
use miniz_oxide::inflate::stream::InflateState;
use miniz_oxide::{DataFormat, MZError, MZFlush, MZStatus, deflate, inflate};
use rustix::fd::BorrowedFd;
use scratchkit_bare::output::write_all;
use scratchkit_bare::report::Outcome;
use scratchkit_bare::text;
use scratchkit_syntax::format::Format;

pub const BUFFER: usize = 1 << 16;
const GZIP: [u8; 3] = [0x1f, 0x8b, 8];
const OTHER_FORMATS: [(&str, Format); 4] =
    [("xz", Format::Xz), ("zstd", Format::Zstd), ("bzip2", Format::Bzip2), ("zip", Format::Zip)];

/// What a gzip member ends with.
#[derive(Default)]
struct Trailer {
    crc: crc32fast::Hasher,
    size: u32,
}

impl Trailer {
    fn add(&mut self, bytes: &[u8]) {
        self.crc.update(bytes);
        self.size = self.size.wrapping_add(bytes.len() as u32);
    }

    fn take(&mut self) -> Vec<u8> {
        let Self { crc, size } = core::mem::take(self);
        [crc.finalize().to_le_bytes(), size.to_le_bytes()].concat()
    }
}

pub fn cut_short() -> Vec<u8> {
    text!("the archive is cut short")
}

pub fn not_gzip() -> Vec<u8> {
    text!("the archive is not in gzip format")
}

/// A file's bytes as they are.
pub struct Raw<'a> {
    file: BorrowedFd<'a>,
    buffer: Vec<u8>,
    unread: Range<usize>,
}

impl<'a> Raw<'a> {
    pub fn new(file: BorrowedFd<'a>) -> Self {
        Self { file, buffer: vec![0; BUFFER], unread: 0..0 }
    }

    /// Passes over bytes that `peek` has shown.
    pub fn consume(&mut self, count: usize) {
        self.unread.start += count;
    }

    /// Empty only at the end.
    pub fn peek(&mut self) -> Outcome<&[u8]> {
        if self.unread.is_empty() {
            let read = rustix::io::read(self.file, &mut self.buffer[..]);
            self.unread = 0..read.map_err(|errno| text!("cannot read the archive: ", errno))?;
        }
        Ok(&self.buffer[self.unread.clone()])
    }

    fn bytes(&mut self, count: usize) -> Outcome<Vec<u8>> {
        let mut next = |_| {
            let byte = *self.peek()?.first().ok_or_else(cut_short)?;
            self.consume(1);
            Ok(byte)
        };
        (0..count).map(&mut next).collect()
    }

    fn skip_gzip_header(&mut self) -> Outcome {
        if self.bytes(GZIP.len())? != GZIP {
            return Err(not_gzip());
        }
        let flags = self.bytes(7)?[0];
        let [has_crc, has_extra, has_name, has_comment] = [2, 4, 8, 16].map(|flag| flags & flag != 0);
        if has_extra {
            let length = self.bytes(2)?;
            self.bytes(usize::from(length[0]) | usize::from(length[1]) << 8)?;
        }
        for _ in 0..u8::from(has_name) + u8::from(has_comment) {
            while self.bytes(1)? != [0] {}
        }
        self.bytes(if has_crc { 2 } else { 0 }).map(drop)
    }
}

pub struct Input<'a> {
    raw: Raw<'a>,
    is_gzip: bool,
    member: Option<Box<InflateState>>,
    trailer: Trailer,
}

impl<'a> Input<'a> {
    pub(super) fn new(file: BorrowedFd<'a>, must_be_gzip: bool) -> Outcome<Self> {
        let mut raw = Raw::new(file);
        let start = raw.peek()?;
        // A plain archive starts with its first member's name, which may look like the mark of another format.
        let start = if start.get(257..262) == Some(b"ustar") { &[] } else { start };
        if let Some((name, _)) = OTHER_FORMATS.iter().find(|(_, format)| *format == Format::of(start)) {
            return Err(text!("the archive is in ", *name, " format, which is not supported: use tar with gzip"));
        }
        let is_gzip = must_be_gzip || start.starts_with(&GZIP);
        Ok(Self::over(raw, is_gzip))
    }

    pub fn over(raw: Raw<'a>, is_gzip: bool) -> Self {
        Self { raw, is_gzip, member: None, trailer: Trailer::default() }
    }

    /// Fills `out`, unless the archive ends first. Returns how many bytes it got.
    pub fn fill(&mut self, out: &mut [u8]) -> Outcome<usize> {
        let mut filled = 0;
        while filled < out.len() {
            let (ahead, room) = (self.raw.peek()?, &mut out[filled..]);
            let (consumed, written) = match &mut self.member {
                None if ahead.is_empty() => break,
                // Tapes and some packers pad with zeros after the last member.
                None if self.is_gzip && ahead[0] == 0 => (1, 0),
                None if self.is_gzip => {
                    self.raw.skip_gzip_header()?;
                    self.member = Some(InflateState::new_boxed(DataFormat::Raw));
                    continue;
                }
                None => {
                    let count = ahead.len().min(room.len());
                    room[..count].copy_from_slice(&ahead[..count]);
                    (count, count)
                }
                Some(_) => (0, self.inflate(room)?),
            };
            self.raw.consume(consumed);
            filled += written;
        }
        Ok(filled)
    }

    fn inflate(&mut self, room: &mut [u8]) -> Outcome<usize> {
        let Some(member) = &mut self.member else { return Ok(0) };
        let step = inflate::stream::inflate(member, self.raw.peek()?, room, MZFlush::None);
        self.raw.consume(step.bytes_consumed);
        self.trailer.add(&room[..step.bytes_written]);
        match step.status {
            Ok(MZStatus::StreamEnd) if self.raw.bytes(8)? == self.trailer.take() => self.member = None,
            Ok(MZStatus::Ok) | Err(MZError::Buf) if step.bytes_consumed + step.bytes_written > 0 => {}
            Ok(MZStatus::Ok) | Err(MZError::Buf) => return Err(cut_short()),
            _ => return Err(text!("the archive's gzip data is damaged")),
        }
        Ok(step.bytes_written)
    }

    /// Reads what follows the last member: gzip's checksum comes last, and a writer must not get SIGPIPE.
    pub(super) fn finish(mut self) -> Outcome {
        // A plain archive ends at its second block of zeros; `kubectl exec` may never close the stream.
        let mut rest = vec![0; if self.is_gzip { BUFFER } else { 512 }];
        while self.fill(&mut rest)? > 0 && self.is_gzip {}
        Ok(())
    }
}

pub(super) struct Output<'a> {
    file: BorrowedFd<'a>,
    gzip: Option<Box<CompressorOxide>>,
    trailer: Trailer,
    buffer: Vec<u8>,
}

impl<'a> Output<'a> {
    pub(super) fn new(file: BorrowedFd<'a>, compress: bool) -> Outcome<Self> {
        let mut output = Self { file, gzip: None, trailer: Trailer::default(), buffer: vec![0; BUFFER] };
        if compress {
            output.write(&[&GZIP[..], &[0, 0, 0, 0, 0, 0, 3]].concat())?;
            output.gzip.insert(Box::default()).set_format_and_level(DataFormat::Raw, 6);
        }
        Ok(output)
    }

    pub(super) fn write(&mut self, bytes: &[u8]) -> Outcome {
        self.pass(bytes, MZFlush::None)
    }

    pub(super) fn finish(mut self) -> Outcome {
        self.pass(&[], MZFlush::Finish)?;
        let trailer = self.trailer.take();
        self.gzip.take().map_or(Ok(()), |_| self.write(&trailer))
    }

    fn pass(&mut self, mut bytes: &[u8], flush: MZFlush) -> Outcome {
        let emit =
            |bytes: &[u8]| write_all(self.file, bytes).map_err(|errno| text!("cannot write the archive: ", errno));
        let Some(compressor) = &mut self.gzip else { return emit(bytes) };
        self.trailer.add(bytes);
        while !bytes.is_empty() || flush == MZFlush::Finish {
            let step = deflate::stream::deflate(compressor, bytes, &mut self.buffer, flush);
            emit(&self.buffer[..step.bytes_written])?;
            bytes = &bytes[step.bytes_consumed..];
            if step.status.map_err(|_| text!("cannot compress the archive"))? == MZStatus::StreamEnd {
                break;
            }
        }
        Ok(())
    }
}
