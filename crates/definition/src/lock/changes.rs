//! What an update of the lock changed, for people.

use super::format::{Key, Pinned, Pins};
use std::collections::BTreeSet;

pub(super) fn describe(old: &Pins, new: &Pins) -> Vec<String> {
    let mut lines = Vec::new();
    for key in old.keys().chain(new.keys()).collect::<BTreeSet<&Key>>() {
        let Key { platform, source } = key;
        match (old.get(key), new.get(key)) {
            (Some(_), None) => lines.push(format!("removed {source} ({platform})")),
            (None, Some(files)) => {
                lines.push(format!("added {source} ({platform})"));
                lines.extend(files_changed(&[], files));
            }
            (Some(before), Some(after)) if before != after => {
                lines.push(format!("updated {source} ({platform})"));
                lines.extend(files_changed(before, after));
            }
            _ => {}
        }
    }
    lines
}

fn files_changed(before: &[Pinned], after: &[Pinned]) -> Vec<String> {
    let label = |file: &Pinned| file.version.clone().unwrap_or_else(|| file.digest.to_string());
    let namesake = |files: &'_ [Pinned], file: &Pinned| files.iter().find(|other| other.name == file.name).cloned();
    let removed = before.iter().filter(|file| namesake(after, file).is_none());
    let others = after.iter().filter_map(|file| match namesake(before, file) {
        None => Some(format!("  + {} {}", file.name, label(file))),
        Some(old) if label(&old) != label(file) => {
            Some(format!("  ~ {} {} -> {}", file.name, label(&old), label(file)))
        }
        Some(old) => {
            (old.digest != file.digest).then(|| format!("  ~ {} {} -> {}", file.name, old.digest, file.digest))
        }
    });
    removed.map(|file| format!("  - {} {}", file.name, label(file))).chain(others).collect()
}
