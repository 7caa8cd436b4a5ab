//! The JSON Schema of a definition. Editors use it, and so do our messages about misplaced keys.

use crate::add::{self, SourceKind};
use crate::model::Definition;
use crate::{by_platform, removal};
use serde_json::{Value, json};

pub fn schema<S>(kinds: &[SourceKind<S>]) -> Value {
    let mut schema = add::schema_of::<Definition>();
    schema["properties"]["add"] = json!({
        "description": "The files of the image. Each entry has exactly one source.",
        "type": "array",
        "items": { "type": "object", "additionalProperties": false, "properties": add::all_properties(kinds) },
    });

    // These spellings are gone by the time that the model is read.
    let top = &mut schema["properties"];
    let nothing = || json!({ "enum": [false, {}] });
    for (section, key) in removal::PAIRS {
        allow(&mut top[section]["properties"][key]["additionalProperties"], nothing());
    }
    for (section, key) in removal::WHOLE {
        allow(&mut top[section]["properties"][key], nothing());
    }
    allow_by_platform(&mut top["vars"]["additionalProperties"], "string");
    allow_by_platform(&mut top["runtime"]["properties"]["init"], "boolean");
    for key in by_platform::OF_ENTRY {
        if let Some(schema) = top["add"]["items"]["properties"].get_mut(key) {
            allow_by_platform(schema, "string");
        }
    }
    top["launch"]["type"] = json!(["object", "boolean", "null"]);
    schema
}

fn allow_by_platform(schema: &mut Value, kind: &str) {
    allow(schema, json!({ "type": "object", "additionalProperties": { "type": kind } }));
}

fn allow(schema: &mut Value, other: Value) {
    let description = schema.as_object_mut().and_then(|fields| fields.remove("description"));
    *schema = json!({ "anyOf": [schema.take(), other] });
    if let Some(description) = description {
        schema["description"] = description;
    }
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
