//! Sets of bytes, and the bracket expressions that name them.

const UNCLOSED: &str = "a [ is not closed: write \\[ for the character";
const BAD_RANGE: &str = "a range in [ ] must go from one character up to another: put a plain - last";

#[derive(Clone, Copy, Default)]
pub struct Set([u8; 32]);

pub fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

impl Set {
    pub const SPACE: &[u8] = b"\t\r  ";
    pub const WORD: &[u8] = b"09AZ__az";

    /// `ranges` has the first and the last byte of each.
    pub fn of(ranges: &[u8]) -> Self {
        let mut set = Self::default();
        set.add(ranges);
        set
    }

    fn add(&mut self, mut ranges: &[u8]) {
        while let [first, last, rest @ ..] = ranges {
            for byte in usize::from(*first)..usize::from(*last) + 1 {
                self.0[byte / 8] |= 1 << (byte % 8);
            }
            ranges = rest;
        }
    }

    pub fn has(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 8)] & 1 << (byte % 8) != 0
    }

    pub fn inverted(mut self) -> Self {
        self.0.iter_mut().for_each(|bits| *bits = !*bits);
        self
    }

    pub fn in_both_cases(mut self) -> Self {
        for upper in b'A'..b'Z' + 1 {
            let lower = upper.to_ascii_lowercase();
            if self.has(upper) || self.has(lower) {
                self.add(&[upper, upper, lower, lower]);
            }
        }
        self
    }

    /// Takes what follows a `[` from `rest`, with its `]`.
    pub fn bracketed(rest: &mut &[u8], ignores_case: bool) -> Result<Self, &'static str> {
        let is_inverted = rest.starts_with(b"^");
        *rest = &rest[usize::from(is_inverted)..];
        let (whole, mut set) = (*rest, Self::default());
        loop {
            match (member(rest)?, *rest) {
                (first, [b'-', next, ..]) if *next != b']' => {
                    *rest = &rest[1..];
                    match (first, member(rest)?, *rest) {
                        (_, _, [b'-', next, ..]) if *next != b']' => return Err(BAD_RANGE),
                        (Member::Byte(first), Member::Byte(last), _) if first <= last => set.add(&[first, last]),
                        _ => return Err(BAD_RANGE),
                    }
                }
                (Member::Byte(byte), _) => set.add(&[byte, byte]),
                (Member::Class(ranges), _) => set.add(ranges),
            }
            if let [b']', after @ ..] = *rest {
                if let [b':', name @ .., b':'] = &whole[..whole.len() - rest.len()]
                    && class(name).is_some()
                {
                    return Err("a class needs two pairs of brackets, as in [[:space:]]");
                }
                *rest = after;
                break;
            }
        }
        let set = if ignores_case { set.in_both_cases() } else { set };
        Ok(if is_inverted { set.inverted() } else { set })
    }
}

enum Member {
    Byte(u8),
    Class(&'static [u8]),
}

fn member(rest: &mut &[u8]) -> Result<Member, &'static str> {
    let [b'[', mark @ (b':' | b'.' | b'='), inside @ ..] = *rest else {
        return rest.split_off_first().map(|byte| Member::Byte(*byte)).ok_or(UNCLOSED);
    };
    let length = inside.windows(2).position(|pair| pair == [*mark, b']']).ok_or(UNCLOSED)?;
    *rest = &inside[length + 2..];
    match (mark, &inside[..length]) {
        (b':', name) => class(name).map(Member::Class).ok_or("a [:class:] is unknown: write one such as [:alpha:]"),
        (_, [byte]) => Ok(Member::Byte(*byte)),
        _ => Err("[. .] and [= =] must hold one character"),
    }
}

fn class(name: &[u8]) -> Option<&'static [u8]> {
    Some(match name {
        b"alnum" => b"09AZaz",
        b"alpha" => b"AZaz",
        b"blank" => b"\t\t  ",
        b"cntrl" => b"\0\x1f\x7f\x7f",
        b"digit" => b"09",
        b"graph" => b"!~",
        b"lower" => b"az",
        b"print" => b" ~",
        b"punct" => b"!/:@[`{~",
        b"space" => Set::SPACE,
        b"upper" => b"AZ",
        b"xdigit" => b"09AFaf",
        _ => return None,
    })
}
