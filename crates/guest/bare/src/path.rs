//! Paths as bytes. Nothing here looks at the file system.

use crate::output::Piece;
use crate::text;
use alloc::vec::Vec;
use core::ffi::CStr;

/// Splits off the last name, without its trailing slashes. The folder is `.` if none is given; the name of `/` is `.`.
pub fn split(path: &[u8]) -> (&[u8], &[u8]) {
    let Some(last) = path.iter().rposition(|byte| *byte != b'/') else { return (path, b".") };
    match path[..last].iter().rposition(|byte| *byte == b'/') {
        Some(slash) => (&path[..slash.max(1)], &path[slash + 1..=last]),
        None => (b".", &path[..=last]),
    }
}

pub fn folder(path: &[u8]) -> &[u8] {
    split(path).0
}

pub fn name(path: &[u8]) -> &[u8] {
    split(path).1
}

/// `name` as seen from `folder`; an absolute name stays as it is.
pub fn join(folder: &[u8], name: &[u8]) -> Vec<u8> {
    match (folder, name) {
        (_, [b'/', ..]) => name.to_vec(),
        ([.., b'/'], _) => text!(folder, name),
        _ => text!(folder, "/", name),
    }
}

/// A name in a message. Control characters are escaped, so that a file's name cannot forge a line of a log.
pub struct Quoted<'a>(pub &'a [u8]);

impl Piece for Quoted<'_> {
    fn append_to(&self, message: &mut Vec<u8>) {
        scratchkit_syntax::text::quoted(self.0).append_to(message);
    }
}

/// Calls `call` with `path` up to its first zero. It is much smaller than rustix's conversion.
pub fn with_c_path<T>(path: &[u8], call: impl FnOnce(&CStr) -> T) -> T {
    call(CStr::from_bytes_until_nul(&text!(path, "\0")).unwrap_or_default())
}
