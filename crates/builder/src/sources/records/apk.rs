//! Alpine's database: paragraphs of `LETTER:value`, in which `F` starts a folder, `R` a file and `Z` is its checksum.

use super::{Record, put};
use scratchkit_common::Result;
use scratchkit_debian::Installed;
use scratchkit_tree::Tree;
use std::collections::BTreeMap;

const DATABASE: &str = "/lib/apk/db/installed";

pub(super) fn read(tree: &Tree) -> Result<Vec<Installed>> {
    let Ok(database) = tree.resolve(DATABASE).or_else(|_| tree.resolve(format!("/usr{DATABASE}"))) else {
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
        Installed { name: name.into(), version: version.into(), record, files, database, skipped_scripts: false }
    });
    Ok(packages.filter(|package| !package.name.is_empty()).collect())
}

pub(super) fn append(tree: &mut Tree, record: &Record) -> Result<()> {
    let earlier = Installed::text(tree, DATABASE)?;
    let mut text = if earlier.is_empty() { earlier } else { format!("{}\n\n", earlier.trim_end()) } + &record.text;
    let mut folder = None;
    for (path, (checksum, _)) in &record.files {
        if folder.replace(path.parent()) != Some(path.parent()) {
            text += &format!("F:{}\n", String::from_utf8_lossy(path.parent().relative()));
        }
        text += &format!("R:{}\n", String::from_utf8_lossy(path.name().unwrap_or_default()));
        text.extend(checksum.iter().map(|checksum| format!("Z:{checksum}\n")));
    }
    put(tree, DATABASE, (text + "\n").into_bytes(), &record.origin)
}
