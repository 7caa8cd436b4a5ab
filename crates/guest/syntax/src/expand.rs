//! `${VAR}`, `${VAR:-default}`, `${VAR:+text}`, `${VAR:?message}` and `${VAR|hex}`. Values are copied and never read again.

use crate::text::join;
use crate::{Lookup, Outcome};
use alloc::vec::Vec;

const MAX_DEPTH: u32 = 16;
const MALFORMED: &str = "`${` must start ${NAME}, ${NAME:-default}, ${NAME:+text}, ${NAME:?message} or ${NAME|hex}; \
    write `$${` for the text `${`";

pub fn is_name(name: &[u8]) -> bool {
    name.first().is_some_and(|first| !first.is_ascii_digit()) && name.iter().all(is_in_name)
}

pub(crate) fn is_in_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

/// Checks the syntax alone.
pub fn check(mut word: &[u8]) -> Outcome {
    scan(&mut word, None, 0).map(drop)
}

/// `lookup` gives nothing for a variable that is unset or empty.
pub fn expand(mut word: &[u8], lookup: Lookup<'_, '_>) -> Outcome<Vec<u8>> {
    scan(&mut word, Some(lookup), 0)
}

/// Reads to the end of the word or, inside a reference, past its `}`. Without `lookup` the result is not needed.
fn scan(rest: &mut &[u8], lookup: Option<Lookup<'_, '_>>, depth: u32) -> Outcome<Vec<u8>> {
    let mut result = Vec::new();
    loop {
        match *rest {
            [] if depth == 0 => return Ok(result),
            [] => return Err(join!(MALFORMED)),
            [b'}', after @ ..] if depth > 0 => {
                *rest = after;
                return Ok(result);
            }
            [b'$', b'$', b'{', after @ ..] => {
                *rest = after;
                result.extend_from_slice(b"${");
            }
            [b'$', b'{', after @ ..] => {
                *rest = after;
                result.extend(reference(rest, lookup, depth + 1)?);
            }
            [byte, after @ ..] => {
                *rest = after;
                result.push(*byte);
            }
        }
    }
}

fn reference(rest: &mut &[u8], lookup: Option<Lookup<'_, '_>>, depth: u32) -> Outcome<Vec<u8>> {
    if depth > MAX_DEPTH {
        return Err(join!("defaults may be nested 16 deep: use fewer"));
    }
    let (name, after) = rest.split_at(rest.iter().take_while(|byte| is_in_name(byte)).count());
    let (operator, after) = match after {
        [b'}', ..] if is_name(name) => (b'-', after),
        [b':', operator @ (b'-' | b'+' | b'?'), after @ ..] if is_name(name) => (*operator, after),
        [b'|', b'h', b'e', b'x', after @ ..] if is_name(name) && after.starts_with(b"}") => (b'|', after),
        _ => return Err(join!(MALFORMED)),
    };
    *rest = after;
    let value = lookup.and_then(|lookup| lookup(name));
    // A message is shown as written: expanded, it could put a secret into the log.
    let is_used = operator == if value.is_some() { b'+' } else { b'-' };
    let text = scan(rest, lookup.filter(|_| is_used), depth)?;
    match (operator, value) {
        _ if is_used => Ok(text),
        (b'?', None) if lookup.is_some() => {
            let message = &after[..after.len() - rest.len() - 1];
            Err(join!(name, " is unset or empty", if message.is_empty() { "" } else { ": " }, message))
        }
        (b'|', Some(value)) => Ok(value.iter().flat_map(|byte| [byte >> 4, byte & 15].map(hex_digit)).collect()),
        _ => Ok(value.unwrap_or_default().to_vec()),
    }
}

fn hex_digit(value: u8) -> u8 {
    if value < 10 { b'0' + value } else { b'a' + value - 10 }
}
