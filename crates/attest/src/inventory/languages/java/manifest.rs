//! A jar's `MANIFEST.MF`.

use crate::license;
use crate::supplier::Supplier;

/// The attributes of all sections, the main one first.
#[derive(Default)]
pub(super) struct Manifest(Vec<(String, String)>);

impl Manifest {
    pub(super) fn of(text: &str) -> Self {
        // A line has 72 bytes at most, and goes on after a space in the next one.
        let text = text.replace("\r\n", "\n").replace('\r', "\n").replace("\n ", "");
        let pairs = text.lines().filter_map(|line| line.split_once(':'));
        Self(pairs.map(|(key, value)| (key.trim().to_owned(), value.trim().to_owned())).collect())
    }

    /// The values of these keys, in the order of the keys. One with `%` is a key into a file of translations.
    pub(super) fn all<'a>(&'a self, keys: &'a [&str]) -> impl Iterator<Item = &'a str> {
        let pairs = keys.iter().flat_map(|key| self.0.iter().filter(|(name, _)| name.eq_ignore_ascii_case(key)));
        pairs.map(|(_, value)| &**value).filter(|value| !value.is_empty() && !value.starts_with('%'))
    }

    pub(super) fn first<'a>(&'a self, keys: &'a [&str]) -> Option<&'a str> {
        self.all(keys).next()
    }

    pub(super) fn vendor(&self) -> Option<Supplier> {
        self.all(&["Implementation-Vendor", "Bundle-Vendor", "Specification-Vendor"]).find_map(Supplier::organization)
    }

    /// OSGi has a list of `NAME;link=URL`, but names with a comma often lack their quotes.
    pub(super) fn license(&self) -> Option<String> {
        let value = self.first(&["Bundle-License", "Plugin-License-Name"])?;
        let one = |clause: &str| {
            let link = clause.split(';').find_map(|it| it.trim().strip_prefix("link=")).unwrap_or_default();
            license::named(clause.split(';').next()?.trim().trim_matches('"'), link.trim_matches('"'))
        };
        let mut is_quoted = false;
        let clauses = Vec::from_iter(value.split(|c| {
            is_quoted ^= c == '"';
            c == ',' && !is_quoted
        }));
        let is_known = |clause: &&str| one(clause).is_some_and(|it| license::is_expression(&it));
        let is_list = value.starts_with("http") || clauses.iter().all(|it| it.contains("://") || is_known(it));
        if is_list { license::join(clauses.into_iter().filter_map(one), "OR") } else { one(value) }
    }
}
