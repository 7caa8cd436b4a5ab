//! One named value that differs.

use std::collections::{BTreeMap, BTreeSet};

/// A side that lacks the thing has `None`.
pub struct Change {
    pub name: String,
    pub a: Option<String>,
    pub b: Option<String>,
}

/// Named values, such as the settings of a config.
pub(crate) type Facts = BTreeMap<String, String>;

pub(crate) fn changes(a: &Facts, b: &Facts) -> Vec<Change> {
    let names: BTreeSet<&String> = a.keys().chain(b.keys()).collect();
    let change = |name: &String| Change { name: name.clone(), a: a.get(name).cloned(), b: b.get(name).cloned() };
    names.into_iter().map(change).filter(|change| change.a != change.b).collect()
}
