//! The keys of `table.toml`, which says what libraries and interpreters open by themselves.

use super::wildcards::Names;
use crate::source::Add;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::sync::LazyLock;

pub(super) static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let table: Table = toml::from_str(include_str!("table.toml")).expect("a test reads the table");
    table.row
});

/// Whether the table applies to the entry's files. Without `libs`, one with `include` gets exactly what it names.
pub(super) fn completes_its_libraries(add: &Add) -> bool {
    add.selection.wants_libraries()
        || add.source.is_linked_here()
        || add.source.debian().is_some() && add.selection.include.is_none()
}

#[derive(Deserialize)]
struct Table {
    row: Vec<Row>,
}

/// In `files`, `libraries` and `links`, `$folder` is the opener's folder, `$prefix` is what precedes its `bin` or `lib`,
/// `$version` is the first two numbers in its name, and `$text` is each value that `text-after` or `words-of` finds.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Row {
    /// What the files are, for messages.
    pub(super) name: String,
    #[serde(rename = "reason")]
    _reason: String,
    /// The row applies to each ELF file of the image that has one of these names.
    pub(super) opener: Names,
    /// If there are any, some file of the image must import one of these symbols.
    #[serde(default)]
    pub(super) imports: Names,
    /// The files whose imports do not count.
    #[serde(default)]
    pub(super) ignored_importers: Names,
    /// `$text` is the rest of each string in the opener that has this in it, up to a quotation mark.
    pub(super) text_after: Option<String>,
    /// `$text` is each word in these files of the image.
    pub(super) words_of: Option<String>,
    /// Files and whole folders. No wildcard spans a slash.
    #[serde(default)]
    pub(super) files: Vec<String>,
    /// What stays out of those folders.
    #[serde(default)]
    pub(super) but: Names,
    /// These are searched for as the loader would.
    #[serde(default)]
    pub(super) libraries: Vec<String>,
    /// Symlinks to make, where the image has their targets.
    #[serde(default)]
    pub(super) links: BTreeMap<String, String>,
    /// Also store each of the image's roots under the hash of its subject.
    #[serde(default)]
    pub(super) hashes_roots: bool,
    pub(super) debian: Option<Debian>,
}

/// Where Debian keeps the files, if the opener's package does not depend on that place.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Debian {
    pub(super) package: String,
    /// The packages that have the opener. Locking opens no package, so it goes by their names.
    pub(super) beside: Names,
}

#[test]
fn every_row_has_a_reason_and_brings_something() {
    for row in &*ROWS {
        assert!(row._reason.ends_with('.') && !row.opener.is_empty(), "{}", row.name);
        let patterns = Vec::from_iter(row.files.iter().chain(&row.libraries).chain(row.links.keys()));
        let has_text = row.text_after.is_some() || row.words_of.is_some();
        assert!(!patterns.is_empty() && has_text == patterns.iter().any(|it| it.contains("$text")), "{}", row.name);
        for name in row.files.iter().chain(&row.words_of).flat_map(|pattern| pattern.split('/')) {
            assert!(Names::try_from(vec![name.to_owned()]).is_ok(), "{name} of {}", row.name);
        }
    }
}
