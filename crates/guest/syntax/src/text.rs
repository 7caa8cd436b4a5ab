//! Joining and splitting bytes.

use alloc::vec::Vec;

/// Joins strings and byte strings into a `Vec<u8>`.
macro_rules! join {
    ($($piece:expr),+ $(,)?) => { [$(AsRef::<[u8]>::as_ref(&$piece)),+].as_slice().concat() };
}
pub(crate) use join;

/// A name in a message. Control characters are escaped, so that a file's name cannot forge a line of a log.
pub fn quoted(name: &[u8]) -> Vec<u8> {
    let mut shown = alloc::vec![b'\''];
    for &byte in name {
        if byte.is_ascii_control() {
            shown.extend_from_slice(&[b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)]);
        } else {
            shown.push(byte);
        }
    }
    shown.push(b'\'');
    shown
}

/// What stands before the first `separator`, and what follows it if there is one.
#[inline(never)]
pub fn split_at_first(text: &[u8], separator: u8) -> (&[u8], Option<&[u8]>) {
    let mut parts = text.splitn(2, |byte| *byte == separator);
    (parts.next().unwrap_or(text), parts.next())
}

/// Whether a name ends so, in any letter case.
pub fn has_ending(name: &[u8], ending: &[u8]) -> bool {
    name.len().checked_sub(ending.len()).is_some_and(|start| name[start..].eq_ignore_ascii_case(ending))
}

/// UTF-8 text without the byte-order mark that some editors put in front.
pub fn without_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

/// An item of a list with commas, which costs a program far less space than a table of pointers.
#[inline(never)]
pub fn nth_item(list: &[u8], index: usize) -> Option<&[u8]> {
    list.split(|byte| *byte == b',').nth(index)
}
