//! The patterns of `case`, matched byte by byte as in dash. A backslash makes the next byte plain.

pub(crate) fn fits(mut pattern: &[u8], mut text: &[u8]) -> bool {
    // What follows the last star, and the text that it was last tried on. No earlier star needs a second try.
    let mut retry = None;
    loop {
        if let [b'*', rest @ ..] = pattern {
            (pattern, retry) = (rest, Some((rest, text)));
        } else if let [byte, later @ ..] = text
            && let Some(rest) = step(pattern, *byte)
        {
            (pattern, text) = (rest, later);
        } else if pattern.is_empty() && text.is_empty() {
            return true;
        } else if let Some((rest, [_, later @ ..])) = retry {
            (pattern, text, retry) = (rest, later, Some((rest, later)));
        } else {
            return false;
        }
    }
}

/// The rest of the pattern, if its first item takes `byte`.
fn step(pattern: &[u8], byte: u8) -> Option<&[u8]> {
    let (takes, rest) = match pattern {
        [b'?', rest @ ..] => (true, rest),
        [b'[', rest @ ..] => bracket(rest, byte).unwrap_or((byte == b'[', rest)),
        _ => plain(pattern).map(|(wanted, rest)| (wanted == byte, rest))?,
    };
    takes.then_some(rest)
}

fn plain(pattern: &[u8]) -> Option<(u8, &[u8])> {
    match pattern {
        [b'\\', byte, rest @ ..] | [byte, rest @ ..] => Some((*byte, rest)),
        [] => None,
    }
}

/// Whether the set takes `byte`, and what follows it. `None` if it is not closed.
fn bracket(pattern: &[u8], byte: u8) -> Option<(bool, &[u8])> {
    let (is_negated, mut rest) = match pattern {
        [b'!' | b'^', rest @ ..] => (true, rest),
        _ => (false, pattern),
    };
    let mut is_in = false;
    loop {
        if let Some((takes, after)) = class(rest, byte) {
            (is_in, rest) = (is_in || takes, after);
        } else {
            let (low, after) = plain(rest)?;
            let (high, after) = match after {
                [b'-', end @ ..] if !end.starts_with(b"]") => plain(end)?,
                _ => (low, after),
            };
            (is_in, rest) = (is_in || (low..=high).contains(&byte), after);
        }
        if let [b']', after @ ..] = rest {
            return Some((is_in != is_negated, after));
        }
    }
}

fn class(pattern: &[u8], byte: u8) -> Option<(bool, &[u8])> {
    let pattern = pattern.strip_prefix(b"[:")?;
    let (name, rest) = pattern.split_at(pattern.iter().position(|byte| *byte == b':')?);
    let takes = match name {
        b"alnum" => byte.is_ascii_alphanumeric(),
        b"alpha" => byte.is_ascii_alphabetic(),
        b"blank" => matches!(byte, b' ' | b'\t'),
        b"cntrl" => byte.is_ascii_control(),
        b"digit" => byte.is_ascii_digit(),
        b"graph" => byte.is_ascii_graphic(),
        b"lower" => byte.is_ascii_lowercase(),
        b"print" => matches!(byte, b' '..=b'~'),
        b"punct" => byte.is_ascii_punctuation(),
        b"space" => matches!(byte, b' ' | b'\t'..=b'\r'),
        b"upper" => byte.is_ascii_uppercase(),
        b"xdigit" => byte.is_ascii_hexdigit(),
        _ => return None,
    };
    Some((takes, rest.strip_prefix(b":]")?))
}
