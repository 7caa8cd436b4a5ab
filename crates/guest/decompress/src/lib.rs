//! `scratchkit-decompress FILE` prints what a gzip, xz or zstd file holds.
//!
//! It prints as it reads, so only the exit code 0 says that the output is whole.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod gzip;
mod xz;
mod zstd;

use alloc::vec;
use alloc::vec::Vec;
use core::ffi::CStr;
use rustix::fd::AsFd;
use rustix::fs::OFlags;
use scratchkit_bare::output::{stdout, write_all};
use scratchkit_bare::path::Quoted;
use scratchkit_bare::report::{Context, Outcome, Report};
use scratchkit_bare::{Invocation, files, text};
use scratchkit_syntax::format::Format;
use scratchkit_tools::tar::stream::{BUFFER, Raw};

const USAGE: &str = "Usage: scratchkit-decompress FILE\nPrint what a gzip, xz or zstd file holds.";

/// The most earlier output that a file may refer to. It is zstd's own limit, and twice what `xz -9` needs.
const MAX_WINDOW: u32 = 128 << 20;

pub fn main(invocation: Invocation) -> u8 {
    Report::run("scratchkit-decompress", &invocation, run)
}

fn run(report: &Report, args: &[&CStr]) -> Outcome {
    let [name] = args else { return Err(report.misuse(text!("give exactly one file"))) };
    match name.to_bytes() {
        b"--help" => report.help(USAGE),
        b"--version" => report.version(),
        name => {
            let file = files::open(name, OFlags::RDONLY, 0).context("cannot open", name)?;
            pour(Raw::new(file.as_fd())).map_err(|message| text!(Quoted(name), ": ", message))
        }
    }
}

fn pour(mut input: Raw<'_>) -> Outcome {
    let (head, mut buffer) = (input.peek()?, vec![0; BUFFER]);
    match Format::of(head) {
        Format::Gzip => gzip::pour(input, &mut buffer),
        Format::Xz => xz::pour(input, &mut buffer),
        _ if zstd::starts_frame(head) => zstd::pour(input, &mut buffer),
        Format::Empty => Err(text!("it is empty: check the step that made it")),
        Format::LfsPointer => Err(text!("it is a Git LFS pointer: run `git lfs pull`")),
        _ => Err(text!("it is not in gzip, xz or zstd format: compress it with one of them")),
    }
}

fn print(bytes: &[u8]) -> Outcome {
    write_all(stdout(), bytes).map_err(|errno| text!("write error: ", errno))
}

fn other_data() -> Vec<u8> {
    text!("the archive has other data after its end")
}

fn window_too_large() -> Vec<u8> {
    text!("the archive needs a window of over ", MAX_WINDOW >> 20, " MiB: compress it with a smaller one")
}
