//! The module by which glibc reads text in a locale's character set. Without it, the locale has only ASCII.

use super::name::normal_charset;
use crate::companions::wildcards::find;
use scratchkit_common::Result;
use scratchkit_packages::Installed;
use scratchkit_tree::{ImagePath, Tree};

const FOLDERS: [&str; 2] = ["/usr/lib/*-linux-*/gconv", "/usr/lib{,64}/gconv"];

pub(super) fn is_built_in(charset: &str) -> bool {
    matches!(&*normal_charset(charset), "utf8" | "ansix341968")
}

/// The lists of modules and the one for `charset`, if the tree has it.
pub(super) fn files(tree: &Tree, charset: &str) -> Result<Option<Vec<ImagePath>>> {
    for folder in FOLDERS.iter().map(|pattern| find(tree, pattern)).collect::<Result<Vec<_>>>()?.concat() {
        let mut text = Installed::text(tree, &format!("{folder}/gconv-modules"))?;
        for list in find(tree, &format!("{folder}/gconv-modules.d/*.conf"))? {
            text += &Installed::text(tree, &list.to_string())?;
        }
        // The lines are `alias NAME CHARSET` and `module FROM TO FILE COST`.
        let lines = Vec::from_iter(text.lines().map(|line| Vec::from_iter(line.split_whitespace())));
        let line = |kind: &str, name: &str| {
            let name = normal_charset(name);
            lines.iter().find(|words| words.len() > 2 && words[0] == kind && normal_charset(words[1]) == name)
        };
        let module = line("module", charset).or_else(|| line("module", line("alias", charset)?[2]));
        let Some(file) = module.and_then(|words| folder.join(format!("{}.so", words.get(3)?)).ok()) else { continue };
        if tree.resolve(file.relative()).is_ok() {
            return Ok(Some([find(tree, &format!("{folder}/gconv-modules*"))?, vec![file]].concat()));
        }
    }
    Ok(None)
}
