//! Python's core metadata, in a `.dist-info` or an `.egg-info`.

use super::findings::{Findings, Found};
use crate::license;
use crate::package::{Package, purl};
use crate::supplier::Supplier;
use scratchkit_common::Context;

pub(super) fn is_metadata_folder(name: &str) -> bool {
    ["dist-info", "egg-info", "DIST-INFO", "EGG-INFO"].iter().any(|ending| name.ends_with(ending))
}

pub(super) fn is_metadata(folder: &str, name: &str) -> bool {
    matches!(name, "METADATA" | "PKG-INFO") && is_metadata_folder(folder)
}

/// `folder` is named `NAME-VERSION.dist-info` or the like, which stands in for fields that are missing.
pub(super) fn read(text: &str, folder: &str, member: &str, findings: &mut Findings) {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let headers = Headers::of(&text);
    let mut from_folder = folder.rsplit_once('.').unwrap_or_default().0.split('-');
    let [name, version] = ["Name", "Version"].map(|key| {
        let (stated, fallback) = (Some(headers.get(key)).filter(|it| !it.is_empty()), from_folder.next());
        findings.noting(member, stated.with_context(|| format!("it has no {key}"))).or(fallback).unwrap_or_default()
    });
    let words = Vec::from_iter(name.split(['-', '_', '.']).filter(|word| !word.is_empty()));
    if words.is_empty() {
        return;
    }
    let url = purl("pypi", &[&words.join("-").to_lowercase()], Some(version), &[]);
    let person = |role: &str| Supplier::person(headers.get(role), headers.get(&format!("{role}-email")));
    let supplier = person("Author").or_else(|| person("Maintainer"));
    let found = Found::new(Package::new(name, version, url), license_of(&headers), supplier);
    findings.packages.push(Found { member: member.to_owned(), ..found });
}

fn license_of(headers: &Headers<'_>) -> Option<String> {
    let classifiers = headers.all("Classifier").filter_map(|it| it.strip_prefix("License :: "));
    let classified = classifiers.filter(|it| *it != "OSI Approved").filter_map(|classifier| {
        license::recognize(classifier).or_else(|| license::stated(classifier.rsplit(" :: ").next()?))
    });
    // Classifiers do not say whether there is a choice, so none is promised.
    let classified = license::join(classified, "AND");
    let field = headers.get("License");
    let stated = license::stated(field);
    license::stated(headers.get("License-Expression"))
        .or_else(|| stated.clone().filter(|it| license::is_expression(it)))
        .or_else(|| classified.clone().filter(|it| license::is_expression(it) || field.contains('\n')))
        .or(stated)
        .or(classified)
}

/// Takes the licence of the package's `LICENSE` if its metadata names none, or does not say which BSD licence it means.
pub(super) fn settle_license(package: &mut Package, of_text: &str) {
    let is_vague = |stated: &str| ["BSD", "BSD License"].contains(&stated) && of_text.starts_with("BSD-");
    if package.license.as_deref().is_none_or(is_vague) {
        package.license = Some(of_text.to_owned());
    }
}

/// The fields before the description, which have the form of an email's.
struct Headers<'a>(Vec<(&'a str, String)>);

impl<'a> Headers<'a> {
    fn of(text: &'a str) -> Self {
        let mut fields: Vec<(&str, String)> = Vec::new();
        for line in text.trim_start().lines().take_while(|line| !line.is_empty()) {
            match (line.split_once(':'), fields.last_mut()) {
                (Some((key, value)), _) if !line.starts_with([' ', '\t']) => fields.push((key, value.to_owned())),
                (_, Some((_, value))) => value.extend(["\n", line]),
                _ => {}
            }
        }
        Self(fields)
    }

    fn all(&self, key: &str) -> impl Iterator<Item = &str> {
        let fields = self.0.iter().filter(|(name, _)| name.eq_ignore_ascii_case(key));
        Vec::from_iter(fields.map(|(_, value)| value.trim())).into_iter()
    }

    fn get(&self, key: &str) -> &str {
        self.all(key).next().unwrap_or_default()
    }
}

/// A line of `RECORD` is CSV: a path, a hash and a size. Only the path can need quotes.
pub(super) fn recorded_path(line: &str) -> String {
    let path = line.rsplitn(3, ',').last().unwrap_or_default();
    let quoted = path.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
    quoted.map_or_else(|| path.to_owned(), |path| path.replace("\"\"", "\""))
}

/// `RECORD` lacks the bytecode that was compiled after the installation.
pub(super) fn source_of_bytecode(path: &str) -> Option<String> {
    let (folder, name) = path.strip_suffix(".pyc")?.rsplit_once("/__pycache__/")?;
    Some(format!("{folder}/{}.py", name.split('.').next()?))
}
