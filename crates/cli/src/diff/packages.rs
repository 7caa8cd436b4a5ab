//! The packages of a file system, by the records of dpkg and apk, and by what its programs say of themselves.

use super::Facts;
use scratchkit_common::{Context, Result};
use scratchkit_tree::{Entry, Tree};
use std::collections::{BTreeMap, BTreeSet};

const MAX_RECORDS_SIZE: u64 = 256 << 20;

/// From `KIND/NAME` to the version. Several versions of one package are separated by commas.
pub(super) fn versions(tree: &Tree) -> Result<Facts> {
    let mut dpkg = vec!["/var/lib/dpkg/status".to_owned()];
    // Images without dpkg have a file for each package.
    if let Ok(folder) = tree.resolve("/var/lib/dpkg/status.d") {
        dpkg.extend(tree.below(&folder.path).map(|(path, _)| path.to_string()).filter(|it| !it.ends_with(".md5sums")));
    }
    let apk = ["/lib/apk/db/installed", "/usr/lib/apk/db/installed"].map(str::to_owned).to_vec();
    let mut found: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (kind, paths, name, version) in [("deb", dpkg, "package", "version"), ("apk", apk, "P", "V")] {
        for path in paths {
            let Some(file) = tree.resolve(&path).ok().map(|it| it.entry).and_then(Entry::content) else { continue };
            let bytes = file.read_at_most(MAX_RECORDS_SIZE).with_context(|| format!("cannot read {path}"))?;
            let text = String::from_utf8_lossy(&bytes);
            let lines: Vec<&str> = text.trim_start_matches('\u{feff}').lines().collect();
            for record in lines.split(|line| line.trim().is_empty()) {
                // The case of a key matters to apk, and not to dpkg.
                let field = |wanted: &str| {
                    let is_wanted = |key: &str| key == wanted || kind == "deb" && key.eq_ignore_ascii_case(wanted);
                    let mut fields = record.iter().filter_map(|line| line.split_once(':'));
                    fields.find(|(key, _)| is_wanted(key)).map(|(_, value)| value.trim())
                };
                let is_gone = field("status").is_some_and(|it| it.ends_with("not-installed") || it.ends_with("-files"));
                if let (Some(name), Some(version), false) = (field(name), field(version), is_gone) {
                    found.entry(format!("{kind}/{name}")).or_default().insert(version.to_owned());
                }
            }
        }
    }
    for (name, version) in scratchkit_builder::linked_modules(tree)? {
        found.entry(name).or_default().insert(version);
    }
    Ok(found.into_iter().map(|(name, versions)| (name, Vec::from_iter(versions).join(", "))).collect())
}
