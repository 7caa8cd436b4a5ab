//! The cures that need no new package: an entry takes more of its source, or a key of our own adds the file.

use crate::stages::fetch::fetch;
use crate::stages::resolve::Resolved;
use scratchkit_common::{Result, Silent};
use scratchkit_definition::{At, Selection};
use scratchkit_oci::Platform;
use scratchkit_sources::builtin::runtime::tool_names;
use scratchkit_sources::offer::{Offer, Offered};
use scratchkit_sources::{Add, OwnFiles, SharedWork, Workplace};
use scratchkit_tree::{ImagePath, Patterns, Tree};

/// What `[system]` adds at or below a path, the line for it, and Debian's package that has the same.
const SYSTEM_FILES: [(&str, &str, Option<&str>); 7] = [
    ("/usr/share/zoneinfo", "tzdata = true", Some("tzdata")),
    ("/etc/ssl/certs/ca-certificates.crt", "ca-roots = true", Some("ca-certificates")),
    ("/etc/passwd", "skeleton = true", None),
    ("/etc/group", "skeleton = true", None),
    ("/etc/nsswitch.conf", "skeleton = true", None),
    ("/etc/os-release", "skeleton = true", None),
    ("/tmp", "skeleton = true", None),
];
const LOCALES: &str = "/usr/lib/locale/";
/// These sources would compile again, and offer nothing but what they have added.
const COMPILING: [&str; 2] = ["cargo", "recipe"];

pub(super) fn system_key(path: &ImagePath) -> Option<String> {
    let path = format!("{path}/");
    if let Some((locale, _)) = path.strip_prefix(LOCALES).and_then(|rest| rest.split_once('/')) {
        let package = if locale.starts_with("C.") { "libc-bin" } else { "locales-all" };
        return Some(format!("the package {package} has this locale: write locales = [{locale:?}] under [system]"));
    }
    let (_, line, package) = SYSTEM_FILES.iter().find(|(start, ..)| path.starts_with(&format!("{start}/")))?;
    let also = package.map(|name| format!(", as the package {name} does")).unwrap_or_default();
    Some(format!("scratchkit has it{also}: write {line} under [system]"))
}

pub(super) fn tool(path: &ImagePath) -> Option<String> {
    let path = path.to_string();
    let name = path.strip_prefix("/usr/bin/").filter(|name| tool_names().contains(name))?;
    Some(format!("scratchkit has a small one: write tools = [{name:?}] under [runtime]"))
}

/// Each entry, its place in the definition, and all that its source has.
pub(super) struct Entries<'a>(Vec<(&'a Add, String, Offer)>);

impl<'a> Entries<'a> {
    pub(super) fn of(resolved: &'a Resolved<'a>, platform: Platform, image: &Tree) -> Result<Self> {
        let (files, shared, own_files) = (resolved.files, &SharedWork::default(), &OwnFiles::new([]));
        let mut entries = Vec::new();
        for fetched in fetch(resolved, shared, None, &Silent)?.iter().filter(|it| it.variant.platform == platform) {
            let variant = fetched.variant;
            let workplace =
                Workplace { files, platform, offline: variant.offline, own_files, shared, observer: &Silent };
            for (add, downloads) in variant.entries.iter().zip(&fetched.downloads) {
                if !COMPILING.contains(&add.key.value) {
                    entries.push((
                        add,
                        files.short_place(add.key.span),
                        Offer::of(add, &variant.entries, downloads, workplace, image)?,
                    ));
                }
            }
        }
        Ok(Self(entries))
    }

    pub(super) fn left_out(&self, path: &ImagePath) -> Option<String> {
        let (add, place, file) = self.0.iter().find_map(|(add, place, offer)| Some((add, place, offer.at(path)?)))?;
        let holder =
            file.package.as_ref().map_or_else(|| "the source".to_owned(), |name| format!("the package {name}"));
        Some(format!("{holder} of the entry at {place} has it: {}", change(&add.selection, &file)))
    }
}

/// What makes an entry take `file`.
fn change(selection: &Selection, file: &Offered) -> String {
    let paths = Vec::from_iter([&file.path].into_iter().chain(&file.target));
    let quoted = Vec::from_iter(paths.iter().map(|path| format!("{:?}", path.to_string()))).join(", ");
    let leaves_out = |pattern: &&At<String>| {
        Patterns::new([pattern.as_str()])
            .is_ok_and(|it| paths.iter().any(|path| it.cover(path.relative(), file.is_folder)))
    };
    match selection.exclude.iter().flat_map(|list| list.iter()).rfind(leaves_out) {
        Some(pattern) => format!("take {:?} out of its `exclude`", pattern.value),
        None if selection.include.is_some() => format!("add {quoted} to its `include`"),
        // .dockerignore lists it.
        None if file.is_on_host => format!("add \"!{}\" to its `exclude`", file.path),
        None => format!("repeat the entry, with include = [{quoted}]"),
    }
}
