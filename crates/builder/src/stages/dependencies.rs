//! Tells which of the user's files a package manager installed, so that they get a layer apart from the user's code.

use super::java::command::{Main, main_of};
use super::java::{has_class, spring_boot};
use scratchkit_analysis::is_folder_of_packages;
use scratchkit_common::Result;
use scratchkit_oci::RunConfig;
use scratchkit_sources::Add;
use scratchkit_tree::{Entry, ImagePath, Provider, Tree};
use std::collections::BTreeSet;

pub(super) const LAYER: &str = "dependencies";
pub(super) const APPLICATION_LAYER: &str = "app";

/// People also make a virtual environment in the project's own folder, so only these count.
const IN_VIRTUAL_ENVIRONMENT: [&str; 6] = ["bin", "include", "lib", "lib64", "pyvenv.cfg", "share"];
/// How the paths of folders of library jars end: Gradle's, Spring's and a war's, Maven's, and Quarkus'.
const JAR_FOLDERS: [&str; 6] = ["/lib", "/libs", "/dependency", "/dependencies", "/lib/boot", "/lib/main"];
/// Gradle leaves the project's own jars there.
const OWN_JAR_FOLDER: &str = "/build/libs";
/// In `node_modules`, these record the time of the installation or the application's version, or hold its builds.
const CHANGING: [&str; 7] = [
    ".cache",
    ".modules.yaml",
    ".package-lock.json",
    ".pnpm-workspace-state-v1.json",
    ".pnpm-workspace-state.json",
    ".vite",
    ".yarn-integrity",
];

pub(super) struct Dependencies {
    /// Folders with all that they hold, and single files. Each is a relative path.
    tops: BTreeSet<Vec<u8>>,
    /// For each entry, whether its files may be among them.
    entries: Vec<bool>,
}

/// An entry that states its `layer` gets exactly that.
pub(super) fn may_have(add: &Add) -> bool {
    !add.placement.states_layer() && add.placement.layer() == APPLICATION_LAYER
}

impl Dependencies {
    pub(super) fn find(tree: &Tree, run: &RunConfig, entries: &[Add]) -> Result<Self> {
        let mut found = Self { tops: BTreeSet::new(), entries: entries.iter().map(may_have).collect() };
        let main = main_of(tree, run);
        let mut folders = vec![ImagePath::ROOT];
        while let Some(folder) = folders.pop() {
            let is_environment = tree.get(&folder.join("pyvenv.cfg")?).is_some();
            let holds_jars = holds_jars(&folder);
            for (name, entry) in tree.children(&folder) {
                let is_among = |names: &[&str]| names.iter().any(|known| known.as_bytes() == name);
                let is_jar = holds_jars && name.ends_with(b".jar") && found.is_candidate(entry);
                if entry.is_folder() && is_folder_of_packages(name)
                    || is_environment && is_among(&IN_VIRTUAL_ENVIRONMENT)
                    || is_jar && !is_own_jar(&folder.join(name)?, entry, main.as_ref())
                {
                    found.tops.insert(folder.join(name)?.relative().to_vec());
                } else if entry.is_folder() {
                    folders.push(folder.join(name)?);
                }
            }
        }
        Ok(found)
    }

    pub(super) fn hold(&self, path: &ImagePath, entry: &Entry) -> bool {
        let Provider::Add(add) = &entry.origin.provider else { return false };
        if self.tops.is_empty() || !self.is_candidate(entry) {
            return false;
        }
        let path = path.relative();
        let mut ends = memchr::memchr_iter(b'/', path).chain([path.len()]);
        let Some(end) = ends.find(|end| self.tops.contains(&path[..*end])) else { return false };
        // An entry that is put into such a folder is one package, and as a rule the user's own.
        let is_put_inside = add.top.as_ref().is_some_and(|top| top.trim_start_matches('/').len() > end);
        let child = path[end..].split(|byte| *byte == b'/').nth(1);
        !is_put_inside && !CHANGING.iter().any(|name| child == Some(name.as_bytes()))
    }

    fn is_candidate(&self, entry: &Entry) -> bool {
        matches!(&entry.origin.provider, Provider::Add(add) if add.is_local && self.entries[add.number])
    }
}

fn holds_jars(folder: &ImagePath) -> bool {
    let path = folder.to_string();
    JAR_FOLDERS.iter().any(|end| path.ends_with(end)) && !path.ends_with(OWN_JAR_FOLDER)
        || spring_boot::FOLDERS.iter().any(|name| folder.name() == Some(name.as_bytes()))
}

/// Gradle's `installDist` puts the application's jar among the others.
fn is_own_jar(path: &ImagePath, entry: &Entry, main: Option<&Main>) -> bool {
    path.relative().ends_with(b"-SNAPSHOT.jar")
        || match main {
            Some(Main::Jar(jar)) => jar == path,
            Some(Main::Class(class)) => entry.content().is_some_and(|jar| has_class(jar, class)),
            None => false,
        }
}
