//! The coordinates of a jar with no pom, such as those that Gradle and Ant make.
//!
//! Nothing in such a jar states them. The order of the clues is syft's, so that both name a jar alike.

use super::manifest::Manifest;

const GROUP_KEYS: [&[&str]; 2] = [
    &[
        "Group-Id",
        "Implementation-Vendor-Id",
        "Bundle-SymbolicName",
        "Extension-Name",
        "Specification-Vendor",
        "Implementation-Vendor",
        "Implementation-Title",
        "Bundle-Activator",
    ],
    &["Automatic-Module-Name", "Main-Class", "Package"],
];

pub(super) struct FileName<'a> {
    pub(super) name: &'a str,
    pub(super) version: &'a str,
}

impl<'a> FileName<'a> {
    /// Maven's `NAME-VERSION.jar`, or else Eclipse's `NAME_VERSION.jar` and the like.
    pub(super) fn of(file_name: &'a str) -> Self {
        let stem = file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem);
        let is_version = |rest: &str| {
            let mut numbers = ["", "build", "rc", "r"].into_iter().filter_map(|start| rest.strip_prefix(start));
            numbers.any(|it| it.starts_with(|c: char| c.is_ascii_digit()))
        };
        let split_at = |marks: &[char]| {
            let mut halves = stem.match_indices(marks).map(|(at, _)| (&stem[..at], &stem[at + 1..]));
            halves.find(|(name, rest)| !name.is_empty() && is_version(rest))
        };
        let (name, version) = split_at(&['-']).or_else(|| split_at(&['_', '.'])).unwrap_or((stem, ""));
        Self { name, version }
    }
}

pub(super) fn artifact<'a>(file_name: &FileName<'a>, manifest: &'a Manifest) -> &'a str {
    let last = |dotted: &'a str| dotted.rsplit('.').next().unwrap_or(dotted);
    // That plug-in names a bundle `GROUP.ARTIFACT`.
    let is_bundle = manifest.first(&["Created-By"]).is_some_and(|it| it.contains("Apache Maven Bundle Plugin"));
    let bundle = manifest.first(&["Bundle-SymbolicName"]).map(without_directives);
    if let Some(bundle) = bundle.filter(|_| is_bundle && bundle != manifest.first(&["Implementation-Vendor-Id"])) {
        return last(bundle);
    }
    // So do some tools name the file. Eclipse's artifacts really have such names.
    let is_word = |word: &str| word.starts_with(char::is_alphabetic);
    let name = file_name.name;
    if name.split('.').all(is_word) && !name.starts_with("org.eclipse.") { last(name) } else { name }
}

pub(super) fn version<'a>(file_name: &FileName<'a>, manifest: &'a Manifest) -> &'a str {
    let keys = &["Implementation-Version", "Specification-Version", "Plugin-Version", "Bundle-Version"];
    Some(file_name.version).filter(|it| !it.is_empty()).or_else(|| manifest.first(keys)).unwrap_or_default()
}

/// Empty if there is no clue.
pub(super) fn group<'a>(artifact: &str, manifest: &'a Manifest) -> &'a str {
    let is_domain = |it: &&str| ["com.", "org.", "net.", "io.", "be."].iter().any(|start| it.starts_with(start));
    let stated = |keys| manifest.all(keys).filter(is_domain).map(without_directives).min();
    known_group(artifact).or_else(|| GROUP_KEYS.into_iter().find_map(stated)).unwrap_or_default()
}

fn known_group(artifact: &str) -> Option<&'static str> {
    let rows = include_str!("../../../../data/maven-groups.txt").lines().filter(|line| !line.starts_with('#'));
    let rows = rows.filter_map(|row| row.split_once(" = "));
    let names = rows.flat_map(|(group, names)| names.split(' ').map(move |name| (name, group)));
    let matches = |name: &str| name.strip_suffix('*').map_or(name == artifact, |start| artifact.starts_with(start));
    names.filter(|(name, _)| matches(name)).max_by_key(|(name, _)| name.len()).map(|(_, group)| group)
}

fn without_directives(value: &str) -> &str {
    value.split([';', '#']).next().unwrap_or(value).trim()
}
