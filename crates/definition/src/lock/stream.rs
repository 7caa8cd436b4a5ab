//! A lock has a set of pins for each stream: for each choice of the `--var` that name remote inputs.
//!
//! A stream is known before anything is pinned, and only by text that its pins show anyway. So a commit, a local path,
//! a mirror or a token in a URL makes no stream, and does not reach the lock.

use super::format::{Pins, Stream, Streams};
use crate::files::Files;
use crate::read::Vars;
use crate::vars::Substitution;
use scratchkit_common::Result;
use scratchkit_oci::Platform;
use std::collections::{BTreeMap, BTreeSet};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

/// The keys of an entry that decide what it pins, but for the `sha256` of a `url`.
const OF_ENTRY: [&str; 13] = [
    "url", "image", "program", "deb", "without", "suite", "recipe", "pylock", "python", "libc", "extras", "groups",
    "skip",
];
const OF_SECTIONS: [(&str, &str); 4] =
    [("debian", "suite"), ("debian", "components"), ("debian", "repositories"), ("system", "locales")];

/// The stream that a call is about.
#[derive(Clone, Default)]
pub struct StreamChoice {
    pub(super) given: Stream,
    /// The same, with the values from `[vars]`.
    effective: Stream,
    /// The same, without any `--var`.
    defaults: Stream,
    /// The definition cannot be read without some variable of `given`.
    pub(super) is_required: bool,
    /// The variables that any stream of this definition can have.
    names: BTreeSet<String>,
}

impl Files {
    /// It is the same for all platforms. What is wrong with the variables is left to [`read`](Self::read).
    pub fn stream(&self, vars: &Vars) -> Result<StreamChoice> {
        let (table, mut choice) = (self.merged(0)?, StreamChoice::default());
        let mut texts = naming_inputs(&table);
        texts.retain(|text| text.written.contains("{{"));
        for platform in Platform::ALL.into_iter().filter(|_| !texts.is_empty()) {
            let mut substitution = Substitution::new(table.get("vars"), vars, platform)?;
            substitution.is_lenient = true;
            let mut last_named = None;
            for &Text { entry, key, written } in &texts {
                let (expanded, used) = substitution.clone().trace(written);
                choice.names.extend(used.keys().cloned());
                // A new checksum for the same version replaces the old pin.
                if key == "sha256" && last_named == Some(entry) {
                    continue;
                }
                for (name, value) in values_shown(key, &expanded.unwrap_or_default(), used) {
                    if vars.contains_key(&name) {
                        choice.is_required |= !substitution.declares(&name);
                        choice.given.insert(name.clone(), value.clone());
                        last_named = Some(entry).filter(|_| key == "url");
                    }
                    choice.effective.insert(name, value);
                }
            }
        }
        choice.defaults = if vars.is_empty() { choice.effective.clone() } else { self.stream(&Vars::new())?.effective };
        Ok(choice)
    }
}

/// A string that has a say in what is pinned.
struct Text<'a> {
    /// Counted from 1, or else 0.
    entry: usize,
    key: &'static str,
    written: &'a str,
}

fn naming_inputs<'a>(definition: &'a DeTable<'_>) -> Vec<Text<'a>> {
    let mut values = Vec::from_iter(definition.get("base").map(|base| (0, "base", base)));
    let of_section = |&(name, key): &(&str, &'static str)| Some((0, key, definition.get(name)?.get_ref().get(key)?));
    values.extend(OF_SECTIONS.iter().filter_map(of_section));
    let entries = definition.get("add").and_then(|list| list.get_ref().as_array()).into_iter().flatten();
    for (entry, number) in entries.map(Spanned::get_ref).zip(1..) {
        let keys = OF_ENTRY.into_iter().chain(entry.get("url").map(|_| "sha256"));
        values.extend(keys.filter_map(|key| Some((number, key, entry.get(key)?))));
    }
    let texts = |(entry, key, value)| strings(value).into_iter().map(move |written| Text { entry, key, written });
    values.into_iter().flat_map(texts).collect()
}

/// Those of the variables in a key's `text` that the lock would show, each with as much of its value as it would.
fn values_shown(key: &str, text: &str, used: BTreeMap<String, Option<String>>) -> Stream {
    let shown = shown_in_lock(key, text);
    let shown_part = |(name, value): (String, Option<String>)| {
        let value = value?;
        let value = if value.contains("://") || value.starts_with('/') { shown_in_lock(key, &value) } else { value };
        (!value.is_empty() && shown.contains(&value)).then_some((name, value))
    };
    used.into_iter().filter_map(shown_part).collect()
}

fn strings<'a>(value: &'a Spanned<DeValue<'_>>) -> Vec<&'a str> {
    match value.get_ref() {
        DeValue::Array(items) => items.iter().flat_map(strings).collect(),
        DeValue::Table(table) => table.values().flat_map(strings).collect(),
        other => Vec::from_iter(other.as_str()),
    }
}

/// The part of a key's text that the lock has in its pins.
fn shown_in_lock(key: &str, text: &str) -> String {
    let last_name = |path: &str| path.rsplit_once('/').map(|(_, name)| name.to_owned()).unwrap_or_default();
    let is_on_disk = ["oci:", "oci-archive:", "docker-archive:"].iter().any(|prefix| text.starts_with(prefix));
    match (key, text.split_once("://")) {
        ("repositories", _) => text.split_once(' ').map(|(_, suite)| suite.to_owned()).unwrap_or_default(),
        (_, Some(("docker", reference))) => reference.to_owned(),
        (_, Some((_, rest))) => {
            let checksum = rest.rsplit_once("#sha256=").map(|(_, hex)| format!("#sha256={hex}"));
            last_name(rest.split(['?', '#']).next().unwrap_or(rest)) + &checksum.unwrap_or_default()
        }
        ("url" | "program", None) => String::new(),
        ("image", None) if is_on_disk => String::new(),
        _ if text.starts_with('/') || text.contains(":/") => last_name(text),
        _ => text.to_owned(),
    }
}

impl StreamChoice {
    /// For each platform, the pins of the stream that is most like this one. A stream with other values counts only if
    /// `any` will do.
    pub(super) fn nearest(&self, streams: &Streams, any: bool) -> Pins {
        let likeness =
            |stream: &Stream| [&self.given, &self.effective].map(|it| is_part(stream, it).then_some(stream.len()));
        let mut fitting = Vec::from_iter(streams.iter().filter(|(stream, _)| any || likeness(stream) != [None; 2]));
        fitting.sort_by_key(|(stream, _)| likeness(stream));
        let mut nearest = Pins::new();
        for (_, pins) in fitting {
            nearest.retain(|key, _| !has_platform(pins, &key.platform));
            nearest.extend(pins.clone());
        }
        nearest
    }

    /// Whether `other` differs from this stream only by a `--var` that repeats a value of `[vars]`.
    pub(super) fn is_twin(&self, other: &Stream) -> bool {
        let completed = |stream: &Stream| Stream::from_iter(self.defaults.clone().into_iter().chain(stream.clone()));
        completed(other) == completed(&self.given)
    }

    /// Whether some call could still ask for `stream`.
    pub(super) fn may_have(&self, stream: &Stream) -> bool {
        stream.keys().all(|name| self.names.contains(name))
    }
}

pub(super) fn has_platform(pins: &Pins, platform: &str) -> bool {
    pins.keys().any(|key| key.platform == platform)
}

pub(super) fn is_part(part: &Stream, whole: &Stream) -> bool {
    part.iter().all(|(name, value)| whole.get(name) == Some(value))
}

/// As the flags that ask for it.
pub(super) fn describe(stream: &Stream) -> String {
    let flags = Vec::from_iter(stream.iter().map(|(name, value)| format!("--var {name}={value}")));
    if flags.is_empty() { "no --var".to_owned() } else { flags.join(" ") }
}
