//! A value that is written as a table with one for each platform, such as `{ amd64 = "x86_64", arm64 = "aarch64" }`.

use scratchkit_common::{Context, Error, Result, Span, ensure, error};
use scratchkit_oci::Platform;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

const DEFAULT: &str = "default";
/// The keys of an entry that may be written so.
pub(crate) const OF_ENTRY: [&str; 6] = ["path", "url", "image", "program", "link", "to"];

/// The value for `platform`, or else the default.
pub(crate) fn choose<'a, 'text>(
    table: &'a DeTable<'text>,
    platform: Platform,
) -> Result<Option<&'a Spanned<DeValue<'text>>>> {
    ensure!(!table.is_empty(), "the table names no platform", hint = "write {{ amd64 = \"...\", arm64 = \"...\" }}");
    let mut own = Vec::new();
    for (key, value) in table.iter().filter(|(key, _)| key.get_ref() != DEFAULT) {
        if key.get_ref().parse::<Platform>().at(Span::from(key.span()))? == platform {
            own.push(value);
        }
    }
    // A variant may spell the platform otherwise than its parent, whose positions come later.
    Ok(own.into_iter().min_by_key(|value| value.span().start).or(table.get(DEFAULT)))
}

pub(crate) fn missing(platform: Platform) -> Error {
    error!("there is no value for {platform}", hint = "add \"{platform}\" = ..., or {DEFAULT} = ... for all others")
}

/// Replaces such a table with its value. Where that `is_unused`, any platform's will do.
pub(crate) fn settle(value: &mut Spanned<DeValue<'_>>, platform: Platform, is_unused: bool) -> Result<()> {
    let (DeValue::Table(table), span) = (value.get_ref(), Span::from(value.span())) else { return Ok(()) };
    let chosen = choose(table, platform).at(span)?.or(table.values().next().filter(|_| is_unused));
    *value = chosen.ok_or_else(|| missing(platform).at(span))?.clone();
    Ok(())
}
