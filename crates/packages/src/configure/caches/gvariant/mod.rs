//! GLib's typed values, in the little-endian form of the GVariant specification.

mod text;

use super::integer;
pub(super) use text::Literal;

/// No signature is longer.
const MAX_TYPE: usize = 255;

#[derive(Clone)]
pub(super) struct Value {
    /// Such as `a{sv}`.
    pub(super) kind: String,
    pub(super) bytes: Vec<u8>,
}

impl Value {
    /// `None` if it is no value of the type `kind`.
    pub(super) fn new(kind: &str, literal: &Literal) -> Option<Self> {
        split_type(kind).filter(|(_, rest)| rest.is_empty())?;
        let (first, inner) = kind.split_at(1);
        let bytes = match (first, literal) {
            (_, Literal::Typed(_, literal)) => return Self::new(kind, literal),
            ("m", Literal::Maybe(None)) => Vec::new(),
            ("m", _) => {
                let literal = if let Literal::Maybe(Some(literal)) = literal { literal } else { literal };
                let end = (!is_fixed(inner)).then_some(0);
                Self::new(inner, literal)?.bytes.into_iter().chain(end).collect()
            }
            ("b", Literal::Word(word)) => vec![word.parse::<bool>().ok()?.into()],
            ("d", Literal::Word(word)) => number(word)?.to_le_bytes().into(),
            ("y" | "n" | "q" | "i" | "u" | "h" | "x" | "t", Literal::Word(word)) => {
                let (number, size) = (integer(word)?, alignment(kind));
                let lowest = if "nihx".contains(first) { -1 << (8 * size - 1) } else { 0 };
                (lowest..lowest + (1 << (8 * size))).contains(&number).then(|| number.to_le_bytes()[..size].into())?
            }
            ("s" | "o" | "g", Literal::Text(text)) => Self::text(text).bytes,
            ("v", Literal::Variant(literal)) => Self::new(&literal.own_type()?, literal)?.boxed().bytes,
            ("a", Literal::Array(items)) => {
                Self::array(inner, &items.iter().map(|it| Self::new(inner, it)).collect::<Option<Vec<_>>>()?).bytes
            }
            ("(", Literal::Tuple(items)) | ("{", Literal::Entry(items)) => {
                let (mut members, mut rest) = (Vec::new(), inner);
                for item in items {
                    let (member, after) = split_type(rest)?;
                    members.push(Self::new(member, item)?);
                    rest = after;
                }
                (rest.len() == 1).then(|| Self::tuple(&members).bytes)?
            }
            _ => return None,
        };
        Some(Self { kind: kind.into(), bytes })
    }

    pub(super) fn byte(byte: u8) -> Self {
        Self { kind: "y".into(), bytes: vec![byte] }
    }

    pub(super) fn text(text: &str) -> Self {
        Self { kind: "s".into(), bytes: [text.as_bytes(), &[0]].concat() }
    }

    /// As a variant, which carries its type.
    pub(super) fn boxed(&self) -> Self {
        Self { kind: "v".into(), bytes: [&self.bytes, &[0][..], self.kind.as_bytes()].concat() }
    }

    pub(super) fn array(item_kind: &str, items: &[Self]) -> Self {
        let mut bytes = Vec::new();
        let ends = Vec::from_iter(items.iter().map(|item| item.append_to(&mut bytes)));
        Self { kind: format!("a{item_kind}"), bytes: if is_fixed(item_kind) { bytes } else { framed(bytes, &ends) } }
    }

    pub(super) fn tuple(members: &[Self]) -> Self {
        let kind = format!("({})", String::from_iter(members.iter().map(|member| &*member.kind)));
        let (mut bytes, mut ends) = (Vec::new(), Vec::new());
        for (place, member) in members.iter().enumerate() {
            let end = member.append_to(&mut bytes);
            if !is_fixed(&member.kind) && place + 1 < members.len() {
                ends.insert(0, end);
            }
        }
        if is_fixed(&kind) {
            bytes.resize(bytes.len().next_multiple_of(alignment(&kind)).max(1), 0);
        }
        Self { kind, bytes: framed(bytes, &ends) }
    }

    /// Returns where it ends.
    fn append_to(&self, bytes: &mut Vec<u8>) -> usize {
        bytes.resize(bytes.len().next_multiple_of(alignment(&self.kind)), 0);
        bytes.extend(&self.bytes);
        bytes.len()
    }
}

pub(super) fn number(word: &str) -> Option<f64> {
    word.parse().ok().or_else(|| Some(integer(word)? as f64))
}

/// Adds the `ends` of members, in the narrowest numbers that can count the whole.
fn framed(mut bytes: Vec<u8>, ends: &[usize]) -> Vec<u8> {
    let width = [1, 2].into_iter().find(|width| bytes.len() + width * ends.len() < 1 << (8 * width)).unwrap_or(4);
    bytes.extend(ends.iter().flat_map(|end| end.to_le_bytes().into_iter().take(width)));
    bytes
}

/// Whether all its values have one size.
fn is_fixed(kind: &str) -> bool {
    !kind.contains(['s', 'o', 'g', 'v', 'a', 'm'])
}

fn alignment(kind: &str) -> usize {
    let sizes = [("xtdv", 8), ("iuh", 4), ("nq", 2)];
    sizes.into_iter().find(|(letters, _)| kind.contains(|c| letters.contains(c))).map_or(1, |(_, size)| size)
}

/// The first whole type, and what follows it.
fn split_type(text: &str) -> Option<(&str, &str)> {
    let mut depth = 0_usize;
    for (place, letter) in text.char_indices().take(MAX_TYPE) {
        match letter {
            'a' | 'm' => continue,
            '(' | '{' => depth += 1,
            ')' | '}' => depth = depth.checked_sub(1)?,
            _ if "bynqiuhxtdsogv".contains(letter) => {}
            _ => return None,
        }
        if depth == 0 {
            return Some(text.split_at(place + 1));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bytes(kind: &str, text: &str) -> Option<Vec<u8>> {
        Some(Value::new(kind, &Literal::parse(text)?)?.bytes)
    }

    #[test]
    fn values_are_laid_out_as_the_specification_says() {
        let cases: [(&str, &str, &[u8]); 12] = [
            ("s", r#""a\u00e9\n\"\x""#, b"a\xc3\xa9\n\"x\0"),
            ("n", "-0x2", b"\xfe\xff"),
            ("d", "1", b"\0\0\0\0\0\0\xf0\x3f"),
            ("ms", "'a'", b"a\0\0"),
            ("mmb", "just nothing", b"\0"),
            ("as", "['i', 'can']", b"i\0can\0\x02\x06"),
            ("as", "@as []", b""),
            ("ay", r"b'a\1'", b"a\x01\0"),
            ("(iy)", "(96, 0x70)", b"\x60\0\0\0\x70\0\0\0"),
            ("(ssy)", "('a', 'bc', 1)", b"a\0bc\0\x01\x05\x02"),
            ("a{sv}", "{'k': <uint16 7>}", b"k\0\0\0\0\0\0\0\x07\0\0q\x02\x0d"),
            ("v", "<[1, byte 2]>", b"\x01\x02\0ay"),
        ];
        for (kind, text, expected) in cases {
            assert_eq!(bytes(kind, text).as_deref(), Some(expected), "{text}");
        }
        let long = bytes("as", &format!("['{}']", "x".repeat(254))).unwrap();
        assert_eq!(long[254..], [0, 255, 0]);
    }

    #[test]
    fn what_does_not_fit_its_type_is_refused() {
        let deep = "[".repeat(100_000);
        let cases = [("y", "256"), ("u", "-1"), ("s", "x"), ("s", "'x"), ("(ii)", "(1,)"), ("", "1"), ("ai", &deep)];
        for (kind, text) in cases {
            assert_eq!(bytes(kind, text), None, "{kind}");
        }
    }
}
