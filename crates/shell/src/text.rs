//! The shell's text has one character for each byte, so that a file in any encoding passes through unchanged.

/// Stands for text that only a real program could give. No byte is this character.
pub const UNKNOWN: char = '\u{fffd}';

pub fn decode(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

/// `None` if any of it is unknown.
pub fn encode(text: &str) -> Option<Vec<u8>> {
    text.chars().map(|c| u8::try_from(c).ok()).collect()
}

/// Replaces `\n`, `\t` and the other escapes of `echo`, `printf` and `tr`.
pub(crate) fn unescape(text: &str) -> String {
    let (mut plain, mut chars) = (String::new(), text.chars().peekable());
    while let Some(c) = chars.next() {
        let Some(escaped) = chars.next_if(|next| c == '\\' && "\\abfnrtv01234567".contains(*next)) else {
            plain.push(c);
            continue;
        };
        plain.push(match "\\abfnrtv".find(escaped) {
            Some(place) => char::from(b"\\\x07\x08\x0c\n\r\t\x0b"[place]),
            None => {
                let more = std::iter::from_fn(|| chars.next_if(|next| next.is_digit(8)));
                let digits: String =
                    [escaped].into_iter().chain(more.take(if escaped == '0' { 3 } else { 2 })).collect();
                u8::from_str_radix(&digits, 8).map_or(UNKNOWN, char::from)
            }
        });
    }
    plain
}

/// The lines of `text`, each with any carriage return that it has.
pub(crate) fn lines(text: &str) -> std::str::SplitTerminator<'_, char> {
    text.split_terminator('\n')
}

pub(crate) fn base_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

pub(crate) fn folder_name(path: &str) -> &str {
    match path.trim_end_matches('/').rsplit_once('/') {
        Some((folder, _)) if !folder.trim_end_matches('/').is_empty() => folder.trim_end_matches('/'),
        _ if path.starts_with('/') => "/",
        _ => ".",
    }
}
