//! The files in which a build gives the licences and authors of its programs' crates.

use super::file::File;
use crate::license;
use crate::package::Package;
use crate::supplier::Supplier;
use scratchkit_packages::{Installed, Stanza};
use scratchkit_tree::{ImagePath, Tree};
use std::collections::HashMap;

pub(super) fn is_notices(path: &ImagePath) -> bool {
    let name = path.name().unwrap_or_default();
    path.relative().starts_with(b"usr/share/licenses/") && name.starts_with(b"crates-") && name.ends_with(b".txt")
}

/// Completes the crates that the programs among `files` list.
pub(super) fn describe_crates(tree: &Tree, files: &mut [File]) {
    let Ok(folder) = tree.resolve("/usr/share/licenses") else { return };
    let paths = tree.at_and_below(&folder.path).map(|(path, _)| path).filter(is_notices);
    // One that cannot be read only leaves its crates without a licence.
    let texts = paths.filter_map(|path| Installed::text(tree, &path.to_string()).ok());
    let stanzas = Vec::from_iter(texts.flat_map(|text| Stanza::parse_all(&text)));
    let crates: HashMap<_, _> = stanzas.iter().map(|it| ((it.get("Crate"), it.get("Version")), it)).collect();
    let modules = files.iter_mut().filter_map(|file| file.program.as_mut()).flat_map(|program| &mut program.modules);
    for module in modules.filter(|it| it.purl.as_ref().is_some_and(|url| url.starts_with("pkg:cargo/"))) {
        if let Some(stanza) = crates.get(&(&*module.name, module.version.as_deref().unwrap_or_default())) {
            describe(module, stanza, &stanzas);
        }
    }
}

fn describe(module: &mut Package, stanza: &Stanza, all: &[Stanza]) {
    let author = Supplier::named(stanza.get("Authors").split("; ").next().unwrap_or_default());
    let repository = stanza.get("Repository").split_once("://").and_then(|(_, rest)| Supplier::owner_of(rest));
    module.supplier = author.or(repository).or(module.supplier.take());
    module.license = license::of_crate(stanza.get("License")).or_else(|| {
        // It has a `license-file` only.
        let text = |name: &str| all.iter().find_map(|it| it.get("Text").strip_prefix(name));
        let texts = String::from_iter(stanza.get("Texts").split_whitespace().filter_map(text));
        let (expression, texts) = license::of_own_text(&module.name, &license::unfolded(&texts))?;
        module.license_texts = texts;
        Some(expression)
    });
}
