//! Alpine's database: paragraphs of `LETTER:value`, in which `F` starts a folder, `R` a file and `Z` is its checksum.

use crate::installed::Installed;
use scratchkit_common::Result;
use scratchkit_tree::Tree;
use std::collections::{BTreeMap, BTreeSet};

pub const APK_DATABASE: &str = "/lib/apk/db/installed";

pub(crate) fn read(tree: &Tree) -> Result<Vec<Installed>> {
    let Ok(database) = tree.resolve(APK_DATABASE).or_else(|_| tree.resolve(format!("/usr{APK_DATABASE}"))) else {
        return Ok(Vec::new());
    };
    let text = Installed::text(tree, &database.path.to_string())?;
    let packages = text.split("\n\n").map(|paragraph| {
        let (mut name, mut version, mut record, mut files) = ("", "", String::new(), BTreeMap::new());
        let (mut folder, mut file) = ("", None);
        for (key, value) in paragraph.lines().filter_map(|line| line.split_once(':')) {
            match key {
                "P" => name = value,
                "V" => version = value,
                "F" => folder = value,
                "R" => file = Installed::owned_path(tree, format!("{folder}/{value}")),
                _ => {}
            }
            match key {
                "R" | "Z" => files.extend(file.clone().map(|file| (file, (key == "Z").then(|| value.to_owned())))),
                "F" | "M" | "a" => {}
                _ => record += &format!("{key}:{value}\n"),
            }
        }
        let database = Some(database.path.clone());
        Installed {
            name: name.into(),
            version: version.into(),
            record,
            files,
            database,
            generated: BTreeSet::new(),
            owner: None,
        }
    });
    Ok(packages.filter(|package| !package.name.is_empty()).collect())
}
