//! npm's `package.json`.

use super::findings::Found;
use crate::license;
use crate::package::{Package, purl};
use crate::supplier::Supplier;
use scratchkit_common::{Context, Result, ensure};
use serde_json::Value;

/// `None` for a file with no name, which only holds settings for its folder.
pub(super) fn read(json: &str) -> Result<Option<Found>> {
    let fields: Value = serde_json::from_str(json).context("it is not JSON")?;
    ensure!(fields.is_object(), "it is no JSON object");
    for key in ["name", "version"] {
        ensure!(fields[key].is_string() || fields[key].is_null(), "its {key} is no string");
    }
    let (name, version) = (text(&fields["name"]), text(&fields["version"]));
    if name.trim_matches('/').is_empty() {
        return Ok(None);
    }
    let url = purl("npm", &Vec::from_iter(name.to_lowercase().split('/')), Some(version), &[]);
    let license = license_of(&fields["license"]).or_else(|| license_of(&fields["licenses"]));
    let supplier = ["author", "authors", "maintainers", "contributors"].into_iter().find_map(|it| person(&fields[it]));
    let supplier =
        supplier.or_else(|| Supplier::organization(name.split_once('/').filter(|_| name.starts_with('@'))?.0));
    Ok(Some(Found::new(Package::new(name, version, url), license, supplier)))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default().trim()
}

/// A list is a choice, as npm's manual says.
fn license_of(value: &Value) -> Option<String> {
    match value {
        Value::Array(list) => license::join(list.iter().filter_map(license_of), "OR"),
        Value::Object(fields) => {
            license::named(text(fields.get("type").unwrap_or(&value["name"])), text(&value["url"]))
        }
        _ => license::stated(text(value)),
    }
}

fn person(value: &Value) -> Option<Supplier> {
    match value {
        Value::Array(list) => list.iter().find_map(person),
        // The form is `NAME <ADDRESS> (SITE)`.
        Value::String(line) => Supplier::person(line.split(" (http").next()?, ""),
        _ => Supplier::person(text(&value["name"]), text(&value["email"])),
    }
}
