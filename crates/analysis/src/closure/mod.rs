//! What `libs = true` takes: the interpreters, loaders and libraries that some programs need in order to load.

#[cfg(test)]
mod tests;

pub use crate::loader::Variables;
use crate::loader::{Fault, Loader, each_process};
use scratchkit_common::Result;
use scratchkit_oci::{DEFAULT_PATH, Platform};
use scratchkit_syntax::env;
use scratchkit_syntax::script::{self, Script};
use scratchkit_tree::{ImagePath, Kind, Tree};
use std::collections::BTreeSet;

#[derive(Default)]
pub struct Closure {
    /// Real paths: files, and every symlink on the way to them.
    pub paths: BTreeSet<ImagePath>,
    pub missing: Vec<Missing>,
    /// The paths at which a loader or a library was looked for in vain, as they were spelled.
    pub looked_for: BTreeSet<String>,
}

pub struct Missing {
    /// `None` for a name in `dlopen`.
    pub needed_by: Option<ImagePath>,
    pub name: String,
}

/// `programs` may hold any chosen path; what is no program is passed over.
pub fn of(
    tree: &Tree,
    platform: Platform,
    programs: &[ImagePath],
    dlopen: &[String],
    variables: &Variables,
) -> Result<Closure> {
    let (loader, mut closure) = (Loader::of_unfinished(tree, platform), Closure::default());
    let binaries = closure.follow_scripts(&loader, programs, variables.path.as_deref().unwrap_or(DEFAULT_PATH))?;
    let is_dynamic = |path: &ImagePath| loader.dynamic(path).is_some();
    if dlopen.is_empty() && !binaries.iter().any(is_dynamic) {
        return Ok(closure);
    }
    let (mut opened, mut unfound) = (BTreeSet::new(), BTreeSet::from_iter(dlopen));
    each_process(&loader, &binaries, variables, |process| {
        for name in dlopen.iter().filter(|name| process.dlopen(name)) {
            unfound.remove(name);
        }
        opened.extend(process.opened.drain(..));
        let missing = |fault: Fault| Missing { needed_by: Some(fault.needed_by), name: fault.name };
        closure.missing.extend(process.faults.drain(..).map(missing));
    });
    opened.iter().for_each(|spelling| closure.take(tree, spelling.as_bytes()));
    closure.missing.extend(unfound.into_iter().map(|name| Missing { needed_by: None, name: name.clone() }));
    closure.looked_for = loader.looked_for.take();
    Ok(closure)
}

impl Closure {
    /// Takes the programs and their interpreters, and returns the real paths of those that are ELF files.
    fn follow_scripts(&mut self, loader: &Loader<'_>, programs: &[ImagePath], path: &str) -> Result<Vec<ImagePath>> {
        let mut waiting: Vec<Vec<u8>> = programs.iter().rev().map(|path| path.relative().to_vec()).collect();
        let (mut binaries, mut scripts) = (BTreeSet::new(), BTreeSet::new());
        while let Some(spelling) = waiting.pop() {
            let Ok(found) = loader.tree.resolve(&spelling) else { continue };
            let Some(content) = found.entry.content() else { continue };
            let head = content.head(script::HEAD as u64)?;
            if head.starts_with(b"\x7fELF") {
                binaries.insert(found.path);
            } else if let Some(Ok(script)) = Script::parse(&head).filter(|_| found.entry.meta.mode & 0o111 != 0) {
                if scripts.insert(found.path.clone()) {
                    let direct =
                        loader.interpreter(&String::from_utf8_lossy(script.interpreter)).map(|(spelling, _)| spelling);
                    let by_env = behind_env(loader, &script, &found.path, path);
                    waiting.extend(direct.into_iter().chain(by_env).map(String::into_bytes));
                }
            } else {
                continue;
            }
            self.take(loader.tree, &spelling);
        }
        Ok(Vec::from_iter(binaries))
    }

    /// Takes what a lookup of `spelling` needs. That includes a folder that it only leaves again by `..`.
    fn take(&mut self, tree: &Tree, spelling: &[u8]) {
        let Ok(found) = tree.resolve(spelling) else { return };
        let targets = found.links.iter().filter_map(|link| match &tree.get(link)?.kind {
            Kind::Symlink(target) if target.starts_with(b"/") => Some(target.clone()),
            Kind::Symlink(target) => Some([link.parent().relative(), b"/", target].concat()),
            _ => None,
        });
        for path in targets.chain([spelling.to_vec()]) {
            let passed = memchr::memmem::find_iter(&path, b"/../").filter_map(|end| tree.resolve(&path[..end]).ok());
            self.paths.extend(passed.map(|folder| folder.path).filter(|folder| !folder.is_root()));
        }
        self.paths.extend(found.links.into_iter().chain([found.path]));
    }
}

/// The program that `env` starts for a script, if `path` is the PATH that the script is started with.
fn behind_env(loader: &Loader<'_>, script: &Script<'_>, own_path: &ImagePath, path: &str) -> Option<String> {
    let (own_path, variable) = (own_path.to_string(), |name: &[u8]| (name == b"PATH").then_some(path.as_bytes()));
    let request = env::parse(&script.arguments(own_path.as_bytes()), &variable).ok().filter(|_| script.uses_env())?;
    let name = String::from_utf8_lossy(request.command.first()?);
    let folders = String::from_utf8_lossy(request.variable(b"PATH", Some(path.as_bytes())).unwrap_or(b"/bin:/usr/bin"));
    let folders = if name.contains('/') { "" } else { &folders };
    let mut candidates = folders.split(':').filter_map(|folder| loader.interpreter(&format!("{folder}/{name}")));
    candidates.find(|(_, it)| !it.entry.is_folder() && it.entry.meta.mode & 0o111 != 0).map(|(spelling, _)| spelling)
}
