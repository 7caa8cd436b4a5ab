//! SPDX 2.3.

use super::model::{Component, Kind, Relation, Sbom};
use super::text::{is_expression, short_hash};
use crate::inventory::File;
use serde_json::{Value, json};
use sha1::{Digest as _, Sha1};
use std::collections::BTreeMap;

const UNKNOWN: &str = "NOASSERTION";

pub(crate) fn document(sbom: &Sbom<'_>) -> Value {
    let relation = |from: &str, kind: &str, to: &str| json!({ "spdxElementId": reference(from), "relationshipType": kind, "relatedSpdxElement": reference(to) });
    let mut relations = vec![relation("DOCUMENT", "DESCRIBES", &sbom.root)];
    relations.extend(sbom.relations.iter().map(|(from, kind, to)| match kind {
        Relation::Contains => relation(from, "CONTAINS", to),
        Relation::LinksStatically => relation(from, "STATIC_LINK", to),
    }));
    let (mut packages, mut files, mut licenses) = (Vec::new(), Vec::new(), BTreeMap::new());
    for (id, component) in &sbom.components {
        packages.push(package(id, component, &mut licenses));
        files.extend(component.files.iter().map(|(id, found)| file(id, found)));
        relations.extend(component.files.iter().map(|(file, _)| relation(id, "CONTAINS", file)));
    }
    let license = |(id, text)| json!({ "licenseId": id, "name": text, "extractedText": text });
    json!({
        "spdxVersion": "SPDX-2.3",
        "dataLicense": "CC0-1.0",
        "SPDXID": reference("DOCUMENT"),
        "name": sbom.components[&sbom.root].package.name,
        "creationInfo": { "created": sbom.created, "creators": [format!("Tool: scratchkit-{}", sbom.builder)] },
        "packages": packages,
        "files": files,
        "relationships": relations,
        "hasExtractedLicensingInfos": licenses.into_iter().map(license).collect::<Value>(),
    })
}

fn reference(id: &str) -> String {
    format!("SPDXRef-{id}")
}

/// `licenses` collects those that are not on SPDX's list.
fn package<'a>(id: &str, component: &'a Component<'_>, licenses: &mut BTreeMap<String, &'a str>) -> Value {
    let Component { kind, package, files } = component;
    let license = match package.license.as_deref() {
        None => UNKNOWN.to_owned(),
        Some(text) if is_expression(text) => text.to_owned(),
        Some(text) => {
            let is_word =
                |it: &str| !it.is_empty() && it.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c));
            let word = text.strip_prefix("LicenseRef-").filter(|it| is_word(it));
            let id = format!("LicenseRef-{}", word.map_or_else(|| short_hash(text), str::to_owned));
            licenses.insert(id.clone(), text);
            id
        }
    };
    let mut value = json!({
        "SPDXID": reference(id),
        "name": package.name,
        "downloadLocation": UNKNOWN,
        "supplier": UNKNOWN,
        "licenseConcluded": UNKNOWN,
        "licenseDeclared": license,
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
    if !files.is_empty() {
        let mut checksums: Vec<&str> = files.iter().filter_map(|(_, file)| file.sha1.as_deref()).collect();
        checksums.sort_unstable();
        let code = hex::encode(Sha1::digest(checksums.concat()));
        value["packageVerificationCode"] = json!({ "packageVerificationCodeValue": code });
    }
    value
}

fn file(id: &str, file: &File) -> Value {
    let mut value = json!({
        "SPDXID": reference(id),
        "fileName": format!(".{}", file.path),
        "checksums": [
            { "algorithm": "SHA1", "checksumValue": file.sha1 },
            { "algorithm": "SHA256", "checksumValue": file.sha256 },
        ],
    });
    if let Some(trouble) = file.program.as_ref().and_then(|program| program.trouble.as_ref()) {
        value["comment"] = json!(trouble);
    }
    value
}
