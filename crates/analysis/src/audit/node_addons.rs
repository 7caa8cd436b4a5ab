//! Node's add-ons that were installed for another system, or for another release of Node.

use super::contents::File;
use super::variants::Variants;
use crate::elf::Elf;
use crate::elf::imports::Import;
use crate::finding::Finding;
use crate::loader::Loader;
use scratchkit_common::Result;
use scratchkit_definition::Check;
use scratchkit_syntax::format::Format;
use scratchkit_tree::ImagePath;
use std::ops::RangeInclusive;
use std::sync::Arc;

/// The values of NODE_MODULE_VERSION from Node 10 on, which first looked for such a function, with room for later ones.
const VERSIONS: RangeInclusive<u32> = 64..=200;

/// An add-on that uses V8 itself, and not Node-API, loads only in the release that it was built for.
/// Only a Node with a shared library tells its version, by that library's name.
pub(super) fn for_other_release(loader: &Loader<'_>, path: &ImagePath, elf: &Arc<Elf>) -> Option<Finding> {
    let symbols = loader.symbols(path, elf)?;
    let registers = |version: &u32| {
        let name = format!("node_register_module_v{version}");
        symbols.provides(&Import { name, version: None, is_weak: false, is_lazy: false }, false)
    };
    let built_for = VERSIONS.into_iter().find(registers)?;
    let images = Vec::from_iter(VERSIONS.filter(|version| loader.anywhere(&format!("libnode.so.{version}")).is_some()));
    let own = images.first().filter(|_| !images.iter().any(registers))?;
    let what = format!("is built for NODE_MODULE_VERSION {built_for}, and the image's Node has {own}");
    Some(Finding::about(Check::MissingSymbol, path, &what, "install it with the image's major version of Node"))
}

/// Whether a symbol belongs to V8's or Node's C++ interface, so that its absence means another release.
pub(super) fn is_of_one_release(symbol: &str) -> bool {
    ["_ZN2v8", "_ZNK2v8", "_ZN4node"].iter().any(|start| symbol.starts_with(start))
}

/// Those with no build for Linux beside them. `all` are the image's add-ons, and `binaries` its ELF files.
pub(crate) fn for_other_systems(all: &[File<'_>], binaries: &[File<'_>]) -> Result<Vec<Finding>> {
    let for_linux = Variants::of(binaries.iter().map(|(path, _)| path).filter(|path| is_addon(path)));
    let mut findings = Vec::new();
    // Libraries that watch files load fsevents on macOS only.
    for (path, entry) in
        all.iter().filter(|(path, _)| !for_linux.include(path) && path.name() != Some(b"fsevents.node"))
    {
        let Some(content) = entry.content() else { continue };
        let system = match Format::of(&content.head(8)?) {
            Format::MacOs => "macOS",
            Format::Windows => "Windows",
            _ => continue,
        };
        let what = format!("is built for {system}, and its package has no build for Linux");
        let finding = Finding::about(Check::WrongArchitecture, path, &what, "install the packages on Linux, or for it");
        // node-gyp compiled it for the machine of the installation. Any other may be meant for that system alone.
        let is_compiled = path.parent().relative().ends_with(b"/build/Release");
        findings.push(if is_compiled { finding.grave() } else { finding }.at_path(path));
    }
    Ok(findings)
}

pub(crate) fn is_addon(path: &ImagePath) -> bool {
    path.relative().ends_with(b".node")
}
