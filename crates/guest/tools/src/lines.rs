//! Reading line by line, in as much memory as the longest line needs.

use alloc::vec;
use alloc::vec::Vec;
use rustix::fd::{AsFd, BorrowedFd};
use rustix::fs::OFlags;
use scratchkit_bare::output::{stdin, stdout, write_all};
use scratchkit_bare::report::{Context, Outcome};
use scratchkit_bare::{files, text};

pub(crate) fn or_standard_input<'a>(names: &'a [&'a [u8]]) -> &'a [&'a [u8]] {
    if names.is_empty() { &[b"-"] } else { names }
}

/// Opens an operand, of which `-` is standard input.
pub(crate) fn with_file(name: &[u8], body: &mut dyn FnMut(BorrowedFd<'_>) -> Outcome) -> Outcome {
    match name {
        b"-" => body(stdin()),
        _ => body(files::open(name, OFlags::RDONLY, 0).context("cannot open", name)?.as_fd()),
    }
}

/// Gives `visit` each line without its end, until it returns false.
///
/// What it appends to its second argument is printed before the next read, so a slow pipe delays no line.
pub(crate) fn each(file: BorrowedFd<'_>, name: &[u8], visit: &mut dyn FnMut(&[u8], &mut Vec<u8>) -> bool) -> Outcome {
    let (mut buffer, mut line, mut output) = (vec![0; 1 << 16], Vec::new(), Vec::new());
    let mut goes_on = true;
    while goes_on {
        let read = rustix::io::read(file, &mut buffer[..]).context("cannot read", name)?;
        goes_on = read > 0;
        let bytes = if goes_on || line.is_empty() { &buffer[..read] } else { b"\n" };
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            line.extend_from_slice(piece);
            if let [whole @ .., b'\n'] = &line[..] {
                if !visit(whole, &mut output) {
                    goes_on = false;
                    break;
                }
                line.clear();
            }
        }
        write_all(stdout(), &output).map_err(|errno| text!("write error: ", errno))?;
        output.clear();
    }
    Ok(())
}
