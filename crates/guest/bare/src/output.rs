//! Output without `core::fmt`, which would double the size of the smallest programs.

use alloc::vec::Vec;
use rustix::fd::BorrowedFd;
use rustix::io::{Errno, Result};

pub use crate::raw::{stderr, stdin, stdout};

/// Something that can be part of a message. File names stay bytes.
pub trait Piece {
    fn append_to(&self, message: &mut Vec<u8>);
}

impl Piece for [u8] {
    fn append_to(&self, message: &mut Vec<u8>) {
        message.extend_from_slice(self);
    }
}

impl Piece for Vec<u8> {
    fn append_to(&self, message: &mut Vec<u8>) {
        self.as_slice().append_to(message);
    }
}

impl Piece for str {
    fn append_to(&self, message: &mut Vec<u8>) {
        self.as_bytes().append_to(message);
    }
}

impl Piece for core::ffi::CStr {
    fn append_to(&self, message: &mut Vec<u8>) {
        self.to_bytes().append_to(message);
    }
}

impl Piece for u64 {
    fn append_to(&self, message: &mut Vec<u8>) {
        if *self >= 10 {
            (self / 10).append_to(message);
        }
        message.push(b'0' + (self % 10) as u8);
    }
}

impl Piece for u32 {
    fn append_to(&self, message: &mut Vec<u8>) {
        u64::from(*self).append_to(message);
    }
}

impl Piece for i32 {
    fn append_to(&self, message: &mut Vec<u8>) {
        if *self < 0 {
            "-".append_to(message);
        }
        self.unsigned_abs().append_to(message);
    }
}

impl Piece for Errno {
    fn append_to(&self, message: &mut Vec<u8>) {
        match crate::reason(*self) {
            Some(text) => text.append_to(message),
            None => crate::text!("error ", self.raw_os_error().unsigned_abs()).append_to(message),
        }
    }
}

impl<T: Piece + ?Sized> Piece for &T {
    fn append_to(&self, message: &mut Vec<u8>) {
        (**self).append_to(message);
    }
}

/// Joins pieces into one message; [`text!`](crate::text) is the short way to call it.
pub fn join(pieces: &[&dyn Piece]) -> Vec<u8> {
    let mut message = Vec::new();
    pieces.iter().for_each(|piece| piece.append_to(&mut message));
    message
}

/// Joins its arguments, each a [`Piece`], into a `Vec<u8>`.
#[macro_export]
macro_rules! text {
    ($($piece:expr),* $(,)?) => { $crate::output::join(&[$(&$piece),*]) };
}

/// Writes all of `bytes`, through short writes and interruptions.
pub fn write_all(file: BorrowedFd<'_>, mut bytes: &[u8]) -> Result<()> {
    while !bytes.is_empty() {
        let written = rustix::io::retry_on_intr(|| rustix::io::write(file, bytes))?;
        bytes = &bytes[written..];
    }
    Ok(())
}

/// Writes one line to standard error, in one call so that lines of several processes do not mix.
#[macro_export]
macro_rules! complain {
    ($($piece:expr),* $(,)?) => {{
        // There is nowhere left to report a failure of standard error.
        let _ = $crate::output::write_all($crate::output::stderr(), &$crate::text!($($piece),*, "\n"));
    }};
}
