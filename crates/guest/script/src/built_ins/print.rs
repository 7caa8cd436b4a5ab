//! What `echo` and `printf` write, as in bash.

use alloc::vec::Vec;
use scratchkit_bare::output::Piece;

pub(super) fn echo(mut words: &[&[u8]]) -> Vec<u8> {
    let (mut ends_line, mut has_escapes) = (true, false);
    while let [[b'-', letters @ ..], rest @ ..] = words
        && !letters.is_empty()
        && letters.iter().all(|letter| b"neE".contains(letter))
    {
        for letter in letters {
            if *letter == b'n' { ends_line = false } else { has_escapes = *letter == b'e' }
        }
        words = rest;
    }
    let mut output = Vec::new();
    for (index, mut rest) in words.iter().copied().enumerate() {
        if index > 0 {
            output.push(b' ');
        }
        while let [byte, after @ ..] = rest {
            rest = match (byte, after) {
                (b'\\', [b'c', ..]) if has_escapes => return output,
                (b'\\', [b'0', digits @ ..]) if has_escapes => octal(digits, &mut output),
                (b'\\', _) if has_escapes => escape(after, &mut output),
                _ => put(*byte, after, &mut output),
            };
        }
    }
    if ends_line {
        output.push(b'\n');
    }
    output
}

/// The text, and whether each `%d` had an integer. The format is used again while arguments remain.
pub(super) fn format(format: &[u8], arguments: &[&[u8]]) -> (Vec<u8>, bool) {
    let (mut output, mut is_valid, mut remaining) = (Vec::new(), true, arguments.iter().copied());
    loop {
        let mut rest = format;
        while let [byte, after @ ..] = rest {
            rest = match (byte, after) {
                (b'%', [b's', after @ ..]) => {
                    output.extend_from_slice(remaining.next().unwrap_or_default());
                    after
                }
                (b'%', [b'd', after @ ..]) => {
                    is_valid &= integer(remaining.next().unwrap_or_default(), &mut output);
                    after
                }
                (b'%', [plain @ b'%', after @ ..]) | (b'\\', [plain @ (b'"' | b'\'' | b'?'), after @ ..]) => {
                    put(*plain, after, &mut output)
                }
                (b'\\', [b'0'..=b'7', ..]) => octal(after, &mut output),
                (b'\\', _) => escape(after, &mut output),
                _ => put(*byte, after, &mut output),
            };
        }
        if remaining.len() == 0 || remaining.len() == arguments.len() {
            return (output, is_valid);
        }
    }
}

/// Writes as much of `word` as is a constant of C, and tells whether that is all of it.
fn integer(word: &[u8], output: &mut Vec<u8>) -> bool {
    if let [b'\'' | b'"', rest @ ..] = word {
        u32::from(rest.first().copied().unwrap_or(0)).append_to(output);
        return true;
    }
    let (is_negative, unsigned) = match word.trim_ascii_start() {
        [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
        rest => (false, rest),
    };
    let (radix, text) = match unsigned {
        [b'0', b'x' | b'X', rest @ ..] => (16, rest),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    let (value, rest) = digits(text, radix, usize::MAX);
    if is_negative && value != 0 {
        output.push(b'-');
    }
    let limit = i64::MAX as u64 + u64::from(is_negative);
    value.min(limit).append_to(output);
    word.is_empty() || rest.is_empty() && !text.is_empty() && value <= limit
}

/// Writes the escape at the start of `text`, which follows a backslash, and returns the rest.
fn escape<'a>(text: &'a [u8], output: &mut Vec<u8>) -> &'a [u8] {
    let [letter, rest @ ..] = text else { return put(b'\\', text, output) };
    if let Some(index) = b"abeEfnrtv\\".iter().position(|known| known == letter) {
        return put(b"\x07\x08\x1b\x1b\x0c\n\r\t\x0b\\"[index], rest, output);
    }
    let most = b"xuU".iter().position(|known| known == letter).map_or(0, |index| 2 << index);
    let (value, after) = digits(rest, 16, most);
    match char::from_u32(value as u32).filter(|_| after.len() < rest.len()) {
        Some(_) if *letter == b'x' => output.push(value as u8),
        Some(character) => output.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
        None => return put(b'\\', text, output),
    }
    after
}

fn octal<'a>(text: &'a [u8], output: &mut Vec<u8>) -> &'a [u8] {
    let (value, rest) = digits(text, 8, 3);
    put(value as u8, rest, output)
}

/// The value of up to `most` digits at the start of `text`, and the rest.
fn digits(mut text: &[u8], radix: u32, most: usize) -> (u64, &[u8]) {
    let mut value = 0u64;
    for _ in 0..most {
        let [first, rest @ ..] = text else { break };
        let Some(digit) = char::from(*first).to_digit(16).filter(|digit| *digit < radix) else { break };
        (value, text) = (value.saturating_mul(radix.into()).saturating_add(digit.into()), rest);
    }
    (value, text)
}

fn put<'a>(byte: u8, rest: &'a [u8], output: &mut Vec<u8>) -> &'a [u8] {
    output.push(byte);
    rest
}
