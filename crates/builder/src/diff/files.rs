//! How two file systems differ.

use super::change::{Change, Facts, changes};
use scratchkit_common::Result;
use scratchkit_tree::{Entry, Kind, Tree};
use std::collections::HashMap;

#[derive(Default)]
pub struct FileChanges {
    pub added: Vec<String>,
    pub removed: Vec<String>,
    pub changed: Vec<(String, Vec<Change>)>,
    /// Only their time differs. Between images of other builders, that is often every file.
    pub retimed: Vec<String>,
}

pub(super) fn compare(a: &Tree, b: &Tree) -> Result<FileChanges> {
    let removed = a.iter().filter(|(path, _)| b.get(path).is_none()).map(|(path, _)| path.to_string()).collect();
    let mut digests = HashMap::new();
    let mut all = FileChanges { removed, ..FileChanges::default() };
    for (path, new) in b.iter() {
        let Some(old) = a.get(&path) else {
            all.added.push(path.to_string());
            continue;
        };
        let found = changes(&facts(old, &mut digests)?, &facts(new, &mut digests)?);
        if !found.is_empty() {
            all.changed.push((path.to_string(), found));
        } else if old.meta.mtime != new.meta.mtime {
            all.retimed.push(path.to_string());
        }
    }
    Ok(all)
}

/// `digests` has the files so far, so that hard links are read once.
fn facts(entry: &Entry, digests: &mut HashMap<usize, String>) -> Result<Facts> {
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
        let digest =
            digests.get(&content.identity()).cloned().map_or_else(|| content.digest().map(|it| it.to_string()), Ok)?;
        digests.insert(content.identity(), digest.clone());
        facts.insert("content".to_owned(), digest);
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
