//! Errors that belong to a place in the definition.

use super::Span;
use scratchkit_common::Result;
use scratchkit_common::{Error, spelling};
use std::fmt;

/// [`Files::explain`](super::Files::explain) turns it into a message with the file, line and key.
#[derive(Debug)]
pub(crate) struct Problem {
    pub(super) span: Span,
    pub(super) message: String,
}

impl Problem {
    pub(crate) fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Problem {}

pub(crate) trait Locate<T> {
    /// Blames `span` for the error, unless it already has a place.
    fn locate(self, span: impl Into<Option<Span>>) -> Result<T>;
}

impl<T, E: Into<Error>> Locate<T> for Result<T, E> {
    fn locate(self, span: impl Into<Option<Span>>) -> Result<T> {
        self.map_err(Into::into).map_err(|error| match span.into() {
            Some(span) if !error.downcast_ref::<Problem>().is_some() => Problem::new(span, format!("{error:#}")).into(),
            _ => error,
        })
    }
}

/// Rewords serde's messages in TOML's terms, and adds the likely cure.
pub(super) fn from_toml(error: &toml::de::Error, offset: usize) -> Problem {
    let span = error.span().unwrap_or(0..0);
    let message = error.message();
    let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    let message = match quoted.as_slice() {
        [key, known @ ..] if message.starts_with("unknown field") => {
            let hint = match (spelling::closest(key, known.iter().copied()), homes_of(key).as_slice()) {
                (None, homes @ [_, ..]) => format!("it belongs {}", homes.join(" or ")),
                _ => spelling::suggest(key, known.iter().copied()),
            };
            format!("unknown key `{key}`\nhint: {hint}")
        }
        [key] if message.starts_with("missing field") => format!("the key `{key}` is missing"),
        _ => match message.strip_prefix("invalid type: ").and_then(|rest| rest.rsplit_once(", expected ")) {
            Some((found, expected)) => wrong_type(found, expected),
            None => message.to_owned(),
        },
    };
    Problem::new((span.start + offset..span.end + offset).into(), message)
}

fn wrong_type(found: &str, expected: &str) -> String {
    let (expected, hint) = match (found.split(' ').next(), expected) {
        (Some("map"), "a sequence") => ("a list of tables", "give the header double brackets, as in [[add]]"),
        (_, "a sequence") => ("a list", "write it as [\"one\", \"two\"], with one string for each item or argument"),
        (_, "a string") => ("a string", "put the value in quotes"),
        (_, "a boolean") => ("a boolean", "write true or false, without quotes"),
        (_, "u8" | "u16" | "u32" | "u64") => ("a whole number", "write it without quotes"),
        (_, table) if table == "a map" || table.starts_with("struct") => ("a table", "write it as { key = \"value\" }"),
        _ => (expected, "`scratchkit schema` describes every key"),
    };
    format!(
        "expected {expected}, found {}\nhint: {hint}",
        found.replace("sequence", "a list").replace("map", "a table")
    )
}

/// The sections that do have this key.
fn homes_of(key: &str) -> Vec<String> {
    let schema = super::schema();
    let Some(sections) = schema["properties"].as_object() else { return Vec::new() };
    let has_key = |schema: &serde_json::Value| schema["properties"].get(key).is_some();
    let homes = sections.iter().filter_map(|(name, section)| match section.get("items") {
        Some(item) => has_key(item).then(|| format!("under [[{name}]]")),
        None => has_key(section).then(|| format!("under [{name}]")),
    });
    has_key(&schema).then(|| "at the top, before any [section]".to_owned()).into_iter().chain(homes).collect()
}
