//! CycloneDX 1.6.

use super::model::{Component, Kind, Sbom};
use super::text::is_expression;
use crate::inventory::File;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

pub(crate) fn document(sbom: &Sbom<'_>) -> Value {
    let mut needs: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (from, _, to) in &sbom.relations {
        needs.entry(from).or_default().insert(to);
    }
    let others = sbom.components.iter().filter(|(id, _)| **id != sbom.root);
    json!({
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "version": 1,
        "metadata": {
            "timestamp": sbom.created,
            "tools": { "components": [{ "type": "application", "name": "scratchkit", "version": sbom.builder }] },
            "component": component(&sbom.root, &sbom.components[&sbom.root]),
        },
        "components": others.map(|(id, other)| component(id, other)).collect::<Value>(),
        "dependencies": needs.iter().map(|(id, needs)| json!({ "ref": id, "dependsOn": needs })).collect::<Value>(),
    })
}

fn component(id: &str, Component { kind, package, files }: &Component<'_>) -> Value {
    let kind = match kind {
        Kind::Image => "container",
        Kind::Distribution => "operating-system",
        Kind::Package => "library",
        Kind::Source => "application",
    };
    let mut value = json!({ "bom-ref": id, "type": kind, "name": package.name });
    for (key, text) in [("version", &package.version), ("purl", &package.purl)] {
        if let Some(text) = text {
            value[key] = json!(text);
        }
    }
    if let Some(text) = &package.license {
        let license =
            if is_expression(text) { json!({ "expression": text }) } else { json!({ "license": { "name": text } }) };
        value["licenses"] = json!([license]);
    }
    if let Some((name, version)) = &package.source {
        // trivy reads the source package from these, and not from the package URL.
        value["properties"] = json!([
            { "name": "aquasecurity:trivy:SrcName", "value": name },
            { "name": "aquasecurity:trivy:SrcVersion", "value": version },
        ]);
    }
    if !files.is_empty() {
        value["components"] = files.iter().map(|(id, found)| file(id, found)).collect();
    }
    value
}

fn file(id: &str, file: &File) -> Value {
    let hashes = json!([{ "alg": "SHA-1", "content": file.sha1 }, { "alg": "SHA-256", "content": file.sha256 }]);
    let mut value = json!({ "bom-ref": id, "type": "file", "name": file.path, "hashes": hashes });
    if let Some(trouble) = file.program.as_ref().and_then(|program| program.trouble.as_ref()) {
        value["description"] = json!(trouble);
    }
    value
}
