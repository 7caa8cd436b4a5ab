//! A piece of software, and its package URL.

use crate::supplier::Supplier;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b':');

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Package {
    pub name: String,
    pub version: Option<String>,
    /// An SPDX expression, or any text.
    pub license: Option<String>,
    pub purl: Option<String>,
    /// The name and version of the source package, by which a distribution's advisories go.
    pub source: Option<(String, String)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub supplier: Option<Supplier>,
    /// The texts of the `LicenseRef`s in `license`, where they are known.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub license_texts: BTreeMap<String, String>,
}

impl Package {
    pub fn new(name: &str, version: &str, purl: String) -> Self {
        let version = Some(version.to_owned()).filter(|version| !version.is_empty());
        Self { name: name.to_owned(), version, purl: Some(purl), ..Self::default() }
    }
}

/// `names` are the namespace and the name. `qualifiers` are sorted. What is empty is left out.
pub fn purl(kind: &str, names: &[&str], version: Option<&str>, qualifiers: &[(&str, &str)]) -> String {
    let encoded = |text| utf8_percent_encode(text, RESERVED);
    let mut url = format!("pkg:{kind}");
    url.extend(names.iter().filter(|name| !name.is_empty()).map(|name| format!("/{}", encoded(name))));
    url.extend(version.filter(|version| !version.is_empty()).map(|version| format!("@{}", encoded(version))));
    for (place, (key, value)) in qualifiers.iter().filter(|(_, value)| !value.is_empty()).enumerate() {
        url += &format!("{}{key}={}", if place == 0 { '?' } else { '&' }, encoded(value));
    }
    url
}
