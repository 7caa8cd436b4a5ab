//! Writes a package into Alpine's database.

use super::record::{Record, put};
use scratchkit_common::Result;
use scratchkit_packages::{APK_DATABASE, Installed};
use scratchkit_tree::Tree;

pub(crate) fn append(tree: &mut Tree, record: &Record) -> Result<()> {
    let earlier = Installed::text(tree, APK_DATABASE)?;
    let mut text = if earlier.is_empty() { earlier } else { format!("{}\n\n", earlier.trim_end()) } + &record.text;
    let mut folder = None;
    for (path, (checksum, _)) in &record.files {
        if folder.replace(path.parent()) != Some(path.parent()) {
            text += &format!("F:{}\n", String::from_utf8_lossy(path.parent().relative()));
        }
        text += &format!("R:{}\n", String::from_utf8_lossy(path.name().unwrap_or_default()));
        text.extend(checksum.iter().map(|checksum| format!("Z:{checksum}\n")));
    }
    put(tree, APK_DATABASE, (text + "\n").into_bytes(), &record.origin)
}
