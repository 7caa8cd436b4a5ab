//! GVariant's text format, in which schemas give their values.

use super::super::{integer, unescape};
use super::split_type;

/// GLib's own limit.
const MAX_DEPTH: usize = 128;
const TYPE_NAMES: [(&str, &str); 13] = [
    ("boolean", "b"),
    ("byte", "y"),
    ("int16", "n"),
    ("uint16", "q"),
    ("int32", "i"),
    ("uint32", "u"),
    ("int64", "x"),
    ("uint64", "t"),
    ("handle", "h"),
    ("double", "d"),
    ("string", "s"),
    ("objectpath", "o"),
    ("signature", "g"),
];

/// A value as it is written, before it has a type.
#[derive(Clone)]
pub(in super::super) enum Literal {
    /// A number, `true` or `false`.
    Word(String),
    Text(String),
    Array(Vec<Literal>),
    Tuple(Vec<Literal>),
    /// Of a dictionary: a key and a value.
    Entry(Vec<Literal>),
    Maybe(Option<Box<Literal>>),
    Variant(Box<Literal>),
    Typed(String, Box<Literal>),
}

impl Literal {
    pub(in super::super) fn parse(text: &str) -> Option<Self> {
        let mut reader = Reader(text);
        reader.value(0).filter(|_| reader.0.trim().is_empty())
    }

    /// The type that it has where nothing else gives one.
    pub(in super::super) fn own_type(&self) -> Option<String> {
        let all = |items: &[Self]| items.iter().map(Self::own_type).collect::<Option<String>>();
        Some(match self {
            Self::Word(word) if word == "true" || word == "false" => "b".into(),
            Self::Word(word) => if integer(word).is_some() { "i" } else { "d" }.into(),
            Self::Text(_) => "s".into(),
            // A plain integer also fits the type that another item has.
            Self::Array(items) => {
                format!("a{}", items.iter().filter_map(Self::own_type).min_by_key(|it| it.matches('i').count())?)
            }
            Self::Tuple(items) => format!("({})", all(items)?),
            Self::Entry(items) => format!("{{{}}}", all(items)?),
            Self::Maybe(inner) => format!("m{}", inner.as_ref()?.own_type()?),
            Self::Variant(_) => "v".into(),
            Self::Typed(kind, _) => kind.clone(),
        })
    }

    /// The numbers and strings in it.
    pub(in super::super) fn leaves(&self) -> Vec<&str> {
        match self {
            Self::Word(text) | Self::Text(text) => vec![text],
            Self::Array(items) | Self::Tuple(items) | Self::Entry(items) => {
                items.iter().flat_map(Self::leaves).collect()
            }
            Self::Maybe(Some(inner)) | Self::Variant(inner) | Self::Typed(_, inner) => inner.leaves(),
            Self::Maybe(None) => Vec::new(),
        }
    }
}

/// What is left to read.
struct Reader<'a>(&'a str);

impl Reader<'_> {
    fn take(&mut self, mark: char) -> bool {
        self.0 = self.0.trim_start();
        self.0.strip_prefix(mark).map(|rest| self.0 = rest).is_some()
    }

    fn value(&mut self, depth: usize) -> Option<Literal> {
        let depth = (depth < MAX_DEPTH).then_some(depth + 1)?;
        Some(match () {
            () if self.take('[') => Literal::Array(self.list(']', |reader| reader.value(depth))?),
            () if self.take('(') => Literal::Tuple(self.list(')', |reader| reader.value(depth))?),
            () if self.take('<') => Literal::Variant(self.value(depth).filter(|_| self.take('>'))?.into()),
            () if self.take('{') => self.dictionary(depth)?,
            () if self.take('@') => {
                let (kind, rest) = split_type(self.0)?;
                self.0 = rest;
                Literal::Typed(kind.into(), self.value(depth)?.into())
            }
            () if self.0.starts_with(['\'', '"']) => Literal::Text(String::from_utf8(self.quoted(false)?).ok()?),
            () => self.word(depth)?,
        })
    }

    fn word(&mut self, depth: usize) -> Option<Literal> {
        let end = self.0.find(|c: char| !c.is_ascii_alphanumeric() && !"+-.".contains(c));
        let (word, rest) = self.0.split_at(end.unwrap_or(self.0.len()));
        self.0 = rest;
        Some(match (word, TYPE_NAMES.iter().find(|(name, _)| *name == word)) {
            (_, Some((_, kind))) => Literal::Typed((*kind).into(), self.value(depth)?.into()),
            ("", _) => return None,
            ("nothing", _) => Literal::Maybe(None),
            ("just", _) => Literal::Maybe(Some(self.value(depth)?.into())),
            ("b", _) => {
                let bytes = self.quoted(true)?.into_iter().chain([0]).map(|byte| Literal::Word(byte.to_string()));
                Literal::Typed("ay".into(), Literal::Array(bytes.collect()).into())
            }
            _ => Literal::Word(word.into()),
        })
    }

    /// `{a: b, c: d}` is an array of entries, and `{a, b}` is one entry.
    fn dictionary(&mut self, depth: usize) -> Option<Literal> {
        let mut is_single = false;
        let mut entries = self.list('}', |reader| {
            let key = reader.value(depth)?;
            is_single = reader.take(',');
            (is_single || reader.take(':')).then_some(())?;
            Some(Literal::Entry(vec![key, reader.value(depth)?]))
        })?;
        if is_single { entries.pop().filter(|_| entries.is_empty()) } else { Some(Literal::Array(entries)) }
    }

    fn list(&mut self, end: char, mut item: impl FnMut(&mut Self) -> Option<Literal>) -> Option<Vec<Literal>> {
        let mut items = Vec::new();
        while !self.take(end) {
            items.push(item(self)?);
            (self.take(',') || self.0.starts_with(end)).then_some(())?;
        }
        Some(items)
    }

    /// Only a string of bytes has octal escapes. A backslash before any unknown letter is dropped.
    fn quoted(&mut self, is_bytes: bool) -> Option<Vec<u8>> {
        let (mut chars, mut text) = (self.0.chars(), String::new());
        let quote = chars.next().filter(|c| "'\"".contains(*c))?;
        let escapes = if is_bytes { "\\abtnvfr01234567" } else { "\\abtnvfruU" };
        loop {
            match chars.next()? {
                '\\' => match chars.next()? {
                    '\n' => {}
                    c if escapes.contains(c) => text.extend(['\\', c]),
                    c => text.push(c),
                },
                c if c == quote => break,
                c => text.push(c),
            }
        }
        self.0 = chars.as_str();
        unescape(&text)
    }
}
