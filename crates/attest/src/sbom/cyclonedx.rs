//! CycloneDX 1.6. Each struct is a JSON object, and lists its fields in the order of their keys.

use super::model::{Component, Kind, Sbom};
use crate::inventory::{Checksum, File};
use crate::json::{LazyList, sorted};
use crate::license::is_expression;
use crate::supplier::Supplier;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Document<'a, Components, Dependencies> {
    bom_format: &'static str,
    components: Components,
    dependencies: Dependencies,
    metadata: Metadata<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    serial_number: Option<String>,
    spec_version: &'static str,
    version: u32,
}

#[derive(Serialize)]
struct Metadata<'a> {
    authors: Value,
    component: ComponentObject<'a>,
    supplier: Value,
    timestamp: &'a str,
    tools: Value,
}

#[derive(Serialize)]
struct Dependency<'a> {
    #[serde(rename = "dependsOn")]
    depends_on: BTreeSet<&'a str>,
    r#ref: &'a str,
}

#[derive(Serialize)]
struct ComponentObject<'a> {
    #[serde(rename = "bom-ref")]
    id: &'a str,
    #[serde(rename = "components", serialize_with = "file_objects", skip_serializing_if = "<[_]>::is_empty")]
    files: &'a [(String, &'a File)],
    #[serde(skip_serializing_if = "Option::is_none")]
    evidence: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    licenses: Option<Value>,
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    properties: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    purl: Option<&'a str>,
    supplier: Value,
    r#type: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<&'a str>,
}

#[derive(Serialize)]
struct FileObject<'a> {
    #[serde(rename = "bom-ref")]
    id: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
    hashes: (Hash<Option<Checksum<20>>>, Hash<Checksum<32>>),
    name: &'a str,
    r#type: &'static str,
}

#[derive(Serialize)]
struct Hash<T> {
    alg: &'static str,
    content: T,
}

pub(super) fn document<'a>(sbom: &'a Sbom<'a>, serial_number: Option<String>) -> impl Serialize + 'a {
    let mut needs: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (from, _, to) in &sbom.relations {
        needs.entry(from).or_default().insert(to);
    }
    let others = sbom.components.iter().filter(|(id, _)| **id != sbom.root);
    let tool = json!({ "type": "application", "name": "scratchkit", "version": sbom.builder });
    Document {
        bom_format: "CycloneDX",
        components: LazyList(others.map(|(id, other)| component(id, other, &sbom.vendor))),
        dependencies: Vec::from_iter(needs.into_iter().map(|(id, depends_on)| Dependency { depends_on, r#ref: id })),
        metadata: Metadata {
            authors: json!([{ "name": sbom.vendor.name }]),
            component: component(&sbom.root, &sbom.components[&sbom.root], &sbom.vendor),
            supplier: entity(&sbom.vendor),
            timestamp: &sbom.created,
            tools: sorted(json!({ "components": [tool] })),
        },
        serial_number,
        spec_version: "1.6",
        version: 1,
    }
}

fn entity(Supplier { name, email, .. }: &Supplier) -> Value {
    match email {
        Some(email) => json!({ "contact": [{ "email": email }], "name": name }),
        None => json!({ "name": name }),
    }
}

fn component<'a>(id: &'a str, component: &'a Component<'a>, vendor: &Supplier) -> ComponentObject<'a> {
    let Component { kind, package, locations, files, .. } = component;
    let occurrences = Vec::from_iter(locations.iter().map(|location| json!({ "location": location })));
    // An expression has no place for the texts of its `LicenseRef`s.
    let text = |(id, text)| json!({ "license": { "name": id, "text": { "content": text } } });
    let evidence = [("licenses", Vec::from_iter(package.license_texts.iter().map(text))), ("occurrences", occurrences)];
    let evidence = BTreeMap::from_iter(evidence.into_iter().filter(|(_, list)| !list.is_empty()));
    let licenses = package.license.as_ref().map(|text| {
        if is_expression(text) { json!([{ "expression": text }]) } else { json!([{ "license": { "name": text } }]) }
    });
    // trivy reads the source package from these, and not from the package URL.
    let properties = package.source.as_ref().map(|(name, version)| {
        json!([
            { "name": "aquasecurity:trivy:SrcName", "value": name },
            { "name": "aquasecurity:trivy:SrcVersion", "value": version },
        ])
    });
    ComponentObject {
        id,
        files,
        evidence: (!evidence.is_empty()).then(|| json!(evidence)),
        licenses,
        name: &package.name,
        properties,
        purl: package.purl.as_deref(),
        supplier: entity(package.supplier.as_ref().unwrap_or(vendor)),
        r#type: match kind {
            Kind::Image => "container",
            Kind::Distribution => "operating-system",
            Kind::Package => "library",
            Kind::Source => "application",
        },
        version: package.version.as_deref(),
    }
}

fn file_objects<S: Serializer>(files: &[(String, &File)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(files.iter().map(|(id, file)| FileObject {
        id,
        description: file.warning(),
        hashes: (Hash { alg: "SHA-1", content: file.sha1 }, Hash { alg: "SHA-256", content: file.sha256 }),
        name: &file.path,
        r#type: "file",
    }))
}
