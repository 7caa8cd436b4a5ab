//! The JSON Schema of a definition. Editors use it, and so do our messages about misplaced keys.

use crate::add::{self, SourceKind};
use crate::model::Definition;
use serde_json::{Value, json};

pub fn schema<S>(kinds: &[SourceKind<S>]) -> Value {
    let mut schema = add::schema_of::<Definition>();
    schema["properties"]["add"] = json!({
        "description": "The files of the image. Each entry has exactly one source.",
        "type": "array",
        "items": { "type": "object", "additionalProperties": false, "properties": add::all_properties(kinds) },
    });
    schema
}

/// Each place in a definition where this key can stand.
pub(crate) fn sections_with(schema: &Value, key: &str) -> Vec<String> {
    let has_key = |schema: &Value| schema["properties"].get(key).is_some();
    let sections = schema["properties"].as_object().into_iter().flatten().filter_map(|(name, section)| {
        match section.get("items") {
            Some(item) => has_key(item).then(|| format!("under [[{name}]]")),
            None => has_key(section).then(|| format!("under [{name}]")),
        }
    });
    has_key(schema).then(|| "at the top, before any [section]".to_owned()).into_iter().chain(sections).collect()
}
