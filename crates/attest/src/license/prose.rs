//! A copyright file in free form. What it plainly grants gets an identifier, and its whole text stands for the rest.

use super::terms::{Terms, Texts};
use super::{dep5, names, texts};
use std::collections::BTreeSet;

/// How the short permissive licences start.
const GRANTS: [&str; 3] = ["permission is hereby granted", "permission to use", "redistribution and use"];
/// Any of these shows that there may be other terms than those of a GNU licence or of a text that is referred to.
const SIGNS_OF_MORE: [&str; 9] = [
    "permission",
    "permitted",
    "redistribution",
    "public domain",
    "provided that",
    "exception",
    "freely",
    "bsd",
    "dual",
];
/// Long licences that are known by one phrase.
const PHRASES: [(&str, &str); 4] = [
    ("gcc runtime library exception version 3 1", "GPL-3.0-or-later WITH GCC-exception-3.1"),
    ("python software foundation license version 2", "PSF-2.0"),
    ("licensed under the apache license version 2 0", "Apache-2.0"),
    ("subject to the terms of the mozilla public license v 2 0", "MPL-2.0"),
];
/// The version follows the name of a GNU licence within so many bytes.
const REACH: usize = 170;

pub(super) fn read(file: &str, own_texts: &mut Texts) -> Terms {
    let words = texts::words(file);
    let mut found = BTreeSet::from_iter(gnu_grants(&words));
    found.extend(PHRASES.iter().filter(|(phrase, _)| words.contains(phrase)).map(|(_, id)| *id));
    let mut terms = Vec::from_iter(found.iter().map(|id| Terms::known(id)));

    let mut has_more = SIGNS_OF_MORE.iter().any(|sign| words.contains(sign)) || found.contains("PSF-2.0");
    for name in file.split("common-licenses/").skip(1).map(first_name) {
        // The grant says whether later versions count. `GPL` is a link to the newest, and so tells no version.
        if !found.iter().any(|id| id.strip_prefix(name).is_some_and(is_rest_of_id)) {
            let known = if name == "BSD" { Some(Terms::known("BSD-3-Clause")) } else { dep5::known(name) };
            has_more |= known.is_none();
            terms.extend(known);
        }
    }

    let starts = GRANTS.iter().flat_map(|grant| words.match_indices(grant)).map(|(at, _)| at);
    let starts = Vec::from_iter(BTreeSet::from_iter(starts.chain([words.len()])));
    let short = Vec::from_iter(starts.array_windows().map(|[start, end]| texts::at_start(&words[*start..*end])));
    if let ([Some(only)], [], Some(_)) = (&short[..], &terms[..], texts::of_whole_text(file)) {
        return Terms::known(only);
    }
    terms.extend(short.into_iter().flatten().map(Terms::known));
    if has_more || terms.is_empty() {
        terms.push(Terms::own("copyright", file.trim(), own_texts));
    }
    Terms::all(terms)
}

fn first_name(text: &str) -> &str {
    let mut words = text.trim_start_matches('{').split(|c: char| !c.is_ascii_alphanumeric() && !".-".contains(c));
    words.next().unwrap_or_default().trim_end_matches('.')
}

/// Whether this follows `GPL`, `GPL-2` or `LGPL-2.1` in an identifier of that licence.
fn is_rest_of_id(rest: &str) -> bool {
    rest.starts_with('-') || rest.starts_with(".0-")
}

/// As in "the GNU General Public License as published by the Free Software Foundation; either version 2 of the
/// License, or (at your option) any later version".
pub(super) fn gnu_grants(words: &str) -> Vec<&'static str> {
    let mut grants = Vec::new();
    for (name, plain) in [("general public license", "GPL"), ("free documentation license", "GFDL")] {
        for (before, after) in Vec::from_iter(words.split(name)).array_windows().map(|[a, b]| (*a, *b)) {
            let family = match before.trim_end().rsplit(' ').next() {
                Some("lesser" | "library") => "LGPL",
                Some("affero") => "AGPL",
                _ => plain,
            };
            let near = &after[..after.floor_char_boundary(REACH)];
            let Some((_, rest)) = near.split_once("version ") else { continue };
            let numbers = rest.split(' ').take(2).take_while(|word| word.len() == 1 && word.parse::<u8>().is_ok());
            let is_open = ["any later", "or later", "or newer", "or higher"].iter().any(|it| rest.contains(it));
            if is_open || near.contains("free software foundation") && !near.contains("along with") {
                let version = Vec::from_iter(numbers).join(".");
                grants.extend(names::expression(&format!("{family}-{version}{}", if is_open { "+" } else { "" })));
            }
        }
    }
    grants
}
