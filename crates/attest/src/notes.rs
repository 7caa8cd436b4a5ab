//! What a definition says of its image that no file tells. It is in the image's history, which survives every way of
//! copying an image, and stays in the images that are built on it.

use crate::package::Package;
use scratchkit_oci::History;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const CREATED_BY: &str = "scratchkit notes";
const COMMENT: &str = "comment";

/// The entry that says where a base ends has the same fields, in the same place.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Notes {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub packages: Vec<DeclaredPackage>,
    /// It also keeps a variant from having its parent's digest, and with that its records.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub tag_suffix: String,
}

/// An entry's `package`.
#[derive(Clone, Serialize, Deserialize)]
pub struct DeclaredPackage {
    pub package: Package,
    /// The entry's first file.
    pub file: String,
}

impl Notes {
    /// `None` if there is nothing to note.
    pub fn history_entry(&self, created: Option<String>) -> Option<History> {
        let mut note = json!({ "own": self });
        note.sort_all_objects();
        let other = [(COMMENT.to_owned(), note.to_string().into())].into();
        (note["own"] != json!({})).then(|| History {
            created,
            created_by: CREATED_BY.to_owned(),
            empty_layer: true,
            other,
        })
    }

    /// Those of the image's own definition, and not of a base's.
    pub fn own(history: &[History]) -> Self {
        history.iter().rfind(|step| step.layer_name().is_none()).and_then(Self::of_step).unwrap_or_default()
    }

    /// Those of the image and of its bases, lowest first.
    pub fn all_packages(history: &[History]) -> Vec<DeclaredPackage> {
        history.iter().filter_map(Self::of_step).flat_map(|notes| notes.packages).collect()
    }

    fn of_step(step: &History) -> Option<Self> {
        let comment = step.other.get(COMMENT).filter(|_| step.created_by.starts_with("scratchkit "))?;
        Self::deserialize(&serde_json::from_str::<Value>(comment.as_str()?).ok()?["own"]).ok()
    }
}
