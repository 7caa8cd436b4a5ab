//! The patterns of `trust`: `*`, `?` and `{a,b}`.

use crate::Outcome;
use crate::text::join;
use alloc::vec::Vec;

const MAX_ALTERNATIVES: usize = 256;
const MAX_LENGTH: usize = 4096;

/// Checks a pattern, and spells its braces out.
pub fn alternatives(pattern: &[u8]) -> Outcome<Vec<Vec<u8>>> {
    if !pattern.starts_with(b"/") || pattern.contains(&0) || pattern.len() > MAX_LENGTH {
        return Err(join!("is not an absolute path: start it with /"));
    }
    if pattern.contains(&b'[') || pattern.windows(2).any(|pair| pair == b"**") {
        return Err(join!("has `[` or `**`, which are not supported: use `*`, `?` and `{a,b}`, as in /a/{,*/}ca.crt"));
    }
    let mut spelled = alloc::vec![Vec::new()];
    let mut is_in_braces = false;
    for piece in pattern.split_inclusive(|byte| matches!(byte, b'{' | b'}')) {
        let (body, was_in_braces) = match (piece, is_in_braces) {
            ([body @ .., b'{'], false) | ([body @ .., b'}'], true) => (body, is_in_braces),
            ([.., b'{' | b'}'], _) | (_, true) => return Err(unpaired()),
            _ => (piece, false),
        };
        is_in_braces = piece.ends_with(b"{");
        let choices = || body.split(|byte| was_in_braces && *byte == b',');
        if spelled.len() * choices().count() > MAX_ALTERNATIVES {
            return Err(join!("has more than 256 alternatives: use `*`"));
        }
        spelled = spelled.iter().flat_map(|start| choices().map(move |choice| join!(start, choice))).collect();
    }
    if is_in_braces { Err(unpaired()) } else { Ok(spelled) }
}

fn unpaired() -> Vec<u8> {
    join!("has unpaired or nested braces: write them as in *.{crt,pem}")
}

pub fn has_wildcard(name: &[u8]) -> bool {
    name.iter().any(|byte| matches!(byte, b'*' | b'?'))
}

/// Whether one name fits, in any letter case.
pub fn fits(pattern: &[u8], name: &[u8]) -> bool {
    // Which starts of the name the pattern so far can cover.
    let mut covered: Vec<bool> = (0..=name.len()).map(|length| length == 0).collect();
    for wanted in pattern {
        if *wanted == b'*' {
            (0..name.len()).for_each(|at| covered[at + 1] |= covered[at]);
        } else {
            for (at, byte) in name.iter().enumerate().rev() {
                covered[at + 1] = covered[at] && (*wanted == b'?' || wanted.eq_ignore_ascii_case(byte));
            }
            covered[0] = false;
        }
    }
    covered[name.len()]
}
