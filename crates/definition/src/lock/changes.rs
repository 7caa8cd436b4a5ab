//! How two versions of a lock differ.

use super::format::{Key, Pinned, Pins};
use std::collections::BTreeSet;

/// One source that is pinned otherwise than before.
#[derive(Clone)]
pub struct SourceChange {
    pub platform: String,
    /// As the lock spells it.
    pub source: String,
    /// `None` where the lock does not have the source.
    pub old: Option<Vec<Pinned>>,
    pub new: Option<Vec<Pinned>>,
}

pub(super) fn between(old: &Pins, new: &Pins) -> Vec<SourceChange> {
    let keys = BTreeSet::from_iter(old.keys().chain(new.keys()));
    keys.into_iter().filter_map(|key| SourceChange::of(key, old.get(key), new.get(key))).collect()
}

impl SourceChange {
    pub(super) fn of(key: &Key, old: Option<&Vec<Pinned>>, new: Option<&Vec<Pinned>>) -> Option<Self> {
        let (platform, source) = (key.platform.clone(), key.source.clone());
        (old != new).then(|| Self { platform, source, old: old.cloned(), new: new.cloned() })
    }

    /// The old and the new line of each file that differs. Those that have gone come first.
    pub fn files(&self) -> Vec<(Option<&Pinned>, Option<&Pinned>)> {
        let (old, new) = (self.old.as_deref().unwrap_or_default(), self.new.as_deref().unwrap_or_default());
        let removed = old.iter().filter(|file| new.iter().all(|other| other.name != file.name));
        let others = new.iter().filter(|file| !old.contains(file));
        let others = others.map(|file| (old.iter().find(|other| other.name == file.name), Some(file)));
        removed.map(|file| (Some(file), None)).chain(others).collect()
    }

    /// For people.
    pub fn lines(&self) -> Vec<String> {
        let Self { platform, source, old, new } = self;
        if new.is_none() {
            return vec![format!("removed {source} ({platform})")];
        }
        let files = self.files().into_iter().filter_map(|files| match files {
            (Some(old), None) => Some(format!("  - {} {}", old.name, old.label())),
            (None, Some(new)) => Some(format!("  + {} {}", new.name, new.label())),
            (Some(old), Some(new)) if old.label() != new.label() => {
                Some(format!("  ~ {} {} -> {}", new.name, old.label(), new.label()))
            }
            (Some(old), Some(new)) if old.digest != new.digest => {
                Some(format!("  ~ {} {} -> {}", new.name, old.digest, new.digest))
            }
            _ => None,
        });
        let verb = if old.is_some() { "updated" } else { "added" };
        [format!("{verb} {source} ({platform})")].into_iter().chain(files).collect()
    }
}
