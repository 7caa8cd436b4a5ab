//! Which Maven artifacts a jar is made of.

mod guess;
mod manifest;
mod pom;

use super::findings::Found;
use crate::license;
use crate::package::{Package, purl};
use crate::supplier::Supplier;
use guess::FileName;
use manifest::Manifest;
use pom::Pom;
use scratchkit_common::Result;
use std::collections::BTreeMap;

const MANIFEST: &str = "META-INF/MANIFEST.MF";

/// The metadata of one jar, without the jars inside it.
#[derive(Default)]
pub(super) struct Jar {
    manifest: Option<Manifest>,
    /// By their folders.
    poms: BTreeMap<String, Pom>,
    /// What its licence's text is known as.
    license: Option<&'static str>,
}

impl Jar {
    pub(super) fn wants(path: &str) -> bool {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let is_license = || {
            let stem = name.split('.').next().unwrap_or_default();
            matches!(folder, "" | "META-INF") && stem.eq_ignore_ascii_case("LICENSE")
        };
        let is_pom = name == "pom.properties" || name == "pom.xml" && folder.contains("META-INF/maven/");
        is_pom || path.eq_ignore_ascii_case(MANIFEST) || is_license()
    }

    /// For a member that it [`wants`](Self::wants).
    pub(super) fn add(&mut self, path: &str, text: &str) -> Result<()> {
        match path.rsplit_once('/').unwrap_or(("", path)) {
            (folder, "pom.properties") => self.poms.entry(folder.to_owned()).or_default().add_properties(text)?,
            (folder, "pom.xml") => self.poms.entry(folder.to_owned()).or_default().add_project(text)?,
            _ if path.eq_ignore_ascii_case(MANIFEST) => self.manifest = Some(Manifest::of(text)),
            _ => self.license = self.license.or(license::of_text(text)),
        }
        Ok(())
    }

    /// The package that the jar is, and those whose classes were copied into it, each with its pom's folder.
    pub(super) fn packages(mut self, file_name: &str) -> (Option<Found>, Vec<Found>) {
        self.poms.retain(|_, pom| !pom.artifact.is_empty());
        let file_name = FileName::of(file_name);
        let is_named = self.manifest.is_some() || !file_name.version.is_empty();
        let manifest = self.manifest.unwrap_or_default();
        let name = guess::artifact(&file_name, &manifest);
        let own_pom = |is_it: &dyn Fn(&str) -> bool| self.poms.iter().find(|(_, pom)| is_it(&pom.artifact));
        let own_folder = own_pom(&|artifact| artifact == file_name.name)
            .or_else(|| own_pom(&|artifact| artifact == name))
            .or_else(|| own_pom(&|artifact| artifact.starts_with(file_name.name) || file_name.name.ends_with(artifact)))
            .map(|(folder, _)| folder.clone());
        let own = own_folder.and_then(|folder| self.poms.remove(&folder));
        let own = own.or_else(|| (is_named && !name.is_empty()).then(|| Pom::named(name))).map(|mut pom| {
            if pom.group.is_empty() {
                pom.group = guess::group(&pom.artifact, &manifest).to_owned();
            }
            if pom.version.is_empty() {
                pom.version = guess::version(&file_name, &manifest).to_owned();
            }
            // In a shaded jar, the text may be that of any part.
            let of_text = self.license.filter(|_| self.poms.is_empty()).map(str::to_owned);
            let licenses = [pom.license.take(), manifest.license(), of_text];
            pom.license = licenses.into_iter().flatten().min_by_key(|it| !license::is_expression(it));
            pom.supplier = pom.supplier.or_else(|| manifest.vendor());
            found(pom)
        });
        (own, self.poms.into_iter().map(|(folder, pom)| Found { member: folder, ..found(pom) }).collect())
    }
}

fn found(Pom { group, artifact, version, license, supplier }: Pom) -> Found {
    // Maven's package URLs must have a group.
    let url = purl("maven", &[if group.is_empty() { &artifact } else { &group }, &artifact], Some(&version), &[]);
    // Maven Central gives a group only to the owner of that domain.
    let supplier = supplier.or_else(|| Supplier::organization(&group).filter(|_| group.contains('.')));
    Found::new(Package::new(&artifact, &version, url), license, supplier)
}
