//! The packages that dpkg's and apk's records name.

use crate::license;
use crate::package::{Package, purl};
use crate::supplier::Supplier;
use scratchkit_common::Result;
use scratchkit_packages::{Database, Installed, STATUS_FOLDER};
use scratchkit_tree::Tree;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

#[derive(Serialize, Deserialize)]
pub(crate) struct Distribution {
    /// `ID` and `VERSION_ID` of os-release.
    pub(crate) id: String,
    pub(crate) version: String,
    /// Its `NAME`.
    pub(crate) name: String,
    pub(crate) packages: Vec<InstalledPackage>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct InstalledPackage {
    pub(crate) package: Package,
    /// The file that holds its record.
    pub(crate) database: String,
    pub(crate) files: Vec<String>,
    /// The names and versions of the source packages that are linked into it.
    pub(crate) linked: Vec<(String, String)>,
}

impl Distribution {
    pub(crate) fn of(tree: &Tree) -> Result<Self> {
        let text = |path| Installed::text(tree, path);
        let release = text("/etc/os-release")? + "\n" + &text("/usr/lib/os-release")?;
        let value = |key| {
            let found = release.lines().find_map(|line| line.strip_prefix(key));
            found.unwrap_or_default().trim().trim_matches(['"', '\'']).to_owned()
        };
        let mut distribution =
            Self { id: value("ID="), version: value("VERSION_ID="), name: value("NAME="), packages: Vec::new() };
        for database in Database::ALL {
            for found in database.read(tree)? {
                distribution.packages.push(distribution.describe(database, &found));
            }
        }
        Ok(distribution)
    }

    /// Reads the copyright files of those whose records name no licence.
    pub(super) fn with_licenses(mut self, tree: &Tree) -> Self {
        let mut read = HashMap::new();
        for InstalledPackage { package, files, .. } in
            self.packages.iter_mut().filter(|it| it.package.license.is_none())
        {
            let usual = format!("/usr/share/doc/{}/copyright", package.name);
            // `to` may have moved it.
            let path = files.iter().find(|path| path.ends_with(&usual)).unwrap_or(&usual);
            let text = Installed::text(tree, path).unwrap_or_default();
            let found = read.entry(text).or_insert_with_key(|text| license::of_copyright_file(text));
            if let Some((expression, texts)) = found.clone() {
                (package.license, package.license_texts) = (Some(expression), texts);
            }
        }
        self
    }

    fn describe(&self, database: Database, found: &Installed) -> InstalledPackage {
        let (kind, vendor, keys) = match database {
            Database::Dpkg => {
                ("deb", "debian", ["Architecture", "Source", "License", "Static-Built-Using", "Maintainer"])
            }
            Database::Apk => ("apk", "alpine", ["A", "o", "L", "none", "m"]),
        };
        let [architecture, source, license, linked, maintainer] = keys.map(|key| {
            let value = found.record.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(':'));
            value.unwrap_or_default().trim()
        });
        let (name, version) = (&found.name, &found.version);
        let source = versioned(if source.is_empty() { name } else { source }, version);
        let upstream = match &source {
            (_, other) if other != version => format!("{}@{other}", source.0),
            (other, _) if other != name => other.clone(),
            _ => String::new(),
        };
        // Our own os-release, which has no version, names no distribution.
        let is_known = !self.id.is_empty() && self.id != "scratchkit";
        let distro =
            if is_known && !self.version.is_empty() { format!("{}-{}", self.id, self.version) } else { String::new() };
        let qualifiers = [("arch", architecture), ("distro", &distro), ("upstream", &upstream)];
        let url = purl(kind, &[if is_known { &self.id } else { vendor }, name], Some(version), &qualifiers);
        let license = Some(license.to_owned()).filter(|license| !license.is_empty());

        let database = found.database.as_ref().map(ToString::to_string).unwrap_or_default();
        let mut files: Vec<String> = found.files.keys().map(ToString::to_string).collect();
        if database.starts_with(STATUS_FOLDER) {
            files.extend([database.clone(), format!("{database}.md5sums")]);
        }
        let linked = linked.split_terminator(',').map(|source| versioned(source, "")).collect();
        let supplier = Supplier::named(maintainer);
        InstalledPackage {
            package: Package { license, supplier, source: Some(source), ..Package::new(name, version, url) },
            database,
            files,
            linked,
        }
    }
}

/// Reads `NAME`, `NAME (VERSION)` and `NAME (= VERSION)`.
fn versioned(text: &str, default: &str) -> (String, String) {
    let (name, version) = text.split_once('(').unwrap_or((text, default));
    (name.trim().to_owned(), version.trim_matches([')', '=', ' ']).to_owned())
}
