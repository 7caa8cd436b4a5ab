//! The string of `env -S`, by which a `#!` line gives more than one argument.

use crate::expand::is_name;
use crate::text::{join, quoted, split_at_first};
use crate::{Lookup, Outcome};
use alloc::vec::Vec;

pub(super) fn split(mut rest: &[u8], variable: Lookup<'_, '_>) -> Outcome<Vec<Vec<u8>>> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    loop {
        let (bytes, after): (&[u8], _) = match (rest, quote) {
            ([], Some(_)) => return Err(join!("a quote in the string of -S is not closed")),
            ([] | [b'\\', b'c', ..], None) => break,
            ([b'#', ..], None) if word.is_none() => break,
            ([b' ' | b'\t'..=b'\r', after @ ..] | [b'\\', b'_', after @ ..], None) => {
                words.extend(word.take());
                rest = after;
                continue;
            }
            ([mark @ (b'\'' | b'"'), after @ ..], _) if quote.is_none_or(|open| open == *mark) => {
                quote = quote.xor(Some(*mark));
                (b"", after)
            }
            ([b'\\', b'\\' | b'\'', after @ ..], _) => (&rest[1..2], after),
            ([_, after @ ..], Some(b'\'')) => (&rest[..1], after),
            ([b'\\', b'"' | b'#' | b'$', after @ ..], _) => (&rest[1..2], after),
            ([b'\\', letter, after @ ..], _) => (escaped(*letter)?, after),
            ([b'\\'], _) => return Err(join!("the string of -S ends in a backslash")),
            ([b'$', after @ ..], _) => match split_at_first(after, b'}') {
                ([b'{', name @ ..], Some(after)) if is_name(name) => {
                    // An unset variable starts no word.
                    let Some(value) = variable(name) else {
                        rest = after;
                        continue;
                    };
                    (value, after)
                }
                _ => return Err(join!("in the string of -S, `$` must start ${NAME}")),
            },
            ([_, after @ ..], _) => (&rest[..1], after),
        };
        word.get_or_insert_default().extend_from_slice(bytes);
        rest = after;
    }
    words.extend(word);
    Ok(words)
}

fn escaped(letter: u8) -> Outcome<&'static [u8]> {
    Ok(match letter {
        b'_' => b" ",
        b'f' => b"\x0c",
        b'n' => b"\n",
        b'r' => b"\r",
        b't' => b"\t",
        b'v' => b"\x0b",
        _ => return Err(join!(quoted(&[b'\\', letter]), " is not valid in the string of -S")),
    })
}
