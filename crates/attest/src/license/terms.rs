//! Licences that apply together or offer a choice, with the texts of those that are not on SPDX's list.

use crate::short_hash::short_hash;
use std::collections::{BTreeMap, BTreeSet};

/// A part of the name is enough to tell a reader which licence is meant.
const MAX_NAME: usize = 60;

/// By their `LicenseRef-` identifiers.
pub(crate) type Texts = BTreeMap<String, String>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Terms {
    One(String),
    All(BTreeSet<Terms>),
    Any(BTreeSet<Terms>),
}

impl Terms {
    /// For an expression with no brackets and no `AND`.
    pub(super) fn known(expression: &str) -> Self {
        Self::any(expression.split(" OR ").map(|one| Self::One(one.to_owned())))
    }

    /// Many packages call different texts "permissive", so the identifier depends on the text too.
    pub(super) fn own(name: &str, text: &str, texts: &mut Texts) -> Self {
        let words = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '.').filter(|word| !word.is_empty());
        let id = format!("LicenseRef-{:.MAX_NAME$}-{:.8}", Vec::from_iter(words).join("-"), short_hash(text));
        texts.insert(id.clone(), text.to_owned());
        Self::One(id)
    }

    pub(super) fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        let opened = |part| if let Self::All(inner) = part { inner } else { [part].into() };
        Self::only_or(parts.into_iter().flat_map(opened).collect(), Self::All)
    }

    pub(super) fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        let opened = |part| if let Self::Any(inner) = part { inner } else { [part].into() };
        Self::only_or(parts.into_iter().flat_map(opened).collect(), Self::Any)
    }

    fn only_or(mut parts: BTreeSet<Self>, several: fn(BTreeSet<Self>) -> Self) -> Self {
        if parts.len() == 1 { parts.pop_first().expect("there is one") } else { several(parts) }
    }

    pub(super) fn expression(&self) -> String {
        let operand = |part: &Self| match part {
            Self::One(id) => id.clone(),
            several => format!("({})", several.expression()),
        };
        match self {
            Self::One(id) => id.clone(),
            Self::All(parts) => Vec::from_iter(parts.iter().map(operand)).join(" AND "),
            Self::Any(parts) => Vec::from_iter(parts.iter().map(operand)).join(" OR "),
        }
    }
}
