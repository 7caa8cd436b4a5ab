//! Turns the messages of toml and serde into errors in the definition's own terms.

use scratchkit_common::Result;
use scratchkit_common::{Error, Span, error, spelling};
use std::ops::Range;
use toml::de::DeTable;

/// serde carries an error as one string. No message of ours has this character, since values are quoted with escapes.
const BEFORE_HINT: char = '\u{1f}';

/// For a value's own parser. [`from_toml`] makes the same error of it again.
pub(crate) fn through_serde<E: serde::de::Error>(error: Error) -> E {
    E::custom(format_args!("{}{BEFORE_HINT}{}", error.message(), error.hint().unwrap_or_default()))
}

/// For a TOML file that is not a definition. The message starts with the line's number in `text`.
pub fn toml_error(error: &toml::de::Error, text: &str) -> Error {
    let line = text[..error.span().map_or(0, |span| span.start)].matches('\n').count() + 1;
    from_toml(error, 0, &|_| Vec::new()).quoting(Vec::new()).context(format!("line {line}"))
}

/// `offset` is where the text starts among all spans. `sections_with` names the sections that have some key.
pub(crate) fn from_toml(error: &toml::de::Error, offset: usize, sections_with: &dyn Fn(&str) -> Vec<String>) -> Error {
    let (span, message) = (error.span().unwrap_or(0..0), error.message());
    let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    let error = match (message.split_once(BEFORE_HINT), quoted.as_slice()) {
        (Some((message, "")), _) => error!("{message}"),
        (Some((message, hint)), _) => error!("{message}", hint = "{hint}"),
        (_, [key, known @ ..]) if message.starts_with("unknown field") => unknown_key(key, known, &sections_with(key)),
        (_, [key]) if message.starts_with("missing field") => error!("the key `{key}` is missing"),
        _ => match message.strip_prefix("invalid type: ").and_then(|rest| rest.rsplit_once(", expected ")) {
            Some((found, expected)) => wrong_type(found, expected),
            None => error!("{message}"),
        },
    };
    error.at(Span::from(span.start + offset..span.end + offset))
}

/// `sections` are those that do have this key.
pub(crate) fn unknown_key(key: &str, known: &[&str], sections: &[String]) -> Error {
    let hint = match spelling::closest(key, known.iter().copied()) {
        None if !sections.is_empty() => format!("it belongs {}", sections.join(" or ")),
        _ => spelling::suggest(key, known.iter().copied()),
    };
    error!("unknown key `{key}`", hint = "{hint}")
}

fn wrong_type(found: &str, expected: &str) -> Error {
    let (expected, hint) = match (found.split(' ').next(), expected) {
        (Some("map"), "a sequence") => ("a list of tables", "give the header double brackets, as in [[add]]"),
        (Some("map"), "a string") => ("a string", "put the value in quotes, and also a key that has dots in its name"),
        (_, "a sequence") => ("a list", "write it as [\"one\", \"two\"], with one string for each item or argument"),
        (_, "a string") => ("a string", "put the value in quotes"),
        (_, "a boolean") => ("a boolean", "write true or false, without quotes"),
        (_, "u8" | "u16" | "u32" | "u64") => ("a whole number", "write it without quotes"),
        (_, table) if table == "a map" || table.starts_with("struct") => ("a table", "write it as { key = \"value\" }"),
        _ => (expected, "`scratchkit schema` describes every key"),
    };
    error!(
        "expected {expected}, found {}",
        found.replace("sequence", "a list").replace("map", "a table"),
        hint = "{hint}"
    )
}

/// Names a character that came along with pasted text, and that looks like another one or like nothing.
pub(crate) fn pasted_character(line: &str) -> Option<String> {
    if line.starts_with("```") {
        return Some("this line is the fence of a Markdown block: delete it, and the one at the end".to_owned());
    }
    line.chars().enumerate().find_map(|(column, c)| {
        let (name, cure) = match c {
            '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{3000}' => ("an unusual space", "type a plain space"),
            '\u{2018}' | '\u{2019}' | '\u{201c}'..='\u{201e}' => ("a typographic quote", "type a straight one"),
            '\u{2010}'..='\u{2015}' | '\u{2212}' => ("a typographic dash", "type a plain `-`"),
            _ if is_invisible(c) => ("an invisible character", "delete it"),
            _ => return None,
        };
        Some(format!("column {} holds {name} (U+{:04X}): {cure}", column + 1, u32::from(c)))
    })
}

/// In a name, a path or a command, such a character would make an image that is wrong in a way that nobody can see.
pub(crate) fn refuse_invisible(table: &DeTable<'_>) -> Result<()> {
    /// Their values are anyone's text, in any script.
    const FREE_TEXT: [&str; 6] = ["text", "test", "labels", "annotations", "vars", "package"];
    let refuse = |text: &str, span: Range<usize>| match text.chars().find(|c| is_invisible(*c)) {
        Some(c) => Err(error!("it holds an invisible character (U+{:04X})", u32::from(c)).at(Span::from(span))),
        None => Ok(()),
    };
    for (key, value) in table.iter().filter(|(key, _)| !FREE_TEXT.contains(&key.get_ref().as_ref())) {
        refuse(key.get_ref(), key.span())?;
        for item in value.get_ref().as_array().map_or(std::slice::from_ref(value), |items| items) {
            item.get_ref().as_str().map_or(Ok(()), |text| refuse(text, item.span()))?;
            item.get_ref().as_table().map_or(Ok(()), refuse_invisible)?;
        }
    }
    Ok(())
}

/// Without the two joiners, which many scripts and emoji need.
fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}
