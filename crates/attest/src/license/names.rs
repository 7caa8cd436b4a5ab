//! Finds a licence by its name or its address, however that is spelled.

use std::collections::HashMap;
use std::sync::LazyLock;

/// Words that tell no two licences apart.
const FILLERS: [&str; 10] = ["the", "license", "licence", "licenses", "software", "version", "v", "gnu", "only", "or"];
/// Sites whose pages are named after the licence.
const CATALOGS: [&str; 5] = [
    "opensource.org/license",
    "spdx.org/licenses/",
    "gnu.org/licenses/",
    "choosealicense.com/licenses/",
    "eclipse.org/legal/",
];

static KNOWN: LazyLock<HashMap<String, &str>> = LazyLock::new(|| {
    let current = || spdx::identifiers::LICENSES.iter().filter(|it| it.flags & spdx::flags::IS_DEPRECATED == 0);
    let rows = include_str!("../../data/licenses.txt").lines().filter(|line| !line.starts_with('#'));
    let rows = rows.filter_map(|row| row.split_once(" = "));
    let aliases = rows.flat_map(|(expression, names)| names.split(" | ").map(move |name| (name, expression)));
    // Of equal keys the last one stays.
    let all = current().map(|it| (it.full_name, it.name)).chain(current().map(|it| (it.name, it.name))).chain(aliases);
    all.map(|(name, expression)| (key(name), expression)).filter(|(key, _)| !key.is_empty()).collect()
});

pub(super) fn expression(name: &str) -> Option<&'static str> {
    let find = |name: &str| KNOWN.get(&key(name)).copied();
    if let Some(page) = page(name) {
        let is_in_catalog = CATALOGS.iter().any(|catalog| page.starts_with(catalog));
        return find(&page).or_else(|| find(page.rsplit('/').next().filter(|_| is_in_catalog)?));
    }
    find(name).or_else(|| {
        // As in `Mozilla Public License 2.0 (MPL 2.0)`. Other words in brackets may be a condition.
        let (before, rest) = name.split_once('(')?;
        let (inside, after) = rest.split_once(')')?;
        let outside = find(&format!("{before} {after}"));
        let is_short_form = inside.bytes().take_while(u8::is_ascii_uppercase).count() > 1 && !inside.contains(' ');
        outside.filter(|_| is_short_form || find(inside) == outside)
    })
}

/// An address without what varies between links to one page.
fn page(url: &str) -> Option<String> {
    let url = url.to_lowercase();
    let rest = url.strip_prefix("https://").or_else(|| url.strip_prefix("http://"))?;
    let page = rest.trim_start_matches("www.").trim_end_matches('/');
    let endings = [".txt", ".html", ".php", ".md", ".en", "-standalone", "/legalcode"];
    Some(endings.into_iter().fold(page, |page, ending| page.trim_end_matches(ending)).to_owned())
}

/// `The Apache Software License, Version 2.0`, `Apache-2.0` and `apache2` all give `apache 2`.
fn key(name: &str) -> String {
    let (mut spaced, mut last) = (String::new(), ' ');
    for c in name.to_lowercase().replace('+', " later ").replace("gplv", "gpl ").chars() {
        let is_in_number = |c: char| c.is_ascii_digit() || c == '.';
        if is_in_number(c) != is_in_number(last) {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() || c == '.' { c } else { ' ' });
        last = c;
    }
    let words = spaced.split(' ').map(|word| word.trim_matches('.').trim_end_matches(".0"));
    Vec::from_iter(words.filter(|word| !word.is_empty() && !FILLERS.contains(word))).join(" ")
}
