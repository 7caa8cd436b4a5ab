//! SPDX 2.3. Each struct is a JSON object, and lists its fields in the order of their keys.

use super::model::{Component, Kind, Relation, Sbom};
use crate::inventory::{Checksum, File};
use crate::json::{LazyList, sorted};
use crate::license::{is_expression, references};
use crate::package::Package;
use crate::short_hash::short_hash;
use crate::supplier::Supplier;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use sha1::{Digest as _, Sha1};
use std::collections::BTreeMap;

const UNKNOWN: &str = "NOASSERTION";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Document<'a, Files, Packages, Relationships> {
    #[serde(rename = "SPDXID")]
    id: Reference<'a>,
    creation_info: Value,
    data_license: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    document_namespace: Option<String>,
    files: Files,
    has_extracted_licensing_infos: Value,
    name: &'a str,
    packages: Packages,
    relationships: Relationships,
    spdx_version: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct FileObject<'a> {
    #[serde(rename = "SPDXID")]
    id: Reference<'a>,
    checksums: (Hash<Option<Checksum<20>>>, Hash<Checksum<32>>),
    #[serde(skip_serializing_if = "Option::is_none")]
    comment: Option<&'a str>,
    file_name: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Hash<T> {
    algorithm: &'static str,
    checksum_value: T,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
struct Relationship<'a> {
    related_spdx_element: Reference<'a>,
    relationship_type: &'static str,
    spdx_element_id: Reference<'a>,
}

/// An identifier of the model, which is written with SPDX's prefix.
#[derive(Clone)]
struct Reference<'a>(&'a str);

impl Serialize for Reference<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("SPDXRef-{}", self.0))
    }
}

pub(super) fn document<'a>(sbom: &'a Sbom<'a>, document_namespace: Option<String>) -> impl Serialize + 'a {
    let files =
        sbom.components.iter().flat_map(|(owner, it)| it.files.iter().map(move |(id, file)| (owner, id, *file)));
    let relations = sbom.relations.iter().map(|(from, kind, to)| match kind {
        Relation::Contains => relationship(from, "CONTAINS", to),
        Relation::LinksStatically => relationship(from, "STATIC_LINK", to),
    });
    let relationships = std::iter::once(relationship("DOCUMENT", "DESCRIBES", &sbom.root))
        .chain(relations)
        .chain(files.clone().map(|(owner, id, _)| relationship(owner, "CONTAINS", id)));
    let own_licenses: BTreeMap<_, _> = sbom.components.values().flat_map(|it| own_licenses(&it.package)).collect();
    let license = |(id, (name, text))| sorted(json!({ "licenseId": id, "name": name, "extractedText": text }));
    let creators = [format!("Tool: scratchkit-{}", sbom.builder), actor(&sbom.vendor)];
    Document {
        id: Reference("DOCUMENT"),
        creation_info: json!({ "created": sbom.created, "creators": creators }),
        data_license: "CC0-1.0",
        document_namespace,
        files: LazyList(files.map(|(_, id, found)| file(id, found))),
        has_extracted_licensing_infos: own_licenses.into_iter().map(license).collect(),
        name: &sbom.components[&sbom.root].package.name,
        packages: LazyList(sbom.components.iter().map(|(id, component)| package(id, component, &sbom.vendor))),
        relationships: LazyList(relationships),
        spdx_version: "SPDX-2.3",
    }
}

fn relationship<'a>(from: &'a str, relationship_type: &'static str, to: &'a str) -> Relationship<'a> {
    Relationship { related_spdx_element: Reference(to), relationship_type, spdx_element_id: Reference(from) }
}

/// The identifier under which the document defines a licence that is no expression.
fn license_ref(text: &str) -> Option<String> {
    (!is_expression(text)).then(|| format!("LicenseRef-{}", short_hash(text)))
}

/// What the document must define for this licence: identifiers, each with its name and text.
fn own_licenses(package: &Package) -> Vec<(String, (&str, &str))> {
    let Some(license) = package.license.as_deref() else { return Vec::new() };
    let defined = |id| (str::to_owned(id), (id, package.license_texts.get(id).map_or(id, String::as_str)));
    license_ref(license).map_or_else(|| references(license).map(defined).collect(), |id| vec![(id, (license, license))])
}

fn actor(Supplier { name, email, is_organization }: &Supplier) -> String {
    let kind = if *is_organization { "Organization" } else { "Person" };
    // Readers take what is in the last brackets for the address.
    match email.as_deref().or(name.ends_with(')').then_some("")) {
        Some(email) => format!("{kind}: {name} ({email})"),
        None => format!("{kind}: {name}"),
    }
}

fn package(id: &str, component: &Component<'_>, vendor: &Supplier) -> Value {
    let Component { kind, package, locations, files, .. } = component;
    let license = package.license.as_ref().map(|text| license_ref(text).unwrap_or_else(|| text.clone()));
    let mut value = json!({
        "SPDXID": Reference(id),
        "name": package.name,
        "downloadLocation": UNKNOWN,
        "supplier": actor(package.supplier.as_ref().unwrap_or(vendor)),
        "licenseConcluded": UNKNOWN,
        "licenseDeclared": license.as_deref().unwrap_or(UNKNOWN),
        "filesAnalyzed": !files.is_empty(),
        "primaryPackagePurpose": match kind {
            Kind::Image => "CONTAINER",
            // The specification's text has a hyphen here, and its JSON schema this.
            Kind::Distribution => "OPERATING_SYSTEM",
            Kind::Package => "LIBRARY",
            Kind::Source => "OTHER",
        },
    });
    if let Some(version) = &package.version {
        value["versionInfo"] = json!(version);
    }
    if let Some(url) = &package.purl {
        value["externalRefs"] =
            json!([{ "referenceCategory": "PACKAGE-MANAGER", "referenceType": "purl", "referenceLocator": url }]);
    }
    if let Some((name, version)) = &package.source {
        // trivy looks for these very words.
        value["sourceInfo"] = json!(format!("built package from: {name} {version}"));
    }
    if !locations.is_empty() {
        value["sourceInfo"] = json!(format!("found in: {}", Vec::from_iter(locations.iter().cloned()).join(", ")));
    }
    if !files.is_empty() {
        value["packageVerificationCode"] = json!({ "packageVerificationCodeValue": verification_code(files) });
    }
    sorted(value)
}

/// As SPDX defines it: the SHA-1 of the files' sorted SHA-1s.
fn verification_code(files: &[(String, &File)]) -> String {
    let (mut checksums, mut hasher) = (Vec::from_iter(files.iter().filter_map(|(_, file)| file.sha1)), Sha1::new());
    checksums.sort_unstable();
    checksums.iter().for_each(|checksum| hasher.update(checksum.to_string()));
    hex::encode(hasher.finalize())
}

fn file<'a>(id: &'a str, file: &'a File) -> FileObject<'a> {
    FileObject {
        id: Reference(id),
        checksums: (
            Hash { algorithm: "SHA1", checksum_value: file.sha1 },
            Hash { algorithm: "SHA256", checksum_value: file.sha256 },
        ),
        comment: file.warning(),
        file_name: format!(".{}", file.path),
    }
}
