//! zstd (RFC 8878). The library decodes one frame, and leaves all checks of the result to its caller.

use crate::{MAX_WINDOW, other_data, print, window_too_large};
use alloc::vec::Vec;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};
use ruzstd::io::{Error, ErrorKind, Read};
use scratchkit_bare::report::Outcome;
use scratchkit_bare::text;
use scratchkit_tools::tar::stream::{Raw, cut_short};

/// The magic number and the length of the skippable frame that pzstd puts before each frame of data.
const ANNOUNCEMENT: (u32, u32) = (0x184d_2a50, 4);

pub fn starts_frame(head: &[u8]) -> bool {
    matches!(head, [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..])
}

pub fn pour(input: Raw<'_>, buffer: &mut [u8]) -> Outcome {
    let (mut source, mut decoder) = (Source { input, failure: None }, FrameDecoder::new());
    decoder.set_max_window_size(MAX_WINDOW.into());
    let mut needs_frame = true;
    while needs_frame || !source.input.peek()?.is_empty() {
        match decoder.reset(&mut source) {
            Ok(()) => {
                pour_frame(&mut decoder, &mut source, buffer)?;
                needs_frame = false;
            }
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame { magic_number, length })) => {
                source.skip(length as usize, buffer)?;
                needs_frame |= (magic_number, length) == ANNOUNCEMENT;
            }
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::BadMagicNumber(_))) => {
                return Err(other_data());
            }
            Err(FrameDecoderError::WindowSizeTooBig { .. }) => return Err(window_too_large()),
            Err(FrameDecoderError::DictNotProvided { .. }) => {
                return Err(text!("the archive needs a dictionary: compress it without one"));
            }
            Err(_) => return Err(source.fault()),
        }
    }
    Ok(())
}

fn pour_frame(decoder: &mut FrameDecoder, source: &mut Source<'_>, buffer: &mut [u8]) -> Outcome {
    let mut size = 0;
    while !decoder.is_finished() {
        decoder.decode_blocks(&mut *source, BlockDecodingStrategy::UptoBlocks(1)).map_err(|_| source.fault())?;
        while let count @ 1.. = decoder.read(buffer).map_err(|_| source.fault())? {
            print(&buffer[..count])?;
            size += count as u64;
        }
    }
    // A frame need not state either.
    let has_its_size = [0, size].contains(&decoder.content_size());
    let has_its_checksum = [None, decoder.get_calculated_checksum()].contains(&decoder.get_checksum_from_data());
    if has_its_size && has_its_checksum { Ok(()) } else { Err(source.fault()) }
}

/// Remembers why a read failed, which the library's errors hold at many different depths.
struct Source<'a> {
    input: Raw<'a>,
    failure: Option<Vec<u8>>,
}

impl Source<'_> {
    fn fault(&mut self) -> Vec<u8> {
        self.failure.take().unwrap_or_else(|| text!("the archive's zstd data is damaged"))
    }

    fn skip(&mut self, mut length: usize, buffer: &mut [u8]) -> Outcome {
        while length > 0 {
            let most = length.min(buffer.len());
            length -= self.read(&mut buffer[..most]).map_err(|_| self.fault())?;
        }
        Ok(())
    }
}

impl Read for Source<'_> {
    /// The library asks only for bytes that must be there.
    fn read(&mut self, room: &mut [u8]) -> Result<usize, Error> {
        self.failure = Some(match self.input.peek() {
            Ok([]) if !room.is_empty() => cut_short(),
            Ok(ahead) => {
                let count = ahead.len().min(room.len());
                room[..count].copy_from_slice(&ahead[..count]);
                self.input.consume(count);
                return Ok(count);
            }
            Err(message) => message,
        });
        Err(Error::from(ErrorKind::Other))
    }
}
