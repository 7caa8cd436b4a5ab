//! xz. The library reads every stream, and checks the padding, the checksums and the index.

use crate::{MAX_WINDOW, print, window_too_large};
use lzma_rust2::{Action, Status, XzStream};
use scratchkit_bare::report::Outcome;
use scratchkit_bare::text;
use scratchkit_tools::tar::stream::{Raw, cut_short};

/// The window, and a little for the decoder itself.
const MAX_KIB: u32 = (MAX_WINDOW >> 10) + 1024;

pub fn pour(mut input: Raw<'_>, buffer: &mut [u8]) -> Outcome {
    let mut decoder = XzStream::new_mem_limit(true, MAX_KIB);
    loop {
        let ahead = input.peek()?;
        let is_at_end = ahead.is_empty();
        match decoder.process(ahead, buffer, if is_at_end { Action::Finish } else { Action::Run }) {
            Ok(step) if step.status == Status::StreamEnd => return print(&buffer[..step.bytes_produced]),
            Ok(step) if !is_at_end || step.bytes_produced > 0 => {
                input.consume(step.bytes_consumed);
                print(&buffer[..step.bytes_produced])?;
            }
            _ if decoder.memory_usage() > Some(MAX_KIB) => return Err(window_too_large()),
            _ if is_at_end => return Err(cut_short()),
            // The library's error type changes with its features, so its words are out of reach.
            _ => {
                return Err(text!(
                    "the archive's xz data is damaged, has other data after its end, or has 3 or 4 filters"
                ));
            }
        }
    }
}
