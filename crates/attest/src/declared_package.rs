//! An entry's `package`, which no file tells. The image's history has it, for the SBOM of an image that is built on that one.

use crate::package::Package;
use scratchkit_oci::History;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const CREATED_BY: &str = "scratchkit packages";
const COMMENT: &str = "comment";

#[derive(Clone, Serialize, Deserialize)]
pub struct DeclaredPackage {
    pub package: Package,
    /// The entry's first file.
    pub file: String,
}

impl DeclaredPackage {
    /// `None` if there are no `packages`.
    pub fn history_entry(packages: &[Self], created: Option<String>) -> Option<History> {
        let mut note = json!({ "own": { "packages": packages } });
        note.sort_all_objects();
        let other = [(COMMENT.to_owned(), note.to_string().into())].into();
        (!packages.is_empty()).then(|| History { created, created_by: CREATED_BY.to_owned(), empty_layer: true, other })
    }

    /// Lowest first. The entry that says where a base ends has its packages in the same place.
    pub(crate) fn in_history(history: &[History]) -> Vec<Self> {
        let of_step = |step: &History| {
            let note: Value = serde_json::from_str(step.other.get(COMMENT)?.as_str()?).ok()?;
            Vec::<Self>::deserialize(&note["own"]["packages"]).ok()
        };
        history.iter().filter(|step| step.created_by.starts_with("scratchkit ")).filter_map(of_step).flatten().collect()
    }
}
