//! How two file systems differ.

use super::{Change, Facts};
use scratchkit_common::Result;
use scratchkit_tree::{Entry, Kind, Tree};

#[derive(Default)]
pub(super) struct Changes {
    pub(super) added: Vec<String>,
    pub(super) removed: Vec<String>,
    pub(super) changed: Vec<(String, Vec<Change>)>,
    /// Only their time differs. Between images of other builders, that is often every file.
    pub(super) retimed: Vec<String>,
}

pub(super) fn compare(a: &Tree, b: &Tree) -> Result<Changes> {
    let removed = a.iter().filter(|(path, _)| b.get(path).is_none()).map(|(path, _)| path.to_string()).collect();
    let mut changes = Changes { removed, ..Changes::default() };
    for (path, new) in b.iter() {
        let Some(old) = a.get(&path) else {
            changes.added.push(path.to_string());
            continue;
        };
        let found = super::changes(&facts(old)?, &facts(new)?);
        if !found.is_empty() {
            changes.changed.push((path.to_string(), found));
        } else if old.meta.mtime != new.meta.mtime {
            changes.retimed.push(path.to_string());
        }
    }
    Ok(changes)
}

fn facts(entry: &Entry) -> Result<Facts> {
    let meta = &entry.meta;
    let mut facts = Facts::from([
        ("type".to_owned(), entry.noun().to_owned()),
        ("owner".to_owned(), format!("{}:{}", meta.uid, meta.gid)),
    ]);
    // Linux ignores a symlink's mode.
    facts.extend(match &entry.kind {
        Kind::Symlink(target) => [("target".to_owned(), target.escape_ascii().to_string())],
        _ => [("mode".to_owned(), format!("{:04o}", meta.mode))],
    });
    if let Some(content) = entry.content() {
        facts.insert("content".to_owned(), content.digest()?.to_string());
        facts.insert("size".to_owned(), content.size().to_string());
    }
    for (name, value) in &meta.xattrs {
        match capabilities(value).filter(|_| name == "security.capability") {
            Some(sets) => facts.insert("capabilities".to_owned(), sets),
            None => facts.insert(format!("attribute {name}"), value.escape_ascii().to_string()),
        };
    }
    Ok(facts)
}

/// Linux's `vfs_cap_data` of revision 2, with the masks as `capsh --decode` takes them.
fn capabilities(value: &[u8]) -> Option<String> {
    let (&[flags, low, inheritable_low, high, inheritable_high], []) = value.as_chunks::<4>() else { return None };
    let mask = |low, high| u64::from(u32::from_le_bytes(high)) << 32 | u64::from(u32::from_le_bytes(low));
    let mut text = format!("permitted {:#x}", mask(low, high));
    if let inheritable @ 1.. = mask(inheritable_low, inheritable_high) {
        text += &format!(" inheritable {inheritable:#x}");
    }
    Some(if flags[0] & 1 == 1 { text + " effective" } else { text })
}
