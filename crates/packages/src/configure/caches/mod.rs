//! The caches that triggers make, where a program cannot work without them.

mod gvariant;
mod gvdb;
mod mime;
mod pixbuf;
mod schemas;
mod settings;

use roxmltree::{Document, Node, ParsingOptions};
use scratchkit_shell::{Call, Machine, Options, Status, decode, status};
pub(super) use settings::add_settings;
use std::collections::BTreeSet;

/// The largest source, the common list of MIME types, has 2.5 MB.
const MAX_SOURCE: u64 = 32 << 20;

#[derive(Default)]
pub(super) struct Caches {
    /// Sentences about what a cache lacks.
    pub(super) omissions: BTreeSet<String>,
}

/// A file's path and its text.
type Source = (String, String);

impl Caches {
    pub(super) fn update_mime_database(&mut self, call: &mut Call<'_>) -> Status {
        let folder = call.path(Options::parse(call.arguments, "").only("n V")?.operands.first()?);
        let sources = self.sources(call.machine, &format!("{folder}/packages"), &[".xml"]);
        let mut files = mime::compile(&sources, &mut self.omissions).into_iter();
        status(sources.is_empty() || files.all(|(name, bytes)| write(call, &format!("{folder}/{name}"), &bytes)))
    }

    pub(super) fn compile_schemas(&mut self, call: &mut Call<'_>) -> Status {
        let folder = call.path(Options::parse(call.arguments, "").only("strict allow-any-name")?.operands.first()?);
        let sources = self.sources(call.machine, &folder, &[".enums.xml", ".gschema.xml"]);
        let overrides = self.sources(call.machine, &folder, &[".gschema.override"]);
        let bytes = schemas::compile(&sources, &overrides, &mut self.omissions);
        status(sources.is_empty() || write(call, &format!("{folder}/gschemas.compiled"), &bytes))
    }

    pub(super) fn query_loaders(&mut self, call: &mut Call<'_>) -> Status {
        let modules = Options::parse(call.arguments, "").only("")?.operands;
        let modules = Vec::from_iter(modules.iter().map(|name| call.path(name)));
        call.output = pixbuf::describe(&modules, &mut self.omissions);
        status(true)
    }

    /// The files of `folder`, in the order of `endings` and then of their names.
    fn sources(&mut self, machine: &Machine, folder: &str, endings: &[&str]) -> Vec<Source> {
        let names = machine.list(folder);
        let read = |name: &String| {
            let path = format!("{folder}/{name}");
            let bytes = machine.find(&path)?.1.content()?.read_at_most(MAX_SOURCE).ok();
            let text = bytes.and_then(|bytes| String::from_utf8(bytes.to_vec()).ok());
            if text.is_none() {
                self.omissions.insert(format!("{path} is in no cache, since it is too long or not UTF-8"));
            }
            Some((path, text?))
        };
        endings.iter().flat_map(|end| names.iter().filter(move |name| name.ends_with(end))).filter_map(read).collect()
    }
}

fn write(call: &mut Call<'_>, path: &str, bytes: &[u8]) -> bool {
    call.machine.write(path, &decode(bytes), 0o644)
}

fn parse_xml(text: &str) -> Result<Document<'_>, String> {
    // GLib's parser allows a blank line or a comment before the declaration.
    let text = &text[text.find("<?xml ").unwrap_or(0)..];
    let options = ParsingOptions { allow_dtd: true, ..Default::default() };
    Document::parse_with_options(text, options).map_err(|error| error.to_string())
}

fn children<'a, 'b>(node: Node<'a, 'b>, name: &'static str) -> impl Iterator<Item = Node<'a, 'b>> {
    node.children().filter(move |child| child.tag_name().name() == name)
}

fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Result<&'a str, String> {
    node.attribute(name).ok_or_else(|| format!("a <{}> has no {name}", node.tag_name().name()))
}

/// As C writes one: decimal, octal or hexadecimal.
fn integer(text: &str) -> Option<i128> {
    let digits = text.trim().trim_start_matches(['-', '+']);
    let size = match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16),
        None => u64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    Some(i128::from(size.ok()?) * if text.trim().starts_with('-') { -1 } else { 1 })
}

/// Replaces C's escapes, and the `\u` and `\U` of Unicode.
fn unescape(text: &str) -> Option<Vec<u8>> {
    let (mut bytes, mut rest) = (Vec::new(), text);
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let first = escape.chars().next()?;
        rest = &escape[first.len_utf8()..];
        let (digits, radix, most) = match first {
            '0'..='7' => (escape, 8, 3),
            'x' => (rest, 16, 2),
            'u' => (rest, 16, 4),
            'U' => (rest, 16, 8),
            _ => {
                let control = "abtnvfr".find(first).map(|place| char::from(7 + place as u8));
                bytes.extend(control.unwrap_or(first).to_string().bytes());
                continue;
            }
        };
        let length = digits.chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        let number = u32::from_str_radix(&digits[..length], radix).ok()?;
        match first {
            'u' | 'U' => bytes.extend(char::from_u32(number)?.to_string().bytes()),
            _ => bytes.push(number as u8),
        }
        rest = &digits[length..];
    }
    bytes.extend(rest.bytes());
    Some(bytes)
}
