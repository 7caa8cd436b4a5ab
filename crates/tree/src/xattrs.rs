//! Extended attributes.

use std::collections::{BTreeMap, btree_map};
use std::ops::Deref;
use std::sync::Arc;

type Map = BTreeMap<String, Vec<u8>>;

/// Values by name. Clones share them, so that many hard links to one file cost no more than the file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Xattrs(Option<Arc<Map>>);

impl Xattrs {
    pub const NONE: Self = Self(None);

    pub fn insert(&mut self, name: String, value: Vec<u8>) {
        Arc::make_mut(self.0.get_or_insert_default()).insert(name, value);
    }

    pub fn retain(&mut self, keep: impl Fn(&str, &[u8]) -> bool) {
        if !self.iter().all(|(name, value)| keep(name, value)) {
            let kept = self.iter().filter(|(name, value)| keep(name, value));
            *self = kept.map(|(name, value)| (name.clone(), value.clone())).collect();
        }
    }
}

impl Deref for Xattrs {
    type Target = Map;

    fn deref(&self) -> &Map {
        static EMPTY: Map = Map::new();
        self.0.as_deref().unwrap_or(&EMPTY)
    }
}

impl FromIterator<(String, Vec<u8>)> for Xattrs {
    fn from_iter<I: IntoIterator<Item = (String, Vec<u8>)>>(pairs: I) -> Self {
        Self(Some(Map::from_iter(pairs)).filter(|map| !map.is_empty()).map(Arc::new))
    }
}

impl<'a> IntoIterator for &'a Xattrs {
    type Item = (&'a String, &'a Vec<u8>);
    type IntoIter = btree_map::Iter<'a, String, Vec<u8>>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
