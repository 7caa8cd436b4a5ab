//! Templates, as GNU's `envsubst` reads them when it is given the names of all variables.

use crate::Lookup;
use crate::expand::{is_in_name, is_name};
use alloc::vec::Vec;

/// Replaces `$NAME` and `${NAME}` where `lookup` has a value. All else stays, and values are never read again.
pub fn render(mut template: &[u8], lookup: Lookup<'_, '_>) -> Vec<u8> {
    let mut rendered = Vec::with_capacity(template.len());
    while let [byte, after @ ..] = template {
        match after.first().filter(|_| *byte == b'$').and_then(|_| reference(after, lookup)) {
            Some((value, rest)) => {
                rendered.extend_from_slice(value);
                template = rest;
            }
            None => {
                rendered.push(*byte);
                template = after;
            }
        }
    }
    rendered
}

/// The value of the reference behind a `$`, and the text after it.
fn reference<'text, 'value>(text: &'text [u8], lookup: Lookup<'_, 'value>) -> Option<(&'value [u8], &'text [u8])> {
    let braced = text.strip_prefix(b"{");
    let text = braced.unwrap_or(text);
    let (name, rest) = text.split_at(text.iter().take_while(|byte| is_in_name(byte)).count());
    let rest = if braced.is_some() { rest.strip_prefix(b"}")? } else { rest };
    Some((lookup(name).filter(|_| is_name(name))?, rest))
}
